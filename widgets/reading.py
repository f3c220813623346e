"""Chapter 11b: where in your own passage the answer starts and ends."""

from course_utils.models.catalogue import DISTILBERT_SQUAD
from course_utils.training import Reader
from course_utils.training.spans import MAX_QUESTION
from widgets.charts import Tokens
from widgets.controls import text_box
from widgets.explorer import View
from widgets.learner_text import encode_with_notes
from widgets.task_explorer import TaskExplorer

PASSAGE = (
    "The Korean alphabet was created in 1443 by King Sejong. It was published three years "
    "later, and today it has 24 basic letters."
)


class ReaderExplorer(TaskExplorer):
    """The start and end distributions over a passage, and the best span."""

    title = "Your question through a span head"
    kind, practice, checkpoint = Reader, "questions", DISTILBERT_SQUAD

    def __init__(
        self,
        task: Reader | None = None,
        question: str = "When was the alphabet created?",
        passage: str = PASSAGE,
    ) -> None:
        super().__init__(
            task, question=text_box("Question", question), passage=text_box("Passage", passage)
        )

    def view(self) -> View:
        question, passage, task = self.text("question"), self.text("passage"), self.chosen()
        encode_with_notes(self, task.tokenizer, question, "", MAX_QUESTION)
        length = len(encode_with_notes(self, task.tokenizer, passage, "", limit=100_000)) - 2
        answer = task.answer(question, passage)
        if len(answer.offsets) < length:
            self.notes.append("The passage was read in windows. This one holds the best answer.")
        tokens, probs = [passage[a:b] for a, b in answer.offsets], answer.logits.softmax(dim=0)
        return View(
            f"The answer is “{answer.text}”, characters {answer.start} to {answer.end}.",
            [
                Tokens(
                    tokens,
                    probs[:, 0],
                    value_label="probability",
                    show_scale=False,
                    title="Where it starts",
                ),
                Tokens(tokens, probs[:, 1], value_label="probability", title="Where it ends"),
            ],
        )
