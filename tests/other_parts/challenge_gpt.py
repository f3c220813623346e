"""A Llama: rotations, one key head, gates, a tied table, and blocks that add nothing at first.

Its cache is a tuple that is never changed, and holds the keys before they are turned.
"""

import torch
import torch.nn.functional as F
from torch import nn

WIDTH, HEADS, HEAD = 48, 3, 16


def turned(x, start):
    angles = torch.outer(start + torch.arange(x.shape[1]), 1000 ** -torch.linspace(0, 1, HEAD // 2))
    pairs = torch.view_as_complex(x.unflatten(-1, (-1, 2)).contiguous())
    return torch.view_as_real(pairs * torch.exp(1j * angles[:, None])).flatten(-2)


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.into = nn.Parameter(torch.randn(WIDTH, HEADS + 2, HEAD) / WIDTH**0.5)
        self.out = nn.Parameter(torch.zeros(HEADS, HEAD, WIDTH))
        self.up = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.down = nn.Parameter(torch.zeros(2 * WIDTH, WIDTH))
        self.dropout = nn.Dropout(0.1)

    def forward(self, x, past):
        start = past.shape[1]
        heads = torch.einsum("bsw,whd->bshd", F.rms_norm(x, [WIDTH]), self.into)
        past = torch.cat([past, heads[:, :, HEADS:]], 1)
        queries, keys = turned(heads[:, :, :HEADS], start), turned(past[:, :, :1], 0)[:, :, 0]
        scores = torch.einsum("bqhd,bkd->bhqk", queries, keys) / HEAD**0.5
        scores = scores + torch.full(scores.shape[-2:], -1e9).triu(start + 1)
        mixed = torch.einsum("bhqk,bkd->bqhd", scores.softmax(-1), past[:, :, 1])
        x = x + self.dropout(torch.einsum("bqhd,hdw->bqw", mixed, self.out))
        gate, content = self.up(F.rms_norm(x, [WIDTH])).chunk(2, -1)
        return x + (F.silu(gate) * content) @ self.down, past


class Llama(nn.Module):
    def __init__(self, n_tokens):
        super().__init__()
        self.table = nn.Parameter(torch.randn(n_tokens, WIDTH) / WIDTH**0.5)
        self.layers = nn.ModuleList(Layer() for _ in range(3))

    def forward(self, tokens, pasts=None):
        x, longer = self.table[tokens], []
        for layer, past in zip(self.layers, pasts or [torch.zeros(len(x), 0, 2, HEAD)] * 3):
            x, past = layer(x, past)
            longer.append(past)
        return F.rms_norm(x, [WIDTH]) @ self.table.T, tuple(longer)


def make_gpt(n_tokens, longest):
    return Llama(n_tokens)
