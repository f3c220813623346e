"""Chapter 11c: a report on a classifier or a regressor, as tables and charts."""

from typing import Any

from course_utils.training import Report
from course_utils.training.reports import MODEL, TFIDF
from widgets.charts import BLUE, GREY, Bars, Chart, Lines, Series
from widgets.mistakes import MAX_CLASSES, confusion_chart, print_confusions
from widgets.showing import show
from widgets.words import on_one_line, say

N_WEAKEST = 15
MAX_DOTS = 2000


def show_report(report: Report) -> None:
    """Print the tables. Draw the confusion matrix, or for scores, each prediction.

    With many classes, it lists the commonest confusions, and draws only the weakest classes.
    """
    print(report)
    classes = list(report.by_class)
    if report.confusion is None:
        show(_predictions(report, MODEL, say("The model")), _predictions(report, TFIDF, "TF-IDF"))
    elif len(classes) > MAX_CLASSES:
        print()
        print_confusions(report.confusion, classes)
        tested = [name for name in classes if report.by_class[name].support > 0]
        weakest = sorted(tested, key=lambda name: report.by_class[name].f1)[:N_WEAKEST]
        show(_f1_bars(report, weakest, say("The classes with the lowest F1")))
    else:
        bars = _f1_bars(report, classes, say("F1 of each class"))
        show(confusion_chart(report.confusion, classes), bars)


def show_errors(report: Report, n: int = 10) -> None:
    """Print the model's n worst errors."""
    if not report.errors:
        print(say("The model made no error on these examples."))
    for example, predicted, size in report.errors[:n]:
        texts = [example.text] if example.pair is None else [example.text, example.pair]
        values = {
            "predicted": predicted,
            "label": example.label,
            "text": " | ".join(on_one_line(text)[:200] for text in texts),
        }
        if report.confusion is None:
            print(say("{predicted:.2f}, but it is {label}: {text}", **values))
        else:
            print(say("{p:.0%} sure of {predicted}, but it is {label}: {text}", p=size, **values))


def _f1_bars(report: Report, classes: list[Any], title: str) -> Chart:
    return Bars(
        [str(name) for name in classes],
        [report.by_class[name].f1 for name in classes],
        behind=[report.baseline_by_class[name].f1 for name in classes],
        limits=(0, 1),
        legend={say("the model"): BLUE, "TF-IDF": GREY},
        title=title,
        x_label="F1",
        width=0.5 if len(classes) < 5 else 1,
        height=30 * len(classes),
    )


def _predictions(report: Report, method: str, title: str) -> Chart:
    every = 1 + len(report.gold) // MAX_DOTS
    ends = [min(report.gold), max(report.gold)]
    return Lines(
        [
            Series(say("perfect"), ends, ends, GREY, "dashed"),
            Series("", report.gold[::every], report.predictions[method][::every], BLUE, "dots"),
        ],
        title=title,
        x_label=say("true score"),
        y_label=say("predicted score"),
        width=0.5,
    )
