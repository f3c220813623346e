"""Normalisation."""

import torch
from torch import Tensor

from course_utils.exercises.exercise import Exercise, numbers


def my_batch_norm(x: Tensor, eps: float) -> Tensor:
    mean = x.mean(dim=(0, 1))  # (features,)
    variance = x.var(dim=(0, 1), correction=0)
    return (x - mean) / torch.sqrt(variance + eps)


def my_layer_norm(x: Tensor, gamma: Tensor, beta: Tensor, eps: float) -> Tensor:
    mean = x.mean(dim=-1, keepdim=True)  # (batch, seq, 1)
    variance = x.var(dim=-1, keepdim=True, correction=0)
    return gamma * (x - mean) / torch.sqrt(variance + eps) + beta


def _normalise(x: Tensor, dim: int | tuple[int, ...], eps: float, correction: int = 0) -> Tensor:
    variance = x.var(dim, keepdim=True, correction=correction)
    return (x - x.mean(dim, keepdim=True)) / (variance + eps).sqrt()


def _by_std(x: Tensor, dim: int | tuple[int, ...], eps: float, correction: int = 0) -> Tensor:
    return (x - x.mean(dim, keepdim=True)) / (x.std(dim, keepdim=True, correction=correction) + eps)


_OUTSIDE = "eps goes inside the square root, with the variance."
_UNBIASED = "Close. torch's var and std divide by n - 1 unless you pass correction=0."

EXERCISES = [
    Exercise(
        my_batch_norm,
        [(numbers(2, 3, 1), 1e-5), (numbers(3, 5, 4), 0.1)],
        {
            _UNBIASED: lambda x, eps: _normalise(x, (0, 1), eps, correction=1),
            "You averaged over the sentences only. Take in the tokens too: dim=(0, 1).": (
                lambda x, eps: _normalise(x, 0, eps)
            ),
            "You averaged over the features, which is LayerNorm.": (
                lambda x, eps: _normalise(x, -1, eps)
            ),
            "You pooled the features too. Each has a mean and a variance of its own.": (
                lambda x, eps: _normalise(x, (0, 1, 2), eps)
            ),
            "You divided by the variance. Divide by its square root.": (
                lambda x, eps: (x - x.mean((0, 1))) / (x.var((0, 1), correction=0) + eps)
            ),
            _OUTSIDE: lambda x, eps: _by_std(x, (0, 1), eps),
            f"{_UNBIASED} Also, {_OUTSIDE}": lambda x, eps: _by_std(x, (0, 1), eps, correction=1),
        },
    ),
    Exercise(
        my_layer_norm,
        [
            (torch.tensor([[[2.0, 4, 4, 6]]]), torch.ones(4), torch.zeros(4), 1e-5),
            (numbers(2, 3, 5), numbers(5), numbers(5, seed=1), 0.1),
        ],
        {
            _UNBIASED: lambda x, g, b, eps: g * _normalise(x, -1, eps, correction=1) + b,
            "You normalised each whole sentence. Each token is normalised by itself: dim=-1.": (
                lambda x, g, b, eps: g * _normalise(x, (1, 2), eps) + b
            ),
            "Normalised correctly. Now multiply by gamma and add beta.": (
                lambda x, g, b, eps: _normalise(x, -1, eps)
            ),
            "eps is missing, so a constant row would divide by zero.": (
                lambda x, g, b, eps: g * _normalise(x, -1, 0) + b
            ),
            _OUTSIDE: lambda x, g, b, eps: g * _by_std(x, -1, eps) + b,
            f"{_UNBIASED} Also, {_OUTSIDE}": lambda x, g, b, eps: g * _by_std(x, -1, eps, 1) + b,
            "The mean and variance have lost their last axis. Pass keepdim=True.": (
                lambda x, g, b, eps: (
                    g * (x - x.mean(-1)) / (x.var(-1, correction=0) + eps).sqrt() + b
                )
            ),
        },
    ),
]
