"""A challenge: a language model of your own design, from a blank file. It imports no other part."""

import torch
from torch import Tensor, nn


class _Attention(nn.Module):
    """Multi-head self-attention, in which no token looks ahead."""

    def __init__(self, d_model: int, n_heads: int) -> None:
        super().__init__()
        self.n_heads = n_heads
        self.w_q = nn.Linear(d_model, d_model)
        self.w_k = nn.Linear(d_model, d_model)
        self.w_v = nn.Linear(d_model, d_model)
        self.w_o = nn.Linear(d_model, d_model)

    def forward(self, x: Tensor) -> Tensor:
        """x is (batch, seq, d_model). Returns the same shape."""
        seq = x.shape[1]
        everything = torch.ones(seq, seq, dtype=torch.bool, device=x.device)
        mask = everything.tril()  # (queries, keys)
        queries = self.w_q(x).chunk(self.n_heads, dim=-1)  # n_heads of (batch, seq, d_head)
        keys = self.w_k(x).chunk(self.n_heads, dim=-1)
        values = self.w_v(x).chunk(self.n_heads, dim=-1)
        heads = []
        for q, k, v in zip(queries, keys, values):
            d_head = q.shape[-1]
            scores = q @ k.mT / d_head**0.5  # (batch, queries, keys)
            scores = scores.masked_fill(~mask, -torch.inf)
            weights = scores.softmax(dim=-1)
            heads.append(weights @ v)  # (batch, seq, d_head)
        joined = torch.cat(heads, dim=-1)  # (batch, seq, d_model)
        return self.w_o(joined)


class _LanguageModel(nn.Module):
    """Learned positions, and one pre-norm block."""

    def __init__(self, vocab_size: int, max_length: int, d_model: int) -> None:
        super().__init__()
        self.token = nn.Embedding(vocab_size, d_model)
        self.position = nn.Embedding(max_length, d_model)
        self.attention = nn.Sequential(nn.LayerNorm(d_model), _Attention(d_model, n_heads=4))
        self.mlp = nn.Sequential(
            nn.LayerNorm(d_model),
            nn.Linear(d_model, 2 * d_model),
            nn.ReLU(),
            nn.Linear(2 * d_model, d_model),
        )
        self.to_logits = nn.Sequential(nn.LayerNorm(d_model), nn.Linear(d_model, vocab_size))

    def forward(self, ids: Tensor) -> Tensor:
        """From ids, (batch, seq), to logits, (batch, seq, vocab_size)."""
        places = torch.arange(ids.shape[1], device=ids.device)
        x = self.token(ids) + self.position(places)  # (batch, seq, d_model)
        x = x + self.attention(x)
        x = x + self.mlp(x)
        return self.to_logits(x)


def make_model(vocab_size: int, max_length: int) -> nn.Module:
    """A new, untrained language model of any design. A width of 64 and one block are enough.

    `model(ids)` takes ids of shape (batch, seq), where seq is from 1 to max_length. It returns
    logits of shape (batch, seq, vocab_size). Every id is a real token: there is no padding.
    In eval mode, the logits at a position depend on the tokens up to that position, on their
    order, and on nothing else.

    It must be able to learn. In the check's task, every position but the first must name the
    previous token. The check trains `model.parameters()` with Adam at a rate of 0.003, on batches
    of 32 random rows of 6 tokens, from a vocabulary of 8. Within 400 steps, 90% must be right.
    You may use torch's layers, except those for attention, whole Transformers and RNNs.
    """
    return _LanguageModel(vocab_size, max_length, d_model=64)
