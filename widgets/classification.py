"""Chapter 11: your own text through a classification or regression head."""

from course_utils.models.catalogue import DISTILBERT_SST2
from course_utils.training import Classifier, Regressor
from widgets.charts import BLUE, ORANGE, Bars, Tokens
from widgets.controls import text_box
from widgets.explorer import View
from widgets.learner_text import encode_with_notes
from widgets.task_explorer import TaskExplorer

MAX_CLASSES = 15


class ClassifierExplorer(TaskExplorer):
    """Class probabilities, or a regressor's score. Pass `pair` for a model that reads two texts."""

    title = "Your text through a sentence head"
    kind, practice, checkpoint = Classifier, "reviews", DISTILBERT_SST2

    def __init__(
        self,
        task: Classifier | Regressor | None = None,
        text: str = "The bread was wonderful.",
        pair: str | None = None,
    ) -> None:
        boxes = {"text": text_box("Text", text)}
        if pair is not None:
            boxes["pair"] = text_box("Second text", pair)
        super().__init__(task, **boxes)

    def offers_checkpoint(self) -> bool:
        return sorted(label.lower() for label in self.own.labels) == ["negative", "positive"]

    def view(self) -> View:
        text, pair = self.text("text"), self.text("pair") if "pair" in self.controls else ""
        task = self.chosen()
        encoding = encode_with_notes(self, task.tokenizer, text, pair, task.max_length)
        inputs = [(text, pair) if pair else text]
        if isinstance(task, Regressor):
            [score] = task.predict(inputs)
            labels, values, limits = ["score"], [score], (min(0, score), max(5, score))
            summary, x_label = f"The model's score is {score:.2f}.", "predicted value"
        else:
            best = task.probabilities(inputs)[0].topk(min(MAX_CLASSES, len(task.labels)))
            order = best.indices.sort().indices  # keep each class in its place as the text changes
            labels = [task.labels[i] for i in best.indices[order]]
            values, limits, x_label = best.values[order].tolist(), (0, 1), "probability"
            summary = f"The model says “{task.labels[best.indices[0]]}”, at {best.values[0]:.2f}."
        return View(
            summary,
            [
                Tokens(
                    encoding.tokens,
                    colours=[ORANGE] + [""] * (len(encoding) - 1),
                    title="The head reads only the last state of [CLS]",
                ),
                Bars(
                    labels,
                    values,
                    BLUE,
                    limits=limits,
                    title="The head's answer",
                    x_label=x_label,
                    height=28 * len(labels),
                ),
            ],
        )
