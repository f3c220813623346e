"""Beam search."""

import torch
from torch import Tensor

from course_utils.exercises.exercise import Exercise, numbers


def my_extend(scores: Tensor, log_probs: Tensor, n: int) -> list[tuple[int, int]]:
    totals = scores[:, None] + log_probs  # (beams, vocab)
    best = totals.flatten().topk(n).indices
    return [divmod(int(i), log_probs.shape[1]) for i in best]


def my_best_text(log_probs: Tensor, lengths: Tensor, exponent: float) -> int:
    return int((log_probs / lengths**exponent).argmax())


def my_banned(ids: list[int], n: int) -> set[int]:
    ending = ids[len(ids) - (n - 1) :]
    return {ids[i + n - 1] for i in range(len(ids) - n + 1) if ids[i : i + n - 1] == ending}


_TWO = torch.tensor([-2.0, -3.0]), torch.tensor([2, 6])

EXERCISES = [
    Exercise(
        my_extend,
        [
            (
                torch.tensor([0.9, 0.1]).log(),
                torch.tensor([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]]).log(),
                2,
            ),
            (torch.tensor([-1.01, -1.52, -2.03]), numbers(3, 5).log_softmax(-1), 4),
        ],
        {
            "You ranked by the new token alone. Add each beam's score so far.": (
                lambda s, p, n: my_extend(0 * s, p, n)
            ),
            "These are logs: add them, where you would multiply probabilities.": (
                lambda s, p, n: my_extend(0 * s, s[:, None] * p, n)
            ),
            "You kept one token for each beam. They all compete, and one beam may win twice.": (
                lambda s, p, n: list(enumerate(p.argmax(-1).tolist()))[:n]
            ),
            "In the flattened scores each beam takes `vocab` places. Divide the index by that.": (
                lambda s, p, n: [divmod(b * p.shape[1] + t, len(s)) for b, t in my_extend(s, p, n)]
            ),
            "Each pair is (beam, token), in that order.": (
                lambda *args: [pair[::-1] for pair in my_extend(*args)]
            ),
        },
    ),
    Exercise(
        my_best_text,
        [(*_TWO, exponent) for exponent in (0.0, 1.0, 0.2, 0.5, 2.0)],
        {
            "The lengths have no effect. Divide by length ** exponent.": lambda p, n, e: p.argmax(),
            "Only the length is raised to the exponent.": lambda p, n, e: ((p / n) ** e).argmax(),
            "That is the best score. Return its index.": lambda p, n, e: (p / n**e).max(),
            "The exponent has no effect.": lambda p, n, e: (p / n).argmax(),
            "The best score is the highest, the one nearest 0.": lambda p, n, e: (
                p / n**e
            ).argmin(),
        },
    ),
    Exercise(
        my_banned,
        [([5, 6, 5], 2), ([1, 2, 3, 9, 2, 4, 1, 2], 3), ([7, 1, 7, 2, 7], 2), ([4, 4], 2)],
        {
            "You banned every token seen. Ban only those that complete an n-gram again.": (
                lambda ids, n: set(ids)
            ),
            "You matched the last token only. Match the last n - 1.": lambda ids, n: my_banned(
                ids, 2
            ),
            "You matched the last n tokens. The new one is the n-th, so match n - 1.": (
                lambda ids, n: my_banned(ids, n + 1)
            ),
        },
    ),
]
