"""Two post-norm blocks, with sinusoids, dropout, tied weights, and a loop in place of a mask."""

import torch
from torch import nn

WIDTH = 48


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Linear(WIDTH, 48, bias=False)

    def forward(self, x):
        q, k, v = self.project(x).split(16, dim=2)
        outputs = []
        for i in range(x.size(1)):
            scores = torch.einsum("bd,bkd->bk", q[:, i], k[:, : i + 1]) / 4
            outputs.append(torch.einsum("bk,bkd->bd", scores.softmax(1), v[:, : i + 1]))
        return torch.stack(outputs, dim=1)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleList(Head() for _ in range(3))
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 96), nn.GELU(), nn.Linear(96, WIDTH))
        self.first, self.second = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.drop = nn.Dropout(0.1)

    def forward(self, x):
        x = self.first(x + self.drop(torch.cat([head(x) for head in self.heads], dim=2)))
        return self.second(x + self.drop(self.mlp(x)))


class Writer(nn.Module):
    def __init__(self, words, longest):
        super().__init__()
        self.table = nn.Parameter(torch.randn(words, WIDTH) / WIDTH**0.5)
        angles = torch.outer(torch.arange(longest), 10_000 ** -torch.linspace(0, 1, WIDTH // 2))
        self.register_buffer("waves", torch.cat([angles.sin(), angles.cos()], dim=1))
        self.blocks = nn.Sequential(Block(), Block())

    def forward(self, tokens):
        x = self.table[tokens] * WIDTH**0.5 + self.waves[: tokens.size(1)]
        return self.blocks(x) @ self.table.T


def make_model(words, longest):
    return Writer(words, longest)
