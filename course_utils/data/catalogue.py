"""The real datasets by name, and the practice set that stands in for each."""

from collections.abc import Callable
from typing import NamedTuple

from course_utils.data import corpora, glue, tagged_text
from course_utils.data.downloads import SOURCES, DataUnavailable
from course_utils.data.examples import Dataset
from course_utils.data.grammar import korean_english
from course_utils.data.practice import practice_set
from course_utils.data.splits import Split
from course_utils.language import say


class _Entry(NamedTuple):
    read: Callable[[], Split]
    practice_kind: str


_DATASETS = {
    "cola": _Entry(glue.cola, "reviews"),
    "sst2": _Entry(glue.sst2, "reviews"),
    "mrpc": _Entry(glue.mrpc, "likeness"),
    "stsb": _Entry(glue.stsb, "similarity"),
    "qqp": _Entry(glue.qqp, "likeness"),
    "mnli": _Entry(glue.mnli, "inference"),
    "qnli": _Entry(glue.qnli, "inference"),
    "rte": _Entry(glue.rte, "inference"),
    "wnli": _Entry(glue.wnli, "inference"),
    "uner_ewt": _Entry(tagged_text.universal_ner, "names"),
    "squad": _Entry(corpora.squad, "questions"),
    "wikitext2": _Entry(corpora.wikitext2, "stories"),
    "multi30k": _Entry(corpora.multi30k, "grammar"),
    "tatoeba_kor": _Entry(corpora.tatoeba, "grammar"),
    "3i4k": _Entry(corpora.intents, "intents"),
    "shakespeare": _Entry(corpora.shakespeare, "speeches"),
}


def load_dataset(name: str) -> Dataset:
    """A real dataset, downloaded on first use. Raises `DataUnavailable` if it cannot be had."""
    if name not in _DATASETS:
        raise ValueError(
            say(
                "There is no dataset {name!r}. Choose from {datasets}.",
                name=name,
                datasets=", ".join(_DATASETS),
            )
        )
    train, held_out = _DATASETS[name].read()
    source = SOURCES[name]
    credit = say(
        "Credit: {credit}.\nLicence: {licence}.", credit=source["credit"], licence=source["licence"]
    )
    return Dataset(source["title"], train, held_out, credit=credit, generated=False)


def load_or_practise(name: str, practice: Dataset | None = None) -> Dataset:
    """The real dataset, or else one line on why not, and a practice set under its own name.

    `practice` takes the place of the dataset's usual practice set.
    """
    try:
        return load_dataset(name)
    except DataUnavailable as error:
        if practice is None:
            kind = _DATASETS[name].practice_kind
            practice = korean_english() if kind == "grammar" else practice_set(kind)
        print(
            say(
                "Using “{practice}” in place of {real}: {error}",
                practice=practice.name,
                real=SOURCES[name]["title"],
                error=error,
            )
        )
        return practice
