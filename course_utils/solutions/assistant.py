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


def shorten(tokenizer: Tokenizer, chat: Chat, max_length: int) -> Chat:
    """The chat up to and including its last answer that begins within max_length tokens.

    An answer begins within them if `chat_ids` of the messages before it has at most max_length
    ids. The answer itself stays whole, however long it is. If no answer does, the result is [].
    """
    kept: Chat = []
    for i, message in enumerate(chat):
        if message["role"] == "assistant":
            prompt = chat_ids(tokenizer, chat[:i])
            if len(prompt) > max_length:
                break
            kept = chat[: i + 1]
    return kept


def chat_example(tokenizer: Tokenizer, chat: Chat, max_length: int) -> ChatExample:
    """The inputs and the targets of a chat that ends with an answer.

    The chat's ids are in the template of `chat_ids`, and end with the END of the last answer. The
    inputs are all these ids but the last. A target is the next id if that belongs to the content
    of any answer, or is the END of one. Every other target is IGNORE. An answer's content is
    encoded by itself, since the model writes it after the prompt's ids.

    Of both lists, only the first max_length entries stay. An answer that is cut gets no END.
    """
    start_id = tokenizer.special_ids[START]
    end_id = tokenizer.special_ids[END]
    ids: list[int] = []
    labels = []  # for each id: itself if the model must learn to write it, and IGNORE if not
    for message in chat:
        if message["role"] == "assistant":
            given = [start_id] + tokenizer.encode("assistant\n")
            written = tokenizer.encode(message["content"]) + [end_id]
        else:
            text = message["role"] + "\n" + message["content"]
            given = [start_id] + tokenizer.encode(text) + [end_id]
            written = []
        if ids:
            given = tokenizer.encode("\n") + given  # the newline that ends the message before
        ids += given + written
        labels += [IGNORE] * len(given) + written
    inputs = ids[:-1]
    targets = labels[1:]
    return inputs[:max_length], targets[:max_length]


def chat_loss(model: Llama, batch: list[ChatExample]) -> Tensor:
    """The mean cross-entropy over all the targets that are not IGNORE, as a tensor with no axes.

    The examples may differ in length. Only the states that have a target go through
    `model.output`. It works on whichever device the model is.
    """
    device = device_of(model)
    inputs = pad([row for row, _ in batch], 0).to(device)  # (batch, seq)
    targets = pad([row for _, row in batch], IGNORE).to(device)  # (batch, seq)
    hidden = model.hidden_states(inputs)  # (batch, seq, d_model)
    counted = targets != IGNORE
    logits = model.output(hidden[counted])  # (n, vocab_size)
    return cross_entropy(logits, targets[counted])


def choose_questions(chats: Sequence[Chat], n: int) -> list[str]:
    """At most n of the chats' `questions`, to hold out.

    The questions that the fewest chats ask come first. Among equally rare ones, the one with the
    smallest `scramble` comes first. At most a fifth of the chats may ask a chosen question. So the
    list ends before the first question that would break this rule, and it may be empty.
    """
    asked_in: dict[str, set[int]] = {}
    for i, chat in enumerate(chats):
        for question in questions(chat):
            asked_in.setdefault(question, set()).add(i)
    ranked = sorted(asked_in, key=lambda question: (len(asked_in[question]), scramble(question)))

    chosen = []
    lost: set[int] = set()  # the chats that we could no longer train on
    for question in ranked[:n]:
        lost = lost | asked_in[question]
        if 5 * len(lost) > len(chats):
            break
        chosen.append(question)
    return chosen


def split_chats(chats: Sequence[Chat], chosen: Sequence[str]) -> tuple[list[Chat], list[Chat]]:
    """The training chats, and the held-out chats, for the chosen `questions`.

    The training chats are those that ask no chosen question, in any turn. They keep their order.
    There is one held-out chat for each chosen question that a chat asks, in the order of `chosen`.
    It is the first chat that asks the question, up to and including the answer to it.
    """
    training = []
    first_asking: dict[str, Chat] = {}
    for chat in chats:
        answer_at = questions(chat)
        asked = [question for question in chosen if question in answer_at]
        if not asked:
            training.append(chat)
        for question in asked:
            first_asking.setdefault(question, chat[: answer_at[question] + 1])
    held_out = [first_asking[question] for question in chosen if question in first_asking]
    return training, held_out


def word_f1(text: str, reference: str) -> float:
    """Twice the number of `words` that the two texts share, over the number of words in both.

    If one text has a word twice and the other has it three times, it is shared twice. If neither
    text has any word, the result is 1.0 if they are equal, and 0.0 if not.
    """
    ours = Counter(words(text))
    theirs = Counter(words(reference))
    total = ours.total() + theirs.total()
    if total == 0:
        return float(text == reference)
    shared = ours & theirs  # the smaller count of each word
    return 2 * shared.total() / total


def with_examples(prompt: Chat, chats: Sequence[Chat], n: int) -> Chat:
    """The prompt, with up to n solved examples between its system message and its other messages.

    Each chat offers one example: its two messages after the system message, if they are a user's
    message and an answer. We take those whose user's message has the highest `word_f1` with the
    prompt's last message. Of equal ones, the earlier chat is the better. The best one stands last.
    """
    examples = []
    for chat in chats:
        example = chat[1:3]
        if [message["role"] for message in example] == ["user", "assistant"]:
            examples.append(example)
    question = prompt[-1]["content"]
    examples.sort(key=lambda example: -word_f1(example[0]["content"], question))

    shots: Chat = []
    for example in examples[:n]:
        shots = example + shots
    return prompt[:1] + shots + prompt[1:]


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
    learning = nn.ParameterList(p for p in model.parameters() if p.requires_grad)

    def loss_of(_: nn.Module, batch: list[Any]) -> Tensor:
        return loss_function(model, batch)

    return train(
        learning,
        examples,
        loss_of,
        validation=validation,
        epochs=epochs,
        batch_size=1,
        rate=rate,
        on_step=on_step,
    )


def pair_example(
    tokenizer: Tokenizer, prompt: Chat, chosen: str, rejected: str, max_length: int
) -> Pair | None:
    """The prompt's `chat_ids`, and the ids of each answer with END after them.

    Each answer is cut, so that the prompt and that answer have at most max_length ids together. An
    answer that is cut gets no END. If the two answers are then equal, or empty, the pair can teach
    nothing, and the result is None.
    """
    prompt_ids = chat_ids(tokenizer, prompt)
    room = max(max_length - len(prompt_ids), 0)
    end_id = tokenizer.special_ids[END]
    chosen_ids = (tokenizer.encode(chosen) + [end_id])[:room]
    rejected_ids = (tokenizer.encode(rejected) + [end_id])[:room]
    if chosen_ids == rejected_ids:
        return None
    return prompt_ids, chosen_ids, rejected_ids
