"""Judging a classifier or a regressor on held-out examples, beside two baselines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mean
from typing import Any, NamedTuple
from unicodedata import east_asian_width

import torch
from torch import Tensor

from course_utils.data import Example
from course_utils.language import say
from course_utils.training.baselines import TfidfBaseline
from course_utils.training.metrics import pearson, spearman
from course_utils.training.sentence_tasks import Classifier, Regressor, check_kind, warn_of_copies

MODEL, TFIDF, MAJORITY, MEAN = "model", "TF-IDF", "majority", "mean"


class ClassScores(NamedTuple):
    precision: float
    recall: float
    f1: float
    support: int  # the examples that truly have this class


class Error(NamedTuple):
    example: Example
    predicted: Any
    size: float  # the probability of a wrong class, or the distance from the right score


@dataclass(frozen=True)
class Report:
    """Print it for its tables, or draw it with `widgets.show_report`."""

    gold: list[Any]
    predictions: dict[str, list[Any]]  # by method: the model, then the baselines
    scores: dict[str, dict[str, float]]  # by method, then by metric
    errors: list[Error]  # the model's, worst first
    # The rest is only for classes.
    by_class: dict[Any, ClassScores] = field(default_factory=dict)
    baseline_by_class: dict[Any, ClassScores] = field(default_factory=dict)  # of TF-IDF
    confusion: Tensor | None = None  # (true, predicted), in the order of `by_class`

    def __repr__(self) -> str:
        metrics = list(self.scores[MODEL])
        heading = say("On {n_examples:,} held-out examples:", n_examples=len(self.gold))
        lines = [heading, _line(metrics, "")]
        for method, scores in self.scores.items():
            lines.append(_line([f"{value:.2f}" for value in scores.values()], method))
        if not self.by_class:
            return "\n".join(lines)

        columns = ["precision", "recall", "F1", "TF-IDF F1", say("examples")]
        lines += ["", _line(columns, say("class"))]
        for name, scores_of_class in self.by_class.items():
            *shares, support = scores_of_class
            cells = [f"{share:.2f}" for share in [*shares, self.baseline_by_class[name].f1]]
            lines.append(_line([*cells, f"{support:,}"], str(name)))
        return "\n".join(lines)


def _line(cells: list[str], name: str) -> str:
    """The name comes last, because Hangul is wider than other letters and would move the cells."""
    return ("".join(_padded(cell) for cell in cells) + f"   {name:.60}").rstrip()


def _padded(cell: str) -> str:
    """A translated heading may have wide letters, which take two columns each."""
    n_wide = sum(east_asian_width(character) in "WF" for character in cell)
    return cell.rjust(11 - n_wide)


def evaluate(
    task: Classifier | Regressor, train: Sequence[Example], held_out: Sequence[Example]
) -> Report:
    """Score the task on `held_out`. The baselines learn from `train`, as the task did."""
    if not isinstance(task, Classifier | Regressor):
        raise TypeError(
            say(
                "Pass a Classifier or a Regressor. A {kind} has .score().", kind=type(task).__name__
            )
        )
    if not train or not held_out:
        raise ValueError(
            say("Pass one or more training examples, and one or more held-out examples.")
        )
    check_kind(train, task.reads_pairs)  # or the baseline would learn from other inputs
    warn_of_copies(train, held_out)
    if isinstance(task, Regressor):
        return _report_on_scores(task, train, held_out)
    return _report_on_classes(task, train, held_out)


def _report_on_classes(
    task: Classifier, train: Sequence[Example], held_out: Sequence[Example]
) -> Report:
    from sklearn import metrics  # here, because it is slow to import

    # Every class goes by its number, because scikit-learn would take floats to be scores.
    gold = task._gold_labels([example.label for example in held_out])
    train_labels = task._gold_labels([example.label for example in train])
    classes = list(dict.fromkeys([*task.labels, *gold, *train_labels]))
    number_of = {name: number for number, name in enumerate(classes)}
    true = [number_of[label] for label in gold]
    numbered = [e._replace(label=number_of[label]) for e, label in zip(train, train_labels)]

    confidences, choices = task.probabilities(held_out).max(dim=-1)  # each (examples,)
    [(commonest, _)] = Counter(train_labels).most_common(1)
    answers = {
        MODEL: choices.tolist(),
        TFIDF: TfidfBaseline(numbered).predict(held_out),
        MAJORITY: [number_of[commonest]] * len(gold),
    }

    predictions = {}
    scores = {}
    for method, pred in answers.items():
        predictions[method] = [classes[number] for number in pred]
        scores[method] = {
            "accuracy": float(metrics.accuracy_score(true, pred)),
            "macro-F1": float(metrics.f1_score(true, pred, average="macro")),
        }
    confusion = metrics.confusion_matrix(true, answers[MODEL], labels=range(len(classes)))

    errors = []
    for example, right, predicted, size in zip(held_out, gold, predictions[MODEL], confidences):
        if predicted != right:
            errors.append(Error(example, predicted, float(size)))
    errors.sort(key=lambda error: error.size, reverse=True)
    return Report(
        gold,
        predictions,
        scores,
        errors,
        by_class=_class_scores(true, answers[MODEL], classes),
        baseline_by_class=_class_scores(true, answers[TFIDF], classes),
        confusion=torch.tensor(confusion),
    )


def _class_scores(true: list[int], pred: list[int], classes: list[Any]) -> dict[Any, ClassScores]:
    """A score whose denominator is 0 is 0."""
    from sklearn.metrics import precision_recall_fscore_support

    numbers = range(len(classes))
    columns = precision_recall_fscore_support(
        true, pred, labels=numbers, average=None, zero_division=0
    )
    scores = {}
    for name, precision, recall, f1, support in zip(classes, *columns):
        scores[name] = ClassScores(float(precision), float(recall), float(f1), int(support))
    return scores


def _report_on_scores(
    task: Regressor, train: Sequence[Example], held_out: Sequence[Example]
) -> Report:
    from sklearn.metrics import root_mean_squared_error

    gold = [float(example.label) for example in held_out]
    train = [example._replace(label=float(example.label)) for example in train]
    predictions = {
        MODEL: task.predict(held_out),
        TFIDF: TfidfBaseline(train).predict(held_out),
        MEAN: [mean(float(example.label) for example in train)] * len(gold),
    }
    scores = {}
    for method, pred in predictions.items():
        scores[method] = {
            "Pearson": pearson(pred, gold),
            "Spearman": spearman(pred, gold),
            "RMSE": float(root_mean_squared_error(gold, pred)),
        }
    errors = []
    for example, right, predicted in zip(held_out, gold, predictions[MODEL]):
        errors.append(Error(example, predicted, abs(predicted - right)))
    errors.sort(key=lambda error: error.size, reverse=True)
    return Report(gold, predictions, scores, errors)
