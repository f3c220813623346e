"""Scores for classes and for numbers. Each takes the predictions first, then the right answers."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

Values = Sequence[Any] | Tensor


def as_lists(pred: Values, gold: Values) -> tuple[list[Any], list[Any]]:
    """Two plain lists of the same length, from lists, arrays or tensors."""
    if len(pred) != len(gold) or len(gold) == 0:
        raise ValueError(f"Got {len(pred)} predictions for {len(gold)} answers. Pass one for each.")
    first, second = ([v.item() if hasattr(v, "item") else v for v in x] for x in (pred, gold))
    return first, second


def accuracy(pred: Values, gold: Values) -> float:
    pred, gold = as_lists(pred, gold)
    return sum(p == g for p, g in zip(pred, gold)) / len(gold)


def f1(pred: Values, gold: Values, positive: object = 1) -> float:
    """The harmonic mean of precision and recall for one class. True negatives play no part."""
    pred, gold = as_lists(pred, gold)
    found = sum(p == g == positive for p, g in zip(pred, gold))
    claimed, present = pred.count(positive), gold.count(positive)
    return 2 * found / (claimed + present) if found else 0.0


def matthews(pred: Values, gold: Values) -> float:
    """Agreement beyond what the class sizes alone would give: 1 is perfect, 0 is no skill."""
    pred, gold = as_lists(pred, gold)
    n, right = len(gold), sum(p == g for p, g in zip(pred, gold))
    predicted, actual = Counter(pred), Counter(gold)
    by_luck = sum(predicted[label] * actual[label] for label in actual)
    spread_pred = n * n - sum(count * count for count in predicted.values())
    spread_gold = n * n - sum(count * count for count in actual.values())
    if spread_pred == 0 or spread_gold == 0:  # one side never varies
        return 0.0
    return (n * right - by_luck) / math.sqrt(spread_pred * spread_gold)


def pearson(pred: Values, gold: Values) -> float:
    """How nearly the points lie on a straight line. 0 if one side never varies."""
    x, y = torch.tensor(as_lists(pred, gold), dtype=torch.float64)
    if x.min() == x.max() or y.min() == y.max():
        return 0.0
    x, y = x - x.mean(), y - y.mean()
    return float(x @ y / (x.norm() * y.norm()))


def ranks(values: Sequence[float]) -> Tensor:
    """1 for the smallest value, 2 for the next. Ties share the mean of their ranks."""
    x = torch.tensor(values, dtype=torch.float64)
    ordered = x.sort().values
    below, up_to = torch.searchsorted(ordered, x), torch.searchsorted(ordered, x, right=True)
    return (below + 1 + up_to).double() / 2


def spearman(pred: Values, gold: Values) -> float:
    """Pearson's correlation of the ranks: only the order counts."""
    pred, gold = as_lists(pred, gold)
    return pearson(ranks(pred), ranks(gold))


def confusion_matrix(pred: Values, gold: Values, labels: Sequence[Any]) -> Tensor:
    """Counts, with a row for each true class and a column for each predicted class."""
    counts = Counter(zip(*as_lists(pred, gold)))
    return torch.tensor([[counts[column, row] for column in labels] for row in labels])


def bleu(translations: Sequence[str], references: Sequence[str]) -> float:
    """sacreBLEU with its default settings, from 0 to 100."""
    import sacrebleu  # here, because it is slow to import

    if len(translations) != len(references) or not references:
        raise ValueError("BLEU needs one reference for each of one or more translations.")
    return sacrebleu.corpus_bleu(list(translations), [list(references)]).score
