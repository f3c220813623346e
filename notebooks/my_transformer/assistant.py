"""From your own conversations to a tuned assistant: a fair split, examples, a baseline, tuning.

A chat is a list of messages, as in lora.py. In this file, every chat begins with a system message.
An answer is a message whose role is "assistant". No function changes a list that it was given.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor, nn

from .bpe import Tokenizer
from .chat_helpers import Chat, questions, scramble, words
from .devices import device_of
from .llama import Llama
from .lora import END, START, chat_ids
from .preferences import Pair
from .training import IGNORE, History, LossFunction, cross_entropy, pad, train

ChatExample = tuple[list[int], list[int]]  # the inputs, and equally many targets


# Chapter 22: check_part("assistant", step="shorten")
def shorten(tokenizer: Tokenizer, chat: Chat, max_length: int) -> Chat:
    """The chat up to and including its last answer that begins within max_length tokens.

    An answer begins within them if `chat_ids` of the messages before it has at most max_length
    ids. The answer itself stays whole, however long it is. If no answer does, the result is [].
    """
    raise NotImplementedError


# Chapter 22: check_part("assistant", step="chat_example")
def chat_example(tokenizer: Tokenizer, chat: Chat, max_length: int) -> ChatExample:
    """The inputs and the targets of a chat that ends with an answer.

    The chat's ids are in the template of `chat_ids`, and end with the END of the last answer. The
    inputs are all these ids but the last. A target is the next id if that belongs to the content
    of any answer, or is the END of one. Every other target is IGNORE. An answer's content is
    encoded by itself, since the model writes it after the prompt's ids.

    Of both lists, only the first max_length entries stay. An answer that is cut gets no END.
    """
    raise NotImplementedError


# Chapter 22: check_part("assistant", step="chat_loss")
def chat_loss(model: Llama, batch: list[ChatExample]) -> Tensor:
    """The mean cross-entropy over all the targets that are not IGNORE, as a tensor with no axes.

    The examples may differ in length. Only the states that have a target go through
    `model.output`. It works on whichever device the model is.
    """
    raise NotImplementedError


# Chapter 22: check_part("assistant", step="choose_questions")
def choose_questions(chats: Sequence[Chat], n: int) -> list[str]:
    """At most n of the chats' `questions`, to hold out.

    The questions that the fewest chats ask come first. Among equally rare ones, the one with the
    smallest `scramble` comes first. At most a fifth of the chats may ask a chosen question. So the
    list ends before the first question that would break this rule, and it may be empty.
    """
    raise NotImplementedError


# Chapter 22: check_part("assistant", step="split_chats")
def split_chats(chats: Sequence[Chat], chosen: Sequence[str]) -> tuple[list[Chat], list[Chat]]:
    """The training chats, and the held-out chats, for the chosen `questions`.

    The training chats are those that ask no chosen question, in any turn. They keep their order.
    There is one held-out chat for each chosen question that a chat asks, in the order of `chosen`.
    It is the first chat that asks the question, up to and including the answer to it.
    """
    raise NotImplementedError


# Chapter 22: check_part("assistant", step="word_f1")
def word_f1(text: str, reference: str) -> float:
    """Twice the number of `words` that the two texts share, over the number of words in both.

    If one text has a word twice and the other has it three times, it is shared twice. If neither
    text has any word, the result is 1.0 if they are equal, and 0.0 if not.
    """
    raise NotImplementedError


# Chapter 22: check_part("assistant", step="with_examples")
def with_examples(prompt: Chat, chats: Sequence[Chat], n: int) -> Chat:
    """The prompt, with up to n solved examples between its system message and its other messages.

    Each chat offers one example: its two messages after the system message, if they are a user's
    message and an answer. We take those whose user's message has the highest `word_f1` with the
    prompt's last message. Of equal ones, the earlier chat is the better. The best one stands last.
    """
    raise NotImplementedError


# Chapter 22: check_part("assistant", step="tune")
def tune(
    model: Llama,
    examples: Sequence[Any],
    loss_function: LossFunction,
    epochs: int,
    rate: float,
    validation: Sequence[Any] | None = None,
    on_step: Callable[[History], None] | None = None,
) -> History:
    """Run your `train` on a model that has adapters, with one example in each batch.

    `loss_function(model, batch)` gets the whole model, but the optimiser gets only the parameters
    that can learn. The other arguments go to `train`, whose other settings keep their defaults.
    """
    raise NotImplementedError


# Chapter 22: check_part("assistant", step="pair_example")
def pair_example(
    tokenizer: Tokenizer, prompt: Chat, chosen: str, rejected: str, max_length: int
) -> Pair | None:
    """The prompt's `chat_ids`, and the ids of each answer with END after them.

    Each answer is cut, so that the prompt and that answer have at most max_length ids together. An
    answer that is cut gets no END. If the two answers are then equal, or empty, the pair can teach
    nothing, and the result is None.
    """
    raise NotImplementedError
