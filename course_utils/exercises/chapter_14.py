"""Sampling."""

import torch
from torch import Tensor

from course_utils.exercises.exercise import Exercise, numbers


def my_temperature(logits: Tensor, temperature: float) -> Tensor:
    return (logits / temperature).softmax(dim=-1)


def my_top_k(probs: Tensor, k: int) -> Tensor:
    kept = torch.zeros_like(probs)
    best = probs.argsort(descending=True)[:k]
    kept[best] = probs[best]
    return kept / kept.sum()


def my_top_p(probs: Tensor, p: float) -> Tensor:
    kept = torch.zeros_like(probs)
    for token in probs.argsort(descending=True):
        kept[token] = probs[token]
        if kept.sum() >= p:
            break
    return kept / kept.sum()


def _shared_out(kept: Tensor) -> Tensor:
    return kept / kept.sum()


def _running_totals(probs: Tensor) -> Tensor:
    return probs.sort(descending=True).values.cumsum(0)


_PROBS = torch.tensor([0.1875, 0.5, 0.0625, 0.25])
_NOT_SHARED_OUT = "The right tokens are kept, but they no longer sum to 1. Divide by their sum."
_SORTED = "Your result is in sorted order. Each probability must go back to its token's place."

EXERCISES = [
    Exercise(
        my_temperature,
        [(torch.tensor([1.0, 3, 2]), 0.5), (numbers(2, 5), 1.7)],
        {
            "You multiplied by the temperature. Divide by it.": lambda z, t: (z * t).softmax(-1),
            "You divided the probabilities. Divide the logits.": lambda z, t: z.softmax(-1) / t,
            "These are still logits. Finish with a softmax.": lambda z, t: z / t,
            "Softmax runs over the vocabulary, the last axis.": lambda z, t: (z / t).softmax(0),
            "You divided by the total of all the rows. Each row has its own.": (
                lambda z, t: (z / t).exp() / (z / t).exp().sum()
            ),
        },
    ),
    Exercise(
        my_top_k,
        [(_PROBS, 2), (_PROBS, 3), (_PROBS, 9)],
        {
            _NOT_SHARED_OUT: lambda probs, k: probs * (my_top_k(probs, k) > 0),
            _SORTED: lambda probs, k: my_top_k(probs, k).sort(descending=True).values,
            "It fails when k is larger than the vocabulary. Then keep everything.": (
                lambda probs, k: my_top_k(probs, len(probs.topk(k).values))
            ),
            "You keep one too few: the k-th token stays.": lambda probs, k: my_top_k(probs, k - 1),
        },
    ),
    Exercise(
        my_top_p,
        [(_PROBS, p) for p in (0.6, 0.75, 0.76, 0.0, 1.0)],
        {
            _NOT_SHARED_OUT: lambda probs, p: probs * (my_top_p(probs, p) > 0),
            _SORTED: lambda probs, p: my_top_p(probs, p).sort(descending=True).values,
            "You drop the token that carries the total past p. It is needed to reach p.": (
                lambda probs, p: my_top_k(probs, int((_running_totals(probs) <= p).sum()))
            ),
            "You took the tokens in the order given. Take the likeliest first.": (
                lambda probs, p: _shared_out(probs * (probs.cumsum(0) - probs < p))
            ),
            "When the total is exactly p it has been reached: keep no more.": (
                lambda probs, p: my_top_p(probs, p + 1e-4)
            ),
            "p = 0 keeps nothing in yours. The likeliest token always stays.": (
                lambda probs, p: my_top_p(probs, p) if p else probs * torch.nan
            ),
        },
    ),
]
