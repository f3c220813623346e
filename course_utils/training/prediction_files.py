"""A model's answers for a whole file, beside the rows that they are for."""

import warnings
from pathlib import Path
from typing import Any

from course_utils.data import Example
from course_utils.data.tables import read_records
from course_utils.data.tables.writing import write_csv, write_workbook
from course_utils.files import replacing
from course_utils.language import say
from course_utils.training.sentence_tasks import Classifier, Regressor

WRITERS = {".csv": write_csv, ".xlsx": write_workbook}


def predict_file(
    task: Classifier | Regressor,
    source: str | Path,
    destination: str | Path,
    encoding: str = "utf-8-sig",
    *,
    text_column: str | int = "text",
    pair_column: str | int | None = None,
    header: bool | None = None,
    quoted: bool | None = None,
    sheet: str | None = None,
    overwrite: bool = False,
) -> int:
    """Copy the table in `source` to a .csv or .xlsx file, with a prediction beside each text.

    A classifier also gives its confidence. A row with a blank text is kept, with no prediction.
    An earlier destination moves to the folder `earlier-versions`, unless you `overwrite` it. The
    other arguments are those of `read_examples`. Returns the number of rows under the header that
    are not blank.
    """
    if not isinstance(task, Classifier | Regressor):
        raise TypeError(
            say("Pass a Classifier or a Regressor, not a {kind}.", kind=type(task).__name__)
        )
    destination = Path(destination).expanduser()
    _check_destination(Path(source).expanduser(), destination)

    # 1. Read, and predict.
    records = read_records(
        source,
        encoding,
        {"text": text_column, "pair": _pair_column_for(task, pair_column)},
        header=header,
        quoted=quoted,
        sheet=sheet,
        pairs_allowed=task.reads_pairs is not False,
    )
    inputs = [Example(record.text, "", record.pair) for record in records.filled]
    names, answers = _answers(task, inputs)
    n_cut = task.truncated(inputs)
    if n_cut:
        message = say(
            "{n_cut:,} of the texts were truncated to their first {limit} tokens.",
            n_cut=n_cut,
            limit=task.max_length,
        )
        warnings.warn(message, stacklevel=2)

    # 2. Write.
    names = [_unused_name(name, records.columns.tidy_names) for name in names]
    added = {record.row.number: answer for record, answer in zip(records.filled, answers)}
    write = WRITERS[destination.suffix.lower()]
    try:
        with replacing(destination, overwrite=overwrite) as draft:
            write(draft, records, names, added)
    except PermissionError as error:
        message = say(
            "{path} cannot be written. If it is open in Excel, close it first.", path=destination
        )
        raise PermissionError(message) from error
    return len(inputs) + len(records.skipped.get("with a blank text", []))


def _check_destination(source: Path, destination: Path) -> None:
    if destination.suffix.lower() not in WRITERS:
        raise ValueError(say("{destination} must end in .csv or .xlsx.", destination=destination))
    if destination.exists() and source.exists() and destination.samefile(source):
        raise ValueError(
            say(
                "The predictions would replace {source}. Choose another destination.", source=source
            )
        )


def _pair_column_for(task: Classifier | Regressor, given: str | int | None) -> str | int | None:
    """A model is given what it learned from. One that does not know leaves it to the file."""
    if task.reads_pairs is True and given == "":
        raise ValueError(
            say("This model was trained on pairs, so it needs both texts. Leave out pair_column.")
        )
    if task.reads_pairs is False and given not in (None, ""):
        raise ValueError(
            say(
                "This model was trained on single texts, so it cannot read a second one. Use a "
                'model of pairs, or pass pair_column="" to read one text.'
            )
        )
    return "pair" if task.reads_pairs and given is None else given


def _answers(task: Classifier | Regressor, inputs: list[Example]) -> tuple[list[str], list[Any]]:
    """The names of the new columns, and their cells for each input."""
    if isinstance(task, Regressor):
        return ["prediction"], [[score] for score in task.predict(inputs)]
    confidences, choices = task.probabilities(inputs).max(dim=-1)  # each (inputs,)
    answers = []
    for confidence, choice in zip(confidences.tolist(), choices.tolist()):
        answers.append([str(task.labels[choice]), confidence])
    return ["prediction", "confidence"], answers


def _unused_name(name: str, names: list[str]) -> str:
    """The file may hold an earlier model's predictions."""
    while name in names:
        name = f"new {name}"
    return name
