"""Review: chat models."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from course_utils.checker import exercise, numbers
from course_utils.language import say


def my_llama_diagnosis(
    model: Callable[[list[list[int]]], Tensor], healthy: Callable[[list[list[int]]], Tensor]
) -> str:
    def differs(pieces: list[list[int]]) -> bool:
        return not torch.allclose(model(pieces), healthy(pieces), atol=1e-3)

    # Each probe uses one more thing than those before it, so their order matters.
    if differs([[7]]):  # nothing is turned, and the only weight is 1
        return "groups"
    if differs([[7, 7]]):  # the values are equal, so the weights do not matter
        return "values"
    if differs([[7, 8]]):  # now the scores matter
        return "pairs"
    if differs([[7], [8]]):  # one token is read with the cache
        return "positions"
    if differs([[7], [8, 9]]):  # two tokens are read with the cache
        return "mask"
    return "healthy"


@dataclass(frozen=True)
class Model:
    """One layer of attention, with fixed weights, 4 query heads and 2 key heads."""

    fault: str | None = None

    def __call__(self, pieces: list[list[int]]) -> Tensor:
        ids = torch.tensor([token for piece in pieces for token in piece])
        positions = torch.arange(len(ids))
        mask = positions <= positions[:, None]
        if self.fault == "positions":
            positions = torch.cat([torch.arange(len(piece)) for piece in pieces])
        if self.fault == "mask":
            piece_of = torch.tensor([i for i, piece in enumerate(pieces) for _ in piece])
            mask = mask | ((piece_of == piece_of[:, None]) & (piece_of > 0))

        x = numbers(256, 32)[ids]  # (seq, d_model)
        q, k, v = (x @ numbers(n, 32, 8, seed=seed) / 6 for seed, n in enumerate([4, 2, 2]))
        q, k = self.rotate(q, positions), self.rotate(k, positions)  # (heads, seq, d_head)
        if self.fault == "values":
            v = self.rotate(v, positions)
        groups = [0, 1, 0, 1] if self.fault == "groups" else [0, 0, 1, 1]
        scores = q @ k[groups].mT / 8**0.5
        heads = scores.masked_fill(~mask, -torch.inf).softmax(dim=-1) @ v[groups]
        return (x + heads.transpose(0, 1).flatten(1)) @ numbers(32, 256) / 4

    def rotate(self, x: Tensor, positions: Tensor) -> Tensor:
        angles = positions[:, None] * 100 ** (-torch.arange(4) / 4)
        a, b = (x[..., ::2], x[..., 1::2]) if self.fault == "pairs" else x.chunk(2, dim=-1)
        cos, sin = angles.cos(), angles.sin()
        return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


FAULTS = (None, "groups", "values", "pairs", "positions", "mask")

EXERCISES = [
    exercise(
        my_llama_diagnosis,
        cases=[(Model(fault), Model()) for fault in FAULTS],
        mistakes={
            say(
                "It takes wrong groups for rotated values. Only wrong groups show in a text of one "
                "token, so try that first."
            ): {"differs([[7]])": "False"},
            say(
                "It takes rotated values for wrong pairs. Wrong pairs change only the weights, so "
                "first try a text in which the weights do not matter."
            ): {"differs([[7, 7]])": "False"},
            say(
                "It mistakes wrong pairs for a fault of the cache. First try different tokens in "
                "one piece."
            ): {"differs([[7, 8]])": "False"},
            say(
                "It mistakes wrong positions for a missing mask. A single new token needs no mask, "
                "so first try a later piece of one token."
            ): {"differs([[7], [8]])": "False"},
            say(
                "It does not notice that a later piece has no mask. That shows only if the piece "
                "has two tokens or more."
            ): {"differs([[7], [8, 9]])": "False"},
        },
    ),
]
