"""Chapter 11: your own text through a classification or regression head."""

from torch import Tensor

from course_utils.models.catalogue import DISTILBERT_SST2
from course_utils.training import Classifier, Regressor
from course_utils.training.task import Task
from widgets.charts import ORANGE, Bars, Tokens
from widgets.explorers.learner_text import encode_with_notes
from widgets.explorers.task_explorer import TaskExplorer
from widgets.framework.controls import TextBox
from widgets.framework.view import View
from widgets.words import say

MAX_CLASSES = 15
BAR_HEIGHT = 28  # pixels


class ClassifierExplorer(TaskExplorer):
    """Class probabilities, or a regressor's score. Pass `pair` for a model that reads two texts."""

    title = say("Your text through a sentence head")
    kind = Classifier
    practice = "reviews"
    checkpoint = DISTILBERT_SST2

    def __init__(
        self,
        task: Classifier | Regressor | None = None,
        text: str = "The bread was wonderful.",
        pair: str | None = None,
    ) -> None:
        boxes = {"text": TextBox(say("Text"), text)}
        reads_pairs = getattr(task, "reads_pairs", None)  # None if nothing has settled it
        if pair is not None and reads_pairs is False:
            raise ValueError(say("This model reads single texts. Leave out `pair`."))
        if pair is not None or reads_pairs:
            boxes["pair"] = TextBox(say("Second text"), pair or "")
        super().__init__(task, **boxes)

    def _accepted(self) -> tuple[type[Task], ...]:
        return Classifier, Regressor

    def offers_checkpoint(self) -> bool:
        return {str(label).lower() for label in self.own.labels} == {"negative", "positive"}

    def view(self) -> View:
        text = self.text("text")
        pair = self.text("pair") if "pair" in self.controls else ""
        task = self.chosen()
        encoding, notes = encode_with_notes(task.tokenizer, text, pair, task.max_length, "training")
        notes += self._model_notes()
        strip = Tokens(
            encoding.tokens,
            colours=[ORANGE] + [""] * (len(encoding) - 1),
            title=say("The head reads only the last state of {token}", token=encoding.tokens[0]),
        )
        texts = (text, pair) if pair else text
        if isinstance(task, Regressor):
            score = self._ask(_score, texts)
            summary = say("The model's score is {score:.2f}.", score=score)
            return View(summary, [strip, _score_bar(score)], notes=notes)

        probs = self._ask(_probabilities, texts)  # (classes,)
        summary = say(
            "The model says “{label}”, at {probability:.2f}.",
            label=task.labels[probs.argmax()],
            probability=probs.max(),
        )
        if len(probs) > MAX_CLASSES:
            note = say(
                "Only the {shown} likeliest of the {total} classes are shown.",
                shown=MAX_CLASSES,
                total=len(probs),
            )
            notes.append(note)
        return View(summary, [strip, _class_bars(task.labels, probs)], notes=notes)


def _score(task: Regressor, texts: str | tuple[str, str]) -> float:
    return task.predict([texts])[0]


def _probabilities(task: Classifier, texts: str | tuple[str, str]) -> Tensor:
    return task.probabilities([texts])[0]


def _score_bar(score: float) -> Bars:
    return Bars(
        [say("score")],
        [score],
        limits=(min(0, score), max(5, score)),
        title=say("The head's answer"),
        x_label=say("predicted value"),
        height=BAR_HEIGHT,
    )


def _class_bars(labels: list[str], probs: Tensor) -> Bars:
    likeliest = probs.topk(min(MAX_CLASSES, len(probs))).indices
    shown = sorted(likeliest.tolist())  # each class keeps its place when the text changes
    return Bars(
        [labels[number] for number in shown],
        probs[shown],
        limits=(0, 1),
        title=say("The head's answer"),
        x_label=say("probability"),
        height=BAR_HEIGHT * len(shown),
    )
