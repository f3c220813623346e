"""A learner's own texts, with labels or without, from CSV, TSV, JSON Lines or .xlsx."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from course_utils.data.examples import Example
from course_utils.data.own_labels import merged_spellings, read_labels
from course_utils.data.tables import Records, read_records
from course_utils.language import say


@dataclass
class Reading:
    """How a file was read, for the summary."""

    filename: str
    columns: dict[str, str] = field(default_factory=dict)  # by role
    unused_columns: list[str] = field(default_factory=list)
    skipped: dict[str, list[int]] = field(default_factory=dict)  # row numbers, by reason
    spellings: dict[str, list[str]] = field(default_factory=dict)  # of classes that had several


class ExamplesOfFile(list[Any]):
    """A list of examples that remembers how its file was read."""

    def __init__(self, examples: Iterable[Any] = (), reading: Reading | None = None) -> None:
        super().__init__(examples)
        self.reading = reading


def read_examples(
    path: str | Path,
    encoding: str = "utf-8-sig",
    *,
    text_column: str | int = "text",
    label_column: str | int = "label",
    pair_column: str | int | None = None,
    header: bool | None = None,
    scores: bool | None = None,
    quoted: bool | None = None,
    sheet: str | None = None,
) -> list[Example]:
    """The labelled rows of a CSV, TSV, JSON Lines or .xlsx file of up to 20 MB.

    A column is chosen by its name, or by its place, counting from 0. A dotted name, such as
    "labels.label", reaches into nested JSON. A column named "pair" is the second text, unless
    `pair_column` names another, or is "". A label comes back as a class name, in its commonest
    spelling, or as a float if the labels are scores. Rows with a blank text are skipped, with a
    warning.

    The last four arguments are for a file that can be read in two ways, and an error then asks for
    one: whether there is a `header`, whether the labels are `scores`, whether cells are `quoted`
    as a spreadsheet quotes them, and which `sheet` to read.
    """
    if label_column in (None, ""):
        raise ValueError(say("label_column must name a column. For no labels, use read_texts."))
    wanted = {"text": text_column, "label": label_column, "pair": pair_column}
    source = read_records(path, encoding, wanted, header=header, quoted=quoted, sheet=sheet)
    path, records = source.table.path, source.filled
    unlabelled = [record.row.number for record in records if not record.label]
    if len(unlabelled) == len(records):
        raise ValueError(
            say("Every label in {path} is empty. For no labels, use read_texts.", path=path)
        )
    if unlabelled:
        raise ValueError(
            say(
                "{path}, row {unlabelled}: the label is empty, or is in a merged cell. Fill it, "
                "or delete the row. Rows with no label: {n_unlabelled:,}.",
                path=path,
                unlabelled=unlabelled[0],
                n_unlabelled=len(unlabelled),
            )
        )

    labels = read_labels(source, scores)
    reading = _reading_of(source)
    reading.spellings = merged_spellings(source, labels)
    examples = [Example(record.text, label, record.pair) for record, label in zip(records, labels)]
    return ExamplesOfFile(examples, reading)


def read_texts(
    path: str | Path,
    encoding: str = "utf-8-sig",
    *,
    text_column: str | int = "text",
    header: bool | None = None,
    quoted: bool | None = None,
    sheet: str | None = None,
) -> list[str]:
    """The texts of a file that needs no labels, in order. It may be a .txt, with one on each line.

    The arguments are those of `read_examples`.
    """
    wanted = {"text": text_column, "pair": ""}
    source = read_records(path, encoding, wanted, header=header, quoted=quoted, sheet=sheet)
    return [record.text for record in source.filled]


def _reading_of(source: Records) -> Reading:
    columns = source.columns
    names = [repr(name) if name else f"column {place}" for place, name in enumerate(columns.names)]
    used = columns.place_of.values()
    return Reading(
        source.table.path.name,
        columns={role: names[place] for role, place in columns.place_of.items()},
        unused_columns=[name for place, name in enumerate(names) if place not in used],
        skipped=source.skipped,
    )
