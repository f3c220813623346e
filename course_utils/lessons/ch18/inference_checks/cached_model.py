"""The model that remembers which ids its cache holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor

from course_utils.checker import (
    Axis,
    Case,
    Inputs,
    Observation,
    Step,
    call,
    ids,
    require,
    require_refusal,
    same,
)
from course_utils.language import say
from course_utils.lessons.ch18.inference_checks.cache import (
    LONGEST_CHAT,
    result_of_call,
    tiny_llama,
)

READS_TOO_MUCH = say(
    "It reads tokens again that the cache already holds. Keep the start that the two texts share, "
    "and give the model only the rest."
)
KEEPS_GRADIENTS = say("The logits carry gradients, which costs memory. Use torch.no_grad().")
SAME_LIST = say(
    "It goes wrong when the caller changes their list of ids after a call. Remember a copy of the "
    "list, and not the list itself."
)
STALE = say(
    "When the text does not continue the last one, the result is wrong. Compare the ids, stop at "
    "the first difference, and truncate the cache there."
)
SHARED_MODELS = say(
    "Two CachedModels share their cache or their list of ids, so one gets the other's numbers. "
    "Make both inside __init__, as attributes of self."
)


@contextmanager
def counting_tokens(model: Any) -> Iterator[list[int]]:
    """How many tokens get their keys in the first block of a Llama, at each pass."""
    counts: list[int] = []
    w_k = model.blocks[0].attention.w_k
    with w_k.register_forward_hook(lambda layer, inputs, keys: counts.append(keys.shape[-2])):
        yield counts


@cache
def plain_logits(*text: int) -> Tensor:
    with torch.no_grad():
        return tiny_llama()(torch.tensor([text]))[0, -1]


def is_plain(logits: Any, text: list[int]) -> bool:
    """Whether these are the logits that the model gives after the text, without a cache."""
    return same(logits, plain_logits(*text))


def continued(part: Any, text: list[int], next_id: int) -> Observation:
    model = call(part.CachedModel, tiny_llama(n_layers=1))
    first = call(model, text)
    require(not (isinstance(first, Tensor) and first.requires_grad), KEEPS_GRADIENTS)
    second = call(model, [*text, next_id])
    return Observation({result_of_call(1): first, result_of_call(2): second})


def two_models(part: Any) -> None:
    """A new one has read nothing, and what it reads does not disturb an older one."""
    older = part.CachedModel(tiny_llama())
    if not is_plain(older([10, 1, 4]), [10, 1, 4]):
        return  # another case names that fault
    newer = part.CachedModel(tiny_llama())
    with counting_tokens(tiny_llama()) as counts:
        newer([10, 1, 4])
    require(sum(counts) >= 3, SHARED_MODELS)
    if is_plain(newer([10, 1, 4, 1]), [10, 1, 4, 1]):
        part.CachedModel(tiny_llama())([9, 2, 6])
        require(is_plain(older([10, 1, 4, 1]), [10, 1, 4, 1]), SHARED_MODELS)


def calls(*texts: tuple[list[int], int, int]) -> Case:
    """Each text comes with its `count`, and with the number of ids that have to be read."""

    def run(part: Any) -> Observation:
        model = part.CachedModel(tiny_llama())
        seen = {}
        for i, (text, count, needed) in enumerate(texts):
            with counting_tokens(tiny_llama()) as counts:
                seen[result_of_call(i + 1)] = call(model.last_logits, list(text), count)
            require(sum(counts) <= needed, READS_TOO_MUCH)
        return Observation(seen)

    about, *later = (f"last_logits({text}, {count})" for text, count, _ in texts)
    for code in later:
        about = say("{earlier_calls}, then {next_call}", earlier_calls=about, next_call=code)
    return Case(about, run)


def another_text(part: Any) -> None:
    model = part.CachedModel(tiny_llama())
    if is_plain(model([3, 1, 4, 1]), [3, 1, 4, 1]):
        for text in ([3, 7, 4, 1, 5], [2, 7, 4, 1, 5, 9]):
            require(is_plain(model(list(text)), text), STALE)


def list_is_changed(part: Any) -> None:
    model, control = part.CachedModel(tiny_llama()), part.CachedModel(tiny_llama())
    text = [3, 1, 4]
    model(text)
    if not is_plain(control(list(text)), text):
        return  # another case names that fault
    text[1] = 7
    require(is_plain(model(text), text) or not is_plain(control(list(text)), text), SAME_LIST)


def bad_counts(part: Any) -> None:
    model = part.CachedModel(tiny_llama())
    hint = say("It should raise a ValueError for a count of 0.")
    require_refusal(hint, lambda: model.last_logits([3, 1], 0))
    hint = say("It should raise a ValueError for a count above the number of ids.")
    require_refusal(hint, lambda: model.last_logits([3, 1], 3))
    require_refusal(say("It should raise a ValueError for an empty text."), lambda: model([]))


CACHED_MODEL = Step(
    "CachedModel",
    Inputs(
        continued,
        text=lambda draw: ids("seq", 11)(draw).tolist(),
        next_id=lambda draw: ids("1", 11)(draw).item(),
        axes={"seq": Axis(3, 7, long=LONGEST_CHAT)},
        count=2,
    ),
    needs=["cached_logits"],
    cases=[
        Case(say("several CachedModels of one model"), two_models),
        calls(([3, 1, 4], 1, 3), ([3, 1, 4, 1], 1, 1), ([3, 1, 4, 1, 5, 9, 2], 2, 3)),
        calls(([3, 1, 4], 3, 3), ([3, 1, 4], 1, 1), ([3, 1, 4], 2, 2), ([3], 1, 1)),
        calls(([3, 1, 4, 1, 5], 3, 5), ([3, 1, 4, 7, 8, 2], 2, 3)),
        Case(say("texts that differ near their start"), another_text),
        Case(say("a list that the caller changes between two calls"), list_is_changed),
        Case(say("counts that the text cannot give"), bad_counts),
    ],
    mistakes={
        KEEPS_GRADIENTS: {"torch.no_grad": "torch.enable_grad"},
        READS_TOO_MUCH: {"shared += 1": "pass"},
        STALE: {"break": "continue"},
        SAME_LIST: {"list(ids)": "ids"},
        say("The logits are those of the first ids that were read. Take the last `count`."): {
            "states[0, -count:]": "states[0, :count]"
        },
    },
)
