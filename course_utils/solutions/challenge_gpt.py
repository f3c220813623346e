"""A challenge: a GPT with a cache, from a blank file. It imports no other part."""

import torch
from torch import Tensor, nn


class _Block(nn.Module):
    """A pre-norm block. Its cache is one tensor, with each token's keys and values side by side."""

    def __init__(self, d_model: int, n_heads: int) -> None:
        super().__init__()
        self.n_heads = n_heads
        self.norm = nn.LayerNorm(d_model)
        self.w_q = nn.Linear(d_model, d_model)
        self.w_kv = nn.Linear(d_model, 2 * d_model)
        self.w_o = nn.Linear(d_model, d_model)
        self.mlp = nn.Sequential(
            nn.LayerNorm(d_model),
            nn.Linear(d_model, 2 * d_model),
            nn.GELU(),
            nn.Linear(2 * d_model, d_model),
        )

    def split_heads(self, x: Tensor) -> Tensor:
        """From (batch, seq, width) to (batch, heads, seq, width / heads)."""
        return torch.stack(x.chunk(self.n_heads, dim=-1), dim=1)

    def forward(self, x: Tensor, mask: Tensor, kept: Tensor | None) -> tuple[Tensor, Tensor]:
        """x is (batch, new, d_model). Returns the same shape, and this block's longer cache."""
        normalised = self.norm(x)
        kv = self.w_kv(normalised)  # (batch, new, 2 * d_model)
        if kept is not None:
            kv = torch.cat([kept, kv], dim=1)  # (batch, seen + new, 2 * d_model)
        q = self.split_heads(self.w_q(normalised))  # (batch, heads, new, d_head)
        k, v = self.split_heads(kv).chunk(2, dim=-1)  # each (batch, heads, seen + new, d_head)

        scores = q @ k.mT / q.shape[-1] ** 0.5  # (batch, heads, new, seen + new)
        weights = scores.masked_fill(~mask, -torch.inf).softmax(dim=-1)
        heads = (weights @ v).transpose(1, 2)  # (batch, new, heads, d_head)
        x = x + self.w_o(heads.reshape(x.shape))
        return x + self.mlp(x), kv


class _GPT(nn.Module):
    """Learned positions, and two blocks. The cache is a dict from a block's number to its own."""

    def __init__(self, vocab_size: int, max_length: int, d_model: int) -> None:
        super().__init__()
        self.token = nn.Embedding(vocab_size, d_model)
        self.position = nn.Embedding(max_length, d_model)
        self.blocks = nn.ModuleList([_Block(d_model, n_heads=4) for _ in range(2)])
        self.read_out = nn.Sequential(nn.LayerNorm(d_model), nn.Linear(d_model, vocab_size))

    def forward(self, ids: Tensor, cache: dict | None) -> tuple[Tensor, dict]:
        """ids is (batch, new). The logits are (batch, new, vocab_size)."""
        if cache is None:
            cache = {}
        seen = cache[0].shape[1] if cache else 0
        all_positions = torch.arange(seen + ids.shape[1], device=ids.device)
        positions = all_positions[seen:]  # those of the new tokens
        mask = all_positions <= positions[:, None]  # (new, seen + new)

        x = self.token(ids) + self.position(positions)  # (batch, new, d_model)
        for layer, block in enumerate(self.blocks):
            x, cache[layer] = block(x, mask, cache.get(layer))
        return self.read_out(x), cache


def make_gpt(vocab_size: int, max_length: int) -> nn.Module:
    """A new, untrained GPT of any design, which can read a text in pieces.

    `logits, cache = model(ids, cache)` reads the next piece of each text in a batch. ids is
    (batch, new), and holds only the new tokens, with no padding. The logits are
    (batch, new, vocab_size). For the first piece, the cache is None. After that, it is whatever
    the last call returned, in any form that you like. A whole text has max_length tokens at most.

    In eval mode, the logits at a position depend on the tokens up to it, on their order, and on
    nothing else: not on how the text was cut, and not on other texts that the model is reading.
    Token 64 by itself must cost less than a sixteenth of the matrix products of all 64 tokens.

    It must learn to continue 5 random tokens, from a vocabulary of 8, with the same 5 again. The
    check trains `model.parameters()` with Adam at a rate of 0.003, on batches of 32 texts. Within
    300 steps, 9 answers in 10 must be right. A width of 64 and two blocks are enough.
    You may use torch's layers, except those for attention, whole Transformers and RNNs.
    """
    return _GPT(vocab_size, max_length, d_model=64)
