"""Review: attention."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from course_utils.checker import exercise
from course_utils.language import say


def my_diagnosis(attention: Callable[[Tensor, Tensor, Tensor], Tensor]) -> str:
    # Query 0 and key 1 have the dot product 2. The other three pairs have 0.
    q = torch.tensor([[[1.0, 1.0], [0.0, 0.0]]])  # (batch, seq, d_k)
    k = torch.tensor([[[0.0, 0.0], [1.0, 1.0]]])
    v = torch.eye(2)[None]  # with these values, the output is the table of weights
    weights = attention(q, k, v)[0]  # (queries, keys)
    in_a_batch = attention(torch.cat([q, q]), torch.cat([k, k]), torch.cat([v, -v]))[0]

    if not torch.allclose(weights, in_a_batch):
        return "batch"
    if not torch.allclose(weights.sum(dim=-1), torch.ones(2)):
        return "axis"
    if weights[0, 1] < 0.6:  # it should be 0.80, and is 0.5 if the match is not seen
        return "swapped"
    if weights[0, 1] > 0.85:  # it is 0.88 for a score of 2
        return "unscaled"
    return "healthy"


def healthy(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    scores = q @ k.mT / math.sqrt(q.shape[-1])
    return scores.softmax(dim=-1) @ v


def unscaled(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return healthy(q * math.sqrt(q.shape[-1]), k, v)


def swapped(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return healthy(k, q, v)


def wrong_axis(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    scores = q @ k.mT / math.sqrt(q.shape[-1])
    return scores.softmax(dim=-2) @ v


def mixed_batch(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return healthy(q, k.flatten(end_dim=-2), v.flatten(end_dim=-2))


EXERCISES = [
    exercise(
        my_diagnosis,
        cases=[(healthy,), (unscaled,), (swapped,), (wrong_axis,), (mixed_batch,)],
        mistakes={
            say(
                "It does not notice that the sentences of a batch are mixed. Put a sentence "
                "beside one that has other values."
            ): {"torch.cat([v, -v])": "torch.cat([v, v])"},
            say(
                "It does not notice a softmax along the wrong axis. Try scores that are not "
                "symmetric, and add up each query's weights."
            ): {"weights.sum(dim=-1)": "torch.ones(2)"},
            say(
                "It does not notice that queries and keys are swapped. Let one query match a key, "
                "while the opposite pair does not match."
            ): {"weights[0, 1] < 0.6": "False"},
            say(
                "It does not notice that the scores are not scaled. Scaling changes nothing if "
                "d_k is 1 or if all the scores are equal, and little if one is far ahead."
            ): {"weights[0, 1] > 0.85": "False"},
        },
    ),
]
