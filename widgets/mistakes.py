"""Chapter 11: a report on what a classifier gets wrong."""

from collections.abc import Sequence

from course_utils.data import Example
from course_utils.training import Classifier, confusion_matrix
from widgets.charts import Heatmap
from widgets.showing import show


def show_mistakes(classifier: Classifier, examples: Sequence[Example], n: int = 5) -> None:
    """Display the confusion matrix, and print the n errors that the model was surest of."""
    pred, gold = classifier.predict(examples), [example.label for example in examples]
    labels = classifier.labels
    show(
        Heatmap(
            confusion_matrix(pred, gold, labels),
            labels,
            labels,
            "examples",
            title="Confusion matrix: the diagonal is right",
            x_label="predicted",
            y_label="true",
            width=0.5 if len(labels) < 5 else 1,
            height=min(400, max(120, 36 * len(labels))),
        )
    )
    if cut := classifier.truncated(examples):
        print(f"{cut} of the texts were truncated to the first {classifier.max_length} tokens.")
    for text, label, predicted, confidence in classifier.worst_errors(examples, n):
        print(f"{confidence:.0%} sure of {predicted}, but it is {label}: {text[:200]}")
