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


class KVCache:
    """The keys and values of the tokens that a model has read, for each of its layers."""

    def __init__(self) -> None:
        self.layers: dict[int, tuple[Tensor, Tensor]] = {}

    def length(self) -> int:
        """How many tokens layer 0 holds. It is 0 in a new cache."""
        if 0 not in self.layers:
            return 0
        k, _ = self.layers[0]
        return k.shape[2]

    def extend(self, layer: int, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        """Add k and v, (batch, n_kv_heads, new, d_head), and return all of that layer's so far.

        The layers are numbered from 0, and are first met in that order.
        """
        if layer in self.layers:
            old_k, old_v = self.layers[layer]
            k = torch.cat([old_k, k], dim=2)  # (batch, n_kv_heads, seen + new, d_head)
            v = torch.cat([old_v, v], dim=2)
        self.layers[layer] = (k, v)
        return k, v

    def truncate(self, length: int) -> None:
        """Keep the first `length` tokens of every layer, and forget the rest. It may be 0.

        A cache that holds fewer tokens keeps them all.

        Optional: it also works if the layers differ in length, as after an interrupted call.
        """
        for layer, (k, v) in self.layers.items():
            self.layers[layer] = (k[:, :, :length], v[:, :, :length])


def cached_states(model: Llama, new_ids: Tensor, cache: KVCache) -> Tensor:
    """Read new_ids, (batch, new), after the tokens that the cache holds, and add them to it.

    Returns the new tokens' states after the last norm, (batch, new, d_model): the same numbers as
    `model.hidden_states` gives for them when it reads the whole text.

    Optional: raise a ValueError if the whole text is longer than the config's max_length.
    """
    seen = cache.length()
    total = seen + new_ids.shape[1]
    if total > model.config.max_length:
        raise ValueError(f"The model reads {model.config.max_length} tokens at most, not {total}.")
    positions = torch.arange(seen, total, device=new_ids.device)  # (new,)
    mask = torch.arange(total, device=new_ids.device) <= positions[:, None]  # (new, total)
    x = model.token(new_ids)  # (batch, new, d_model)
    block: Any  # a LlamaBlock
    for layer, block in enumerate(model.blocks):
        q, k, v = block.attention.project(block.norm_1(x), positions)
        k, v = cache.extend(layer, k, v)
        x = x + block.attention.mix(q, k, v, mask)
        x = x + block.feed_forward(block.norm_2(x))
    return model.norm(x)


def cached_logits(model: Llama, new_ids: Tensor, cache: KVCache) -> Tensor:
    """Like `cached_states`, but returns the logits after the last id only, (batch, vocab_size)."""
    states = cached_states(model, new_ids, cache)  # (batch, new, d_model)
    return model.output(states[:, -1])


class CachedModel:
    """A model as the `next_logits` function that your `greedy` and `sample` take, with a cache.

    The cache is right only for the weights that filled it. If they change, make a new CachedModel.
    """

    def __init__(self, model: Llama) -> None:
        self.model = model
        self.cache = KVCache()
        self.read: list[int] = []  # every layer of the cache starts with these ids

    def last_logits(self, ids: list[int], count: int) -> Tensor:
        """The logits after each of the last `count` ids, (count, vocab_size), without gradients.

        ids is the whole text so far. Raise a ValueError unless 1 <= count <= len(ids).

        The start that the text shares with that of the last call is not read again, except that
        the last `count` ids are always read.

        Optional: if a call is interrupted in any layer, as it is when you press Stop, the next call
        is still right.
        """
        if not 1 <= count <= len(ids):
            raise ValueError(f"Cannot give the last {count} logits of a text of {len(ids)} ids.")

        # 1. Find how much of the cache is still of use.
        shared = 0
        for old, new in zip(self.read, ids[:-count]):
            if old != new:
                break
            shared += 1

        # 2. Forget the rest, and with it anything that an interrupted call has left.
        self.read = ids[:shared]
        self.cache.truncate(shared)

        # 3. Read the other ids. They count as read only when every layer has them.
        device = next(self.model.parameters()).device
        with torch.no_grad():
            new_ids = torch.tensor([ids[shared:]], device=device)  # (1, new)
            states = cached_states(self.model, new_ids, self.cache)  # (1, new, d_model)
            logits = self.model.output(states[0, -count:])
        self.read = list(ids)
        return logits

    def __call__(self, ids: list[int]) -> Tensor:
        """The one row of `last_logits(ids, 1)`: the next token's logits, (vocab_size,)."""
        return self.last_logits(ids, 1)[0]


def tiled_attention(q: Tensor, k: Tensor, v: Tensor, tile: int) -> Tensor:
    """Causal attention that scores only `tile` keys at a time. Returns (..., seq, d_v).

    q and k are (..., seq, d_k), and v is (..., seq, d_v). The output is that of your `attend` with
    a causal mask, also for scores near 1000 or -1000. The last tile may be shorter than the others.

    Write the loop yourself, without torch's own attention. Make no tensor with an entry for every
    query and every key, not even a mask. Raise a ValueError if tile is below 1, or if q and k
    differ in length.
    """
    seq = q.shape[-2]
    if tile < 1 or k.shape[-2] != seq:
        raise ValueError("tile must be at least 1, and there must be as many keys as queries.")
    positions = torch.arange(seq, device=q.device)

    # For each query. They start as single numbers, and broadcasting gives them their shapes.
    largest = torch.tensor(-math.inf, device=q.device)  # becomes (..., seq, 1)
    total = torch.tensor(0.0, device=q.device)  # becomes (..., seq, 1)
    weighted = torch.tensor(0.0, device=q.device)  # becomes (..., seq, d_v)

    for start in range(0, seq, tile):
        keys = slice(start, start + tile)
        scores = attention_scores(q, k[..., keys, :])  # (..., seq, tile)
        is_later = positions[keys] > positions[:, None]  # (seq, tile)
        scores = scores.masked_fill(is_later, -math.inf)

        new_largest = torch.maximum(largest, scores.amax(dim=-1, keepdim=True))
        correction = (largest - new_largest).exp()  # (..., seq, 1)
        exponentials = (scores - new_largest).exp()  # (..., seq, tile)
        total = correction * total + exponentials.sum(dim=-1, keepdim=True)
        weighted = correction * weighted + exponentials @ v[..., keys, :]
        largest = new_largest
    return weighted / total


def _draw(weights: Tensor) -> int:
    """One id, with a chance in proportion to its weight. The weights need not sum to 1."""
    return int(torch.multinomial(weights, num_samples=1))


def verify(proposed: list[int], draft_probs: Tensor, target_probs: Tensor) -> list[int]:
    """The proposed ids up to the first one that is rejected, and then one id from the target.

    With n proposed ids, draft_probs is (n, vocab) and target_probs is (n + 1, vocab). Row i of
    each, q and p, is that model's distribution for the place of proposed[i].

    An id is accepted with the probability min(1, p[id] / q[id]). In the place of a rejected one,
    an id is drawn in proportion to max(0, p - q). If all are accepted, one more is drawn from the
    last row of target_probs. Use torch's random numbers, and do not set a seed.
    """
    accepted: list[int] = []
    for token, q, p in zip(proposed, draft_probs, target_probs):
        if torch.rand(()) >= p[token] / q[token]:
            missing = (p - q).clamp(min=0)  # (vocab,)
            return accepted + [_draw(missing)]
        accepted.append(token)
    return accepted + [_draw(target_probs[-1])]


def _probs(logits: Tensor, temperature: float) -> Tensor:
    """From logits, (..., vocab), to probabilities. At 0, the likeliest token has them all."""
    if temperature == 0:
        likeliest = logits.argmax(dim=-1)
        return F.one_hot(likeliest, logits.shape[-1]).float()
    return (logits / temperature).softmax(dim=-1)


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
    if lookahead < 1 or temperature < 0:
        raise ValueError("lookahead must be at least 1, and the temperature at least 0.")
    ids: list[int] = []
    while len(ids) < max_tokens and end_id not in ids:
        # 1. The draft writes a few tokens, one at a time.
        proposed: list[int] = []
        rows = []
        for _ in range(lookahead):
            q = _probs(draft(prompt + ids + proposed), temperature)  # (vocab,)
            proposed.append(_draw(q))
            rows.append(q)

        # 2. The target scores them all in one pass.
        logits = target(prompt + ids + proposed, lookahead + 1)  # (lookahead + 1, vocab)
        ids += verify(proposed, torch.stack(rows), _probs(logits, temperature))

    # 3. The last round may have gone too far.
    if end_id in ids:
        ids = ids[: ids.index(end_id) + 1]
    return ids[:max_tokens]


def quantise_rows(weight: Tensor, bits: int = 8) -> tuple[Tensor, Tensor]:
    """From weight, (rows, columns), to integers and scales, whose product is close to it.

    The integers are (rows, columns), of the type torch.int8, and the scales are (rows, 1). In each
    row, the weight with the largest absolute value becomes 2 ** (bits - 1) - 1, or minus that, and
    the others are rounded to the nearest integer on the same scale.

    A row of zeros gets integers of 0, and any small scale above 0. Raise a ValueError unless bits
    is from 2 to 8.
    """
    if not 2 <= bits <= 8:
        raise ValueError(f"bits must be from 2 to 8, and it is {bits}.")
    top = 2 ** (bits - 1) - 1
    largest = weight.abs().amax(dim=1, keepdim=True)  # (rows, 1)
    scales = largest.clamp(min=1e-12) / top
    integers = (weight / scales).round()
    return integers.to(torch.int8), scales


class QuantisedLinear(nn.Module):
    """Does the work of an `nn.Linear`, with that layer's weight stored in 8 bits.

    The buffers `integers` and `scales` come from `quantise_rows`, and need no gradients. `bias` is
    the layer's own, which may be None. It keeps neither the layer nor a weight in float32.

    Optional: keep the layer's `in_features` and `out_features`, so that the adapters of chapter 19
    can be added to it.
    """

    integers: Tensor

    scales: Tensor

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        integers, scales = quantise_rows(linear.weight.detach())
        self.register_buffer("integers", integers)  # (d_out, d_in)
        self.register_buffer("scales", scales)  # (d_out, 1)
        self.bias = linear.bias
        self.in_features = linear.in_features
        self.out_features = linear.out_features

    @property
    def weight(self) -> Tensor:
        """What the integers stand for, (d_out, d_in), in float32. It is computed at each use."""
        return self.integers * self.scales

    def forward(self, x: Tensor) -> Tensor:
        """From x, (..., d_in), to (..., d_out). x stays in float32, and is not rounded."""
        return F.linear(x, self.weight, self.bias)


def quantise_layers(module: nn.Module) -> None:
    """Replace every `nn.Linear` inside the module, at any depth, by a `QuantisedLinear`.

    This changes the module itself. All its other layers stay as they are.
    """
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, QuantisedLinear(child))
        else:
            quantise_layers(child)
