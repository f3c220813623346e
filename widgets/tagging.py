"""Chapter 11b: the names in your own text."""

import re

from course_utils.models.catalogue import BERT_NER
from course_utils.training import Tagger, entities
from widgets.charts import BLUE, GREEN, GREY, ORANGE, PURPLE, Bars, Tokens
from widgets.controls import slider, text_box
from widgets.explorer import View
from widgets.learner_text import encode_with_notes
from widgets.task_explorer import TaskExplorer

COLOURS = {"PER": ORANGE, "ORG": BLUE, "LOC": GREEN}
MAX_WORDS = 150


class TaggerExplorer(TaskExplorer):
    """Highlighted entities, and the tag probabilities of the word that you click."""

    title = "Your text through a tagging head"
    kind, practice, checkpoint = Tagger, "names", BERT_NER

    def __init__(
        self,
        task: Tagger | None = None,
        text: str = "Marie Curie left Warsaw, and she worked in Paris.",
    ) -> None:
        super().__init__(task, text=text_box("Text", text), word=slider("Word", 0, 0, 1))

    def picked(self, chart: str, row: int, column: int) -> None:
        self.set(word=row)

    def view(self) -> View:
        words, task = re.findall(r"\w+|[^\w\s]", self.text("text")), self.chosen()
        if len(words) > MAX_WORDS:
            self.notes.append(f"The text was truncated to its first {MAX_WORDS} words.")
        words = words[:MAX_WORDS]
        encode_with_notes(self, task.tokenizer, " ".join(words), "", limit=100_000)
        [probs] = task.probabilities([words])
        tags = [task.labels[i] for i in probs.argmax(dim=-1)]
        found = sorted(entities(tags), key=lambda entity: entity[1])
        names = [f"{' '.join(words[a : b + 1])} ({kind})" for kind, a, b in found[:10]]
        self.controls["word"].max = len(words) - 1

        def colour(tag: str) -> str:
            return "" if tag == "O" else COLOURS.get(tag[2:], PURPLE)

        return View(
            f"Entities found: {', '.join(names) or 'none'}{', …' * (len(found) > 10)}.",
            [
                Tokens(
                    words,
                    colours=[colour(tag) for tag in tags],
                    captions=tags,
                    legend={
                        "person": ORANGE,
                        "organisation": BLUE,
                        "place": GREEN,
                        "other": PURPLE,
                    },
                    title="One tag for each word. Click a word",
                    pick="word",
                ),
                Bars(
                    task.labels,
                    probs[self["word"]],
                    [colour(tag) or GREY for tag in task.labels],
                    limits=(0, 1),
                    title=f"The tags for “{words[self['word']][:40]}”",
                    x_label="probability",
                    height=20 * len(task.labels),
                ),
            ],
        )
