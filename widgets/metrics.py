"""Chapter 12: when accuracy, F1 and Matthews correlation disagree."""

from course_utils.training import accuracy, confusion_matrix, f1, matthews
from widgets.charts import BLUE, GREY, Bars, Heatmap
from widgets.controls import slider
from widgets.explorer import Explorer, View

EXAMPLES = 1000


class MetricExplorer(Explorer):
    """Class balance and errors, against accuracy, F1 and MCC."""

    title = f"A classifier on {EXAMPLES:,} examples"

    def __init__(self) -> None:
        super().__init__(
            positives=slider("Positives, % of all", 70, 1, 99),
            hits=slider("Positives right, %", 95, 0, 100),
            rejections=slider("Negatives right, %", 10, 0, 100),
        )

    def view(self) -> View:
        positives = EXAMPLES * self["positives"] // 100
        negatives = EXAMPLES - positives
        hits = round(positives * self["hits"] / 100)
        rejections = round(negatives * self["rejections"] / 100)
        gold = [1] * positives + [0] * negatives
        pred = [1] * hits + [0] * (positives - hits + rejections) + [1] * (negatives - rejections)
        metrics = {"accuracy": accuracy, "F1": f1, "MCC": matthews}
        scores = [metric(pred, gold) for metric in metrics.values()]
        majority = [int(positives >= negatives)] * EXAMPLES
        return View(
            "It scores "
            + ", ".join(f"{name} {score:.2f}" for name, score in zip(metrics, scores))
            + ".",
            [
                Heatmap(
                    confusion_matrix(pred, gold, [1, 0]),
                    ["positive", "negative"],
                    ["positive", "negative"],
                    "examples",
                    (0, EXAMPLES),
                    title="Confusion matrix",
                    x_label="predicted",
                    y_label="true",
                    width=0.42,
                    height=148,
                ),
                Bars(
                    list(metrics),
                    scores,
                    behind=[metric(majority, gold) for metric in metrics.values()],
                    limits=(-1 if scores[2] < 0 else 0, 1),
                    legend={"this classifier": BLUE, "always the commoner class": GREY},
                    title="Three scores for the same answers",
                    x_label="score",
                    width=0.58,
                ),
            ],
        )
