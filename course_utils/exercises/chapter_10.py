"""Pretraining."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from course_utils.exercises.chapter_05 import layer_norm
from course_utils.exercises.exercise import Exercise, numbers


def my_corrupt(
    ids: Tensor, targets: Tensor, lot: Tensor, random_ids: Tensor, mask_id: int
) -> Tensor:
    inputs = torch.where(targets & (lot < 0.9), random_ids, ids)
    return inputs.masked_fill(targets & (lot < 0.8), mask_id)


def my_mlm_head(
    hidden: Tensor, dense: Callable, norm: Callable, table: Tensor, bias: Tensor
) -> Tensor:
    return norm(F.gelu(dense(hidden))) @ table.T + bias


def my_nsp_head(hidden: Tensor, pooler: Callable, classifier: Callable) -> Tensor:
    return classifier(torch.tanh(pooler(hidden[:, 0])))


def my_mlm_loss(logits: Tensor, labels: Tensor) -> Tensor:
    targets = labels != -100
    return F.cross_entropy(logits[targets], labels[targets])


def dense(x: Tensor) -> Tensor:
    return x @ numbers(4, 4)


def classifier(x: Tensor) -> Tensor:
    return x @ numbers(4, 2)


_IDS, _LOT = torch.arange(10, 16), torch.tensor([0.1, 0.85, 0.95, 0.5, 0.85, 0.7])
_TARGETS = torch.tensor([True, True, True, False, False, True])

EXERCISES = [
    Exercise(
        my_corrupt,
        [(_IDS[:n], _TARGETS[:n], _LOT[:n], _IDS[:n] + 50, 4) for n in (3, 6)],
        {
            "You changed tokens that are not targets.": (
                lambda i, t, lot, r, m: my_corrupt(i, t | True, lot, r, m)
            ),
            "Every target got [MASK]. Only those whose lot is under 0.8 should.": (
                lambda i, t, lot, r, m: i.masked_fill(t, m)
            ),
            "Targets whose lot is 0.9 or more stay as they are.": (
                lambda i, t, lot, r, m: my_corrupt(i, t, lot.clamp(max=0.85), r, m)
            ),
            "The random ids overwrote the masks. They are for lots from 0.8 to 0.9 only.": (
                lambda i, t, lot, r, m: torch.where(t & (lot < 0.9), r, i)
            ),
        },
    ),
    Exercise(
        my_mlm_head,
        [(numbers(n, 4), dense, layer_norm, numbers(5, 4), numbers(5)) for n in (1, 3)],
        {
            "BERT's activation is GELU, not ReLU.": lambda h, d, n, t, b: n(d(h).relu()) @ t.T + b,
            "The norm comes after the GELU.": lambda h, d, n, t, b: F.gelu(n(d(h))) @ t.T + b,
            "Add the bias.": lambda h, d, n, t, b: my_mlm_head(h, d, n, t, b) - b,
            "Return the logits. The loss does the softmax.": lambda *a: my_mlm_head(*a).softmax(-1),
        },
    ),
    Exercise(
        my_nsp_head,
        [(numbers(1, 3, 4), dense, classifier), (numbers(3, 5, 4), dense, classifier)],
        {
            "A tanh goes between the two layers.": lambda h, p, c: c(p(h[:, 0])),
            "You averaged the tokens. Take [CLS] alone.": lambda h, p, c: c(p(h.mean(1)).tanh()),
            "Return the logits, before any softmax.": lambda *a: my_nsp_head(*a).softmax(-1),
            "hidden[0] is the first sentence. [CLS] is hidden[:, 0].": (
                lambda h, p, c: c(p(h[0]).tanh())
            ),
        },
    ),
    Exercise(
        my_mlm_loss,
        [
            (torch.zeros(1, 3, 4), torch.tensor([[-100, 2, -100]])),
            (numbers(2, 3, 5), torch.tensor([[1, -100, 4], [-100, 0, -100]])),
        ],
        {
            "You divided by the number of positions. Divide by the number of targets.": (
                lambda x, y: my_mlm_loss(x, y) * (y != -100).float().mean()
            ),
            "That is the sum. Take the mean over the targets.": (
                lambda x, y: my_mlm_loss(x, y) * (y != -100).sum()
            ),
            "cross_entropy does its own softmax. Pass it the logits.": (
                lambda x, y: my_mlm_loss(x.softmax(-1), y)
            ),
        },
    ),
]
