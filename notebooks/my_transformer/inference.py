"""Making generation cheaper: a KV cache, tiled attention, speculation and 8-bit weights.

Ids in a list are always Python integers. No function changes a list or a tensor that it was given.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .attention import attention_scores
from .llama import Llama


# Chapter 18: check_part("inference", step="KVCache")
class KVCache:
    """The keys and values of the tokens that a model has read, for each of its layers."""

    def __init__(self) -> None:
        raise NotImplementedError

    def length(self) -> int:
        """How many tokens layer 0 holds. It is 0 in a new cache."""
        raise NotImplementedError

    def extend(self, layer: int, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        """Add k and v, (batch, n_kv_heads, new, d_head), and return all of that layer's so far.

        The layers are numbered from 0, and are first met in that order.
        """
        raise NotImplementedError

    def truncate(self, length: int) -> None:
        """Keep the first `length` tokens of every layer, and forget the rest. It may be 0.

        A cache that holds fewer tokens keeps them all.

        Optional: it also works if the layers differ in length, as after an interrupted call.
        """
        raise NotImplementedError


# Chapter 18: check_part("inference", step="cached_logits")
def cached_states(model: Llama, new_ids: Tensor, cache: KVCache) -> Tensor:
    """Read new_ids, (batch, new), after the tokens that the cache holds, and add them to it.

    Returns the new tokens' states after the last norm, (batch, new, d_model): the same numbers as
    `model.hidden_states` gives for them when it reads the whole text.

    Optional: raise a ValueError if the whole text is longer than the config's max_length.
    """
    raise NotImplementedError


# Chapter 18: check_part("inference", step="cached_logits")
def cached_logits(model: Llama, new_ids: Tensor, cache: KVCache) -> Tensor:
    """Like `cached_states`, but returns the logits after the last id only, (batch, vocab_size)."""
    raise NotImplementedError


# Chapter 18: check_part("inference", step="CachedModel")
class CachedModel:
    """A model as the `next_logits` function that your `greedy` and `sample` take, with a cache.

    The cache is right only for the weights that filled it. If they change, make a new CachedModel.
    """

    def __init__(self, model: Llama) -> None:
        raise NotImplementedError

    def last_logits(self, ids: list[int], count: int) -> Tensor:
        """The logits after each of the last `count` ids, (count, vocab_size), without gradients.

        ids is the whole text so far. Raise a ValueError unless 1 <= count <= len(ids).

        The start that the text shares with that of the last call is not read again, except that
        the last `count` ids are always read.

        Optional: if a call is interrupted in any layer, as it is when you press Stop, the next call
        is still right.
        """
        raise NotImplementedError

    def __call__(self, ids: list[int]) -> Tensor:
        """The one row of `last_logits(ids, 1)`: the next token's logits, (vocab_size,)."""
        raise NotImplementedError


# Chapter 18: check_part("inference", step="tiled_attention")
def tiled_attention(q: Tensor, k: Tensor, v: Tensor, tile: int) -> Tensor:
    """Causal attention that scores only `tile` keys at a time. Returns (..., seq, d_v).

    q and k are (..., seq, d_k), and v is (..., seq, d_v). The output is that of your `attend` with
    a causal mask, also for scores near 1000 or -1000. The last tile may be shorter than the others.

    Write the loop yourself, without torch's own attention. Make no tensor with an entry for every
    query and every key, not even a mask. Raise a ValueError if tile is below 1, or if q and k
    differ in length.
    """
    raise NotImplementedError


# Chapter 18: check_part("inference", step="verify")
def verify(proposed: list[int], draft_probs: Tensor, target_probs: Tensor) -> list[int]:
    """The proposed ids up to the first one that is rejected, and then one id from the target.

    With n proposed ids, draft_probs is (n, vocab) and target_probs is (n + 1, vocab). Row i of
    each, q and p, is that model's distribution for the place of proposed[i].

    An id is accepted with the probability min(1, p[id] / q[id]). In the place of a rejected one,
    an id is drawn in proportion to max(0, p - q). If all are accepted, one more is drawn from the
    last row of target_probs. Use torch's random numbers, and do not set a seed.
    """
    raise NotImplementedError


# Chapter 18: check_part("inference", step="speculate")
def speculate(
    target: Callable[[list[int], int], Tensor],
    draft: Callable[[list[int]], Tensor],
    prompt: list[int],
    end_id: int,
    max_tokens: int,
    lookahead: int = 4,
    temperature: float = 0.0,
) -> list[int]:
    """The target's own text: greedy at a temperature of 0, and sampled at a higher one.

    `target(ids, count)` is like `CachedModel.last_logits`, and `draft(ids)` gives the next token's
    logits, (vocab,). In each round, `lookahead` ids are drawn from the draft, the target is called
    once, and `verify` decides. The temperature applies to both models.

    Like your `greedy`, it returns at most max_tokens new ids, and the first end_id is its last id.
    Raise a ValueError if lookahead is below 1, or if the temperature is below 0.
    """
    raise NotImplementedError


# Chapter 18: check_part("inference", step="quantise_rows")
def quantise_rows(weight: Tensor, bits: int = 8) -> tuple[Tensor, Tensor]:
    """From weight, (rows, columns), to integers and scales, whose product is close to it.

    The integers are (rows, columns), of the type torch.int8, and the scales are (rows, 1). In each
    row, the weight with the largest absolute value becomes 2 ** (bits - 1) - 1, or minus that, and
    the others are rounded to the nearest integer on the same scale.

    A row of zeros gets integers of 0, and any small scale above 0. Raise a ValueError unless bits
    is from 2 to 8.
    """
    raise NotImplementedError


# Chapter 18: check_part("inference", step="QuantisedLinear")
class QuantisedLinear(nn.Module):
    """Does the work of an `nn.Linear`, with that layer's weight stored in 8 bits.

    The buffers `integers` and `scales` come from `quantise_rows`, and need no gradients. `bias` is
    the layer's own, which may be None. It keeps neither the layer nor a weight in float32.

    Optional: keep the layer's `in_features` and `out_features`, so that the adapters of chapter 19
    can be added to it.
    """

    def __init__(self, linear: nn.Linear) -> None:
        raise NotImplementedError

    @property
    def weight(self) -> Tensor:
        """What the integers stand for, (d_out, d_in), in float32. It is computed at each use."""
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        """From x, (..., d_in), to (..., d_out). x stays in float32, and is not rounded."""
        raise NotImplementedError


# Chapter 18: check_part("inference", step="quantise_layers")
def quantise_layers(module: nn.Module) -> None:
    """Replace every `nn.Linear` inside the module, at any depth, by a `QuantisedLinear`.

    This changes the module itself. All its other layers stay as they are.
    """
    raise NotImplementedError
