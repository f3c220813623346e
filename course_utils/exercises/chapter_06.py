"""Positions."""

import math

import torch
from torch import Tensor

from course_utils.exercises.exercise import Exercise


def my_positions(length: int, d_model: int) -> Tensor:
    table = torch.zeros(length, d_model)
    for column in range(d_model):
        i = column // 2
        angle = torch.arange(length) / 10_000 ** (2 * i / d_model)
        table[:, column] = angle.sin() if column % 2 == 0 else angle.cos()
    return table


def my_advance(sine: float, cosine: float, angle: float) -> tuple[float, float]:
    return (
        sine * math.cos(angle) + cosine * math.sin(angle),
        cosine * math.cos(angle) - sine * math.sin(angle),
    )


def _table(length: int, exponents: Tensor) -> Tensor:
    angle = torch.arange(length)[:, None] / 10_000 ** (exponents / len(exponents))
    return torch.where(torch.arange(len(exponents)) % 2 == 0, angle.sin(), angle.cos())


EXERCISES = [
    Exercise(
        my_positions,
        [(2, 4), (3, 5), (7, 8)],
        {
            "Each cosine shares the frequency of the sine before it: i is column // 2.": (
                lambda n, d: _table(n, torch.arange(d))
            ),
            "In the formula i counts pairs, so 2i is the even column itself, not twice it.": (
                lambda n, d: _table(n, torch.arange(d) // 2 * 4)
            ),
            "The exponent is 2i / d_model, and yours is half of that.": (
                lambda n, d: _table(n, torch.arange(d) // 2)
            ),
            "In the formula i counts pairs of columns. Yours counts columns: use column // 2.": (
                lambda n, d: _table(n, torch.arange(d) * 2)
            ),
            "With an odd width, your last column is empty. It holds a sine.": (
                lambda n, d: my_positions(n, d) * (torch.arange(d) < d // 2 * 2)
            ),
            "Positions count from 0.": lambda n, d: my_positions(n + 1, d)[1:],
        },
    ),
    Exercise(
        my_advance,
        [(0.0, 1.0, 0.5), (0.6, -0.8, 2.0)],
        {
            "You turned backwards. Check which term has the minus sign.": (
                lambda s, c, a: my_advance(s, c, -a)
            ),
            "The new cosine needs the old sine, and you had already overwritten it.": (
                lambda s, c, a: (new := my_advance(s, c, a)[0], my_advance(new, c, a)[1])
            ),
            "The first two arguments are a sine and a cosine already, not angles.": (
                lambda s, c, a: (math.sin(s + a), math.cos(c + a))
            ),
            "Return the sine first, then the cosine.": lambda s, c, a: my_advance(s, c, a)[::-1],
        },
    ),
]
