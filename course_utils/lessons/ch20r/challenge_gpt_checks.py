"""The checks of challenge_gpt.py. They ask for properties, and compare no numbers with ours."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from course_utils.checker import Case, Finding, Step, call, is_finite, require, same
from course_utils.language import say
from course_utils.lessons.any_model import SEQUENCE_LAYERS, disturbed, require_a_model
from course_utils.solutions.training import AdamW

VOCAB_SIZE, LENGTH = 8, 64
REPEATED, MOST_STEPS = 5, 300

LOOKS_AHEAD = say("The model looks ahead: a later token changes the logits of an earlier position.")
HAS_NO_ORDER = say(
    "The order of the earlier tokens has no effect. The model needs their positions."
)
IGNORES_THE_CACHE = say(
    "The logits of a later piece do not depend on the earlier pieces. Its queries must attend to "
    "the cached keys too."
)
LOSES_THE_CACHE = say(
    "A text in two pieces is right, but a third piece is wrong. Does the returned cache hold the "
    "old tokens as well as the new ones, and count them all?"
)
WRONG_TOKEN = say(
    "A token that is read with the cache gets other logits than in one pass. Does it have its "
    "true position, may it see every cached key, and does each block have its own cache?"
)
WRONG_PIECE = say(
    "With the cache, one new token is right, but several at once are wrong. Each has its own "
    "position, and may see the cached tokens and the new ones up to itself."
)


def new_model(part: Any, vocab_size: int = VOCAB_SIZE, max_length: int = LENGTH) -> nn.Module:
    model = call(part.make_gpt, vocab_size, max_length)
    require_a_model(model)
    return model


def read(
    model: nn.Module, ids: Tensor, cache: Any = None, vocab_size: int = VOCAB_SIZE
) -> tuple[Tensor, Any]:
    result = call(lambda ids: model(ids, cache), ids)  # the cache may be changed in place
    shape = (*ids.shape, vocab_size)
    require(
        isinstance(result, tuple | list)
        and len(result) == 2
        and isinstance(result[0], Tensor)
        and result[0].shape == shape,
        say("The model must return two things: logits of shape {shape}, and a cache.", shape=shape),
    )
    require(is_finite(result[0]), say("The logits hold NaN or infinity. May a query see no key?"))
    return result[0], result[1]


def in_one_pass(model: nn.Module, ids: Tensor) -> Tensor:
    return read(model, ids)[0]


def in_pieces(model: nn.Module, ids: Tensor, sizes: list[int]) -> Tensor:
    """The logits of the first sum(sizes) tokens."""
    cache, logits = None, []
    for piece in ids[:, : sum(sizes)].split(sizes, dim=1):
        new_logits, cache = read(model, piece, cache)
        logits.append(new_logits)
    return torch.cat(logits, dim=1)


def random_ids(batch: int, seq: int) -> Tensor:
    return torch.randint(VOCAB_SIZE, (batch, seq))


def other_than(ids: Tensor) -> Tensor:
    return (ids + 1) % VOCAB_SIZE


@torch.no_grad()
def any_size(part: Any) -> None:
    for vocab_size, max_length in [(5, 3), (300, 70)]:
        model = new_model(part, vocab_size, max_length)
        for batch, seq in [(1, 1), (4, 2), (2, max_length)]:
            read(model, torch.full((batch, seq), vocab_size - 1), None, vocab_size)


def require_a_language_model(model: nn.Module) -> None:
    """In this order, because a fault of an earlier kind would also fail the later probes."""
    ids = random_ids(16, 6)
    logits = in_one_pass(model, ids)
    require(
        same(in_one_pass(model, ids), logits),
        say(
            "In eval mode, the same text gives two different results. Is dropout left on, or does "
            "the model keep a cache of its own? With None, it must start a new text."
        ),
    )
    require(
        same(in_one_pass(model, ids[-2:]), logits[-2:]),
        say("A row's logits depend on the other rows of its batch, or on its place among them."),
    )
    for seq in range(1, 6):
        other_end = torch.cat([ids[:, :seq], other_than(ids[:, seq:])], dim=1)
        require(same(in_one_pass(model, other_end)[:, :seq], logits[:, :seq]), LOOKS_AHEAD)
        require(
            same(in_one_pass(model, ids[:, :seq]), logits[:, :seq]),
            say("A position's logits depend on how many tokens come after it."),
        )

    long = random_ids(16, 32)
    other_start = torch.cat([other_than(long[:, :4]), long[:, 4:]], dim=1)
    require(
        not same(in_one_pass(model, other_start)[:, -1], in_one_pass(model, long)[:, -1]),
        say("The start of a text has no effect on token 32. Attention must reach that far."),
    )
    reordered = torch.cat([ids[:, :-1].flip(1), ids[:, -1:]], dim=1)
    require(not same(in_one_pass(model, reordered)[:, -1], logits[:, -1]), HAS_NO_ORDER)


def require_a_right_cache(model: nn.Module) -> None:
    ids = random_ids(3, LENGTH)
    logits = in_one_pass(model, ids)

    def is_right(sizes: list[int]) -> bool:
        return same(in_pieces(model, ids, sizes), logits[:, : sum(sizes)])

    other_start = torch.cat([other_than(ids[:, :5]), ids[:, 5:]], dim=1)
    after_each = [in_pieces(model, text, [5, 1])[:, -1] for text in (ids, other_start)]
    require(not same(after_each[0], after_each[1]), IGNORES_THE_CACHE)
    require(is_right([5, 1]) and is_right([1, 1]), WRONG_TOKEN)
    require(is_right([5, 2]) and is_right([2, LENGTH - 2]), WRONG_PIECE)
    require(is_right([5, 1, 1]) and is_right([1, 2, 3, 1, LENGTH - 8, 1]), LOSES_THE_CACHE)

    _, cache = read(model, ids[:, :5])
    read(model, other_than(ids[:, :7]))
    require(
        same(read(model, ids[:, 5:6], cache)[0], logits[:, 5:6]),
        say(
            "When the model reads another text between two pieces, the second piece is wrong. "
            "Keep all that belongs to a text in its cache, and nothing in the model."
        ),
    )


class ProductCounter(TorchFunctionMode):
    """Counts the numbers that come out of matrix products. Times would depend on the machine."""

    PRODUCTS = (
        "linear",
        "matmul",
        "mm",
        "bmm",
        "addmm",
        "baddbmm",
        "einsum",
        "tensordot",
        "conv1d",
    )

    def __init__(self) -> None:
        super().__init__()
        self.count = 0

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if func.__name__.strip("_") in self.PRODUCTS:
            self.count += result.numel()
        return result


def require_a_useful_cache(model: nn.Module) -> None:
    ids = random_ids(1, LENGTH)
    _, cache = read(model, ids[:, :-1])
    with ProductCounter() as last_token:
        model(ids[:, -1:], cache)
    with ProductCounter() as whole_text:
        model(ids, None)
    require(
        16 * last_token.count <= whole_text.count,
        say(
            "The logits are right, but the cache saves too little work. Keep the keys and values "
            "of the old tokens, so that only the new tokens go through the layers."
        ),
    )


@torch.no_grad()
def reads_whole_texts(part: Any) -> None:
    require_a_language_model(disturbed(new_model(part)))


@torch.no_grad()
def reads_pieces(part: Any) -> None:
    reads_whole_texts(part)  # if it does not, that is the thing to say
    model = disturbed(new_model(part))
    require_a_right_cache(model)
    require_a_useful_cache(model)


def repeating(model: nn.Module, batch: int) -> tuple[Tensor, Tensor]:
    """The logits for the second half of some texts, and the right ids there."""
    first_half = random_ids(batch, REPEATED)
    logits = in_one_pass(model, first_half.repeat(1, 2)[:, :-1])
    return logits[:, -REPEATED:], first_half


def learns(part: Any) -> None:
    reads_pieces(part)  # if it does not, no training is needed
    model = new_model(part)
    optimiser = AdamW(model.parameters(), rate=0.003, weight_decay=0.0)
    for step in range(1, MOST_STEPS + 1):
        logits, targets = repeating(model.train(), 32)
        model.zero_grad()
        F.cross_entropy(logits.mT, targets).backward()
        optimiser.step()
        if step % 10 == 0 and has_learned(model):
            return
    raise Finding(
        say(
            "After {steps} steps, it still cannot repeat five tokens. Can a token tell the "
            "positions apart, and does the gradient reach every layer?",
            steps=MOST_STEPS,
        )
    )


@torch.no_grad()
def has_learned(model: nn.Module) -> bool:
    logits, targets = repeating(model.eval(), 64)
    require(
        logits.min() < 0 or not same(logits.sum(dim=-1), torch.ones(targets.shape)),
        say("The model returns probabilities. Return the logits: the loss applies softmax itself."),
    )
    return bool((logits.argmax(dim=-1) == targets).float().mean() >= 0.9)


MAKE_GPT = Step(
    "make_gpt",
    cases=[
        Case(say("vocabularies, batches and rows of several sizes"), any_size),
        Case(say("whole texts, changed in one way at a time"), reads_whole_texts),
        Case(say("the same texts, in one pass and in pieces"), reads_pieces),
        Case(say("training it to repeat five tokens"), learns),
    ],
    by_hand=SEQUENCE_LAYERS,
    mistakes={
        LOOKS_AHEAD: {"scores.masked_fill(~mask, -torch.inf)": "scores"},
        HAS_NO_ORDER: {
            "self.token(ids) + self.position(positions)": "self.token(ids)",
            "range(2)": "range(1)",  # a second causal block could work the order out
        },
        IGNORES_THE_CACHE: {"cache is None": "True"},
        WRONG_TOKEN: {"self.position(positions)": "self.position(positions - seen)"},
        WRONG_PIECE: {"positions[:, None]": "positions[:, None] + seen"},
    },
)

STEPS = [MAKE_GPT]
