"""What one example looks like for each kind of task, and a dataset of them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from course_utils.language import say


class Example(NamedTuple):
    """A text, or a pair of texts, with a class name or a number."""

    text: str
    label: str | float
    pair: str | None = None


class TaggedSentence(NamedTuple):
    words: list[str]
    tags: list[str]  # BIO: B-PER begins a name, I-PER continues it, O is outside any


class Question(NamedTuple):
    question: str
    passage: str
    answers: list[str]  # any of them counts as right
    start: int  # the character of the passage at which the first answer starts


class SentencePair(NamedTuple):
    source: str
    target: str
    alignment: tuple[int, ...] = ()  # for each target word, the source word that it comes from


Document = list[str]  # its sentences, in order


@dataclass(frozen=True)
class Dataset:
    """Examples to learn from, and held-out ones to be scored on."""

    name: str
    train: list[Any] = field(repr=False)
    held_out: list[Any] = field(repr=False)
    credit: str = say("Made up by the course's grammar. Its scores say nothing about real text.")
    generated: bool = True

    def __repr__(self) -> str:
        sizes = say(
            "{name}: {train:,} to train on, {held_out:,} held out.",
            name=self.name,
            train=len(self.train),
            held_out=len(self.held_out),
        )
        return f"{sizes}\n{self.credit}"

    @property
    def labels(self) -> list[str]:
        """The class names, or the tags, in the training examples."""
        if isinstance(self.train[0], TaggedSentence):
            return sorted({tag for sentence in self.train for tag in sentence.tags})
        return sorted({example.label for example in self.train})
