"""Chapter 11: a report on what a classifier gets wrong."""

from collections.abc import Sequence

from torch import Tensor

from course_utils.data import Example
from course_utils.training import Classifier, confusion_matrix
from widgets.charts import Heatmap
from widgets.showing import show
from widgets.words import on_one_line, say

MAX_CLASSES = 30  # in a chart
N_CONFUSIONS = 10


def show_mistakes(classifier: Classifier, examples: Sequence[Example], n: int = 5) -> None:
    """Display the confusion matrix, and print the n errors that the model was surest of."""
    pred = classifier.predict(examples)
    gold = [classifier.labels[classifier.label_id(example.label)] for example in examples]
    labels = classifier.labels
    counts = confusion_matrix(pred, gold, labels)
    if len(labels) > MAX_CLASSES:
        print_confusions(counts, labels)
    else:
        show(confusion_chart(counts, labels))
    n_cut = classifier.truncated(examples)
    if n_cut:
        limit = classifier.max_length
        print(
            say(
                "{n} of the texts were truncated to the first {limit} tokens.", n=n_cut, limit=limit
            )
        )
    for text, label, predicted, confidence in classifier.worst_errors(examples, n):
        line = say(
            "{confidence:.0%} sure of {predicted}, but it is {label}: {text}",
            confidence=confidence,
            predicted=predicted,
            label=label,
            text=on_one_line(text)[:200],
        )
        print(line)


def print_confusions(counts: Tensor, labels: Sequence[str]) -> None:
    """The largest counts outside the diagonal, for a confusion matrix that is too large to draw."""
    wrong = counts.clone().fill_diagonal_(0).flatten()  # (true × predicted,)
    if not wrong.any():
        return
    print(say("The commonest confusions (true → predicted):"))
    sizes, places = wrong.sort(descending=True, stable=True)
    for size, place in zip(sizes[:N_CONFUSIONS].tolist(), places[:N_CONFUSIONS].tolist()):
        true, predicted = divmod(place, len(labels))
        if size > 0:
            print(f"{size:>11,}   {labels[true]} → {labels[predicted]}")


def confusion_chart(counts: Tensor, labels: Sequence[str]) -> Heatmap:
    return Heatmap(
        counts,
        labels,
        labels,
        say("examples"),
        title=say("Confusion matrix: the diagonal is right"),
        x_label=say("predicted"),
        y_label=say("true"),
        width=0.5 if len(labels) < 5 else 1,
        height=min(400, max(120, 36 * len(labels))),
    )
