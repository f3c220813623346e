"""The cache, and a tiny Llama that reads through it."""

from contextlib import suppress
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
    fill,
    ids,
    numbers,
    one_of,
    require,
    size,
    untied,
)
from course_utils.language import say
from course_utils.solutions import llama as llama_solution

LONGEST_CHAT = 1200  # tokens, which the chat explorer may read through a learner's cache


def extended(kv: Any, layer: int, k: Tensor) -> tuple[Tensor, Tensor]:
    """Copies, because a cache may give views of a buffer that it writes to again."""
    all_k, all_v = call(kv.extend, layer, k + layer, layer - k)
    return all_k.clone(), all_v.clone()


def filled(part: Any, n_layers: int, **pieces: Tensor) -> Observation:
    kv = part.KVCache()
    seen = {say("the length of a new cache"): kv.length()}
    for number, k in enumerate(pieces.values(), start=1):
        for layer in range(n_layers):
            name = say("the result of call {number}, for layer {layer}", number=number, layer=layer)
            seen[name] = extended(kv, layer, k)
    return Observation({**seen, say("the length"): kv.length()})


SHARED = say(
    "A new cache already holds the tokens of another one. Make the dictionary or the list inside "
    "__init__, as an attribute of self."
)


def two_caches(part: Any) -> None:
    with suppress(RuntimeError):  # it may still hold the keys of an earlier case
        extended(part.KVCache(), 0, numbers(2, 3, 1, 4))
    require(part.KVCache().length() == 0, SHARED)


def truncated(length: int) -> Case:
    def run(part: Any) -> Observation:
        kv = part.KVCache()
        kv.truncate(0)
        extended(kv, 0, numbers(2, 3, 6, 4))
        extended(kv, 1, numbers(2, 3, 6, 4))
        kv.truncate(length)
        seen = {say("the length after `truncate`"): kv.length()}
        if kv.length() != min(length, 6):
            return Observation(seen)
        for layer in (0, 1):
            name = say("the next `extend` of layer {layer}", layer=layer)
            seen[name] = extended(kv, layer, numbers(2, 3, 1, 4))
        return Observation(seen)

    return Case(say("two layers of 6 tokens, and then truncate({length})", length=length), run)


KV_CACHE = Step(
    "KVCache",
    [
        Inputs(
            filled,
            n_layers=one_of(1, 2, 2),
            first_k=untied("batch heads first d_head"),
            second_k=untied("batch heads 1 d_head"),
            third_k=untied("batch heads third d_head"),
            count=3,
        ),
        Inputs(
            filled,
            n_layers=size("layers"),
            first_k=untied("1 1 first 2"),
            second_k=untied("1 1 1 2"),
            axes={"layers": Axis(1, 1, long=30), "first": Axis(long=8191)},  # SmolLM2's limits
            count=0,
        ),
    ],
    cases=[
        Case(say("two caches"), two_caches),
        *(truncated(length) for length in (2, 0, 9)),
    ],
    mistakes={
        SHARED: {"{}": 'globals().setdefault("shared", {})'},
        say("The new tokens are put before the old ones. The order must be that of the text."): {
            "[old_k, k]": "[k, old_k]",
            "[old_v, v]": "[v, old_v]",
        },
        say(
            "The joined keys and values are returned, but not stored. So the next call has "
            "lost the tokens of this one."
        ): {"self.layers[layer] = (k, v)": "self.layers.setdefault(layer, (k, v))"},
        say("`length` counts the heads. The tokens are on axis 2."): {"k.shape[2]": "k.shape[1]"},
        say("`truncate` cuts the heads. The tokens are on axis 2."): {
            "k[:, :, :length]": "k[:, :length]",
            "v[:, :, :length]": "v[:, :length]",
        },
        say("`truncate` keeps the last tokens. It should keep the first ones."): {
            "k[:, :, :length]": "k[:, :, -length:]",
            "v[:, :, :length]": "v[:, :, -length:]",
        },
    },
)


@cache
def tiny_llama(n_layers: int = 2) -> Any:
    """No case changes it. That of one layer reads the long texts, so it has only one head."""
    llama = llama_solution
    n_heads = n_layers
    sizes = {"d_model": 4 * n_heads, "n_heads": n_heads, "n_kv_heads": 1, "n_layers": n_layers}
    config = llama.LlamaConfig(vocab_size=11, d_ff=6, rope_base=10.0, tied=False, **sizes)
    return fill(llama.Llama(config)).eval()


def result_of_call(number: int) -> str:
    return say("the result of call {number}", number=number)


def in_pieces(function: str, n_layers: int, **plan: Any) -> Inputs:
    """Three calls of the function, with one cache."""

    def run(part: Any, **pieces: Tensor) -> Observation:
        kv = part.KVCache()
        seen = {}
        for number, new_ids in enumerate(pieces.values(), start=1):
            with torch.no_grad():
                result = call(getattr(part, function), tiny_llama(n_layers), new_ids, kv)
            seen[f"{result_of_call(number)} (`{function}`)"] = result
        return Observation({**seen, say("the length of the cache"): kv.length()})

    return Inputs(
        run,
        first_ids=ids("batch first", 11),
        second_ids=ids("batch 1", 11),
        third_ids=ids("batch third", 11),
        **plan,
    )


CACHED_LOGITS = Step(
    "cached_logits",
    [
        in_pieces("cached_states", n_layers=2, count=3),
        in_pieces("cached_logits", n_layers=2, count=2),
        in_pieces(
            "cached_states",
            n_layers=1,
            count=0,
            axes={"batch": Axis(1, 1), "first": Axis(long=LONGEST_CHAT)},
        ),
    ],
    needs=["KVCache"],
    defines=["cached_states", "cached_logits"],
    mistakes={
        say(
            "The new tokens are rotated as if the text began with them. Their positions start "
            "at the length of the cache."
        ): {
            "torch.arange(seen, total)": "torch.arange(total - seen)",
            "positions[:, None]": "positions[:, None] + seen",
        },
        say(
            "The length of the cache is read inside the loop, where layer 0 has already "
            "grown. Read it once, before the loop."
        ): {
            "block.attention.project(block.norm_1(x), positions)": (
                "block.attention.project(block.norm_1(x), positions - seen + cache.length())"
            )
        },
        say("A new token can see the new tokens after it. It needs a causal mask too."): {
            "positions[:, None]": "positions[:, None] + total"
        },
        say(
            "The mask has the first rows of the causal mask, so it hides most of the cache. "
            "The new tokens need its last rows."
        ): {"positions[:, None]": "positions[:, None] - seen"},
        say(
            "The new tokens attend only to each other. Use the keys and values that `extend` "
            "returns."
        ): {
            "k, v = cache.extend(layer, k, v)": "cache.extend(layer, k, v)",
            "block.attention.mix(q, k, v, mask)": "block.attention.mix(q, k, v, mask[:, seen:])",
        },
        say("The model's last norm is left out."): {"model.norm(x)": "x"},
        say("The logits are those after the first new token. Take the last one."): {
            "states[:, -1]": "states[:, 0]"
        },
    },
)
