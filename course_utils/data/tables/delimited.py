"""CSV and TSV files.

A spreadsheet puts quotes around a cell that holds a delimiter, a quote or a line break. Many other
programs write each text as it is, and then a quote at its start is only a character. To read the
second kind as the first would join rows together, so this file tells the two apart.
"""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from course_utils.data.tables.table import HEADER_WITHIN, Row, Table, is_number, tidy
from course_utils.data.text_files import read_text
from course_utils.language import say

DELIMITERS = "\t;|,"  # from the least likely to be inside a text, to the most
TAB = "\t"


class _Record(NamedTuple):
    first: int  # the index of its first line
    n_lines: int
    cells: list[str]
    as_written: bool  # its quotes could not be a spreadsheet's


def read_delimited(
    path: Path, encoding: str, wanted: Mapping[str, str | int], quoted: bool | None
) -> Table:
    """`wanted` has the columns to look for, by role. `quoted` is None to decide from the file."""
    lines = read_text(path, encoding).removesuffix("\n").split("\n")
    sample = [line[:10_000] for line in lines[:200] if line.strip()]
    one_text = list(wanted) == ["text"] and wanted["text"] in ("text", 0)
    if path.suffix.lower() == ".txt" and one_text and not quoted and not _has_columns(sample):
        rows = [Row(number, [line]) for number, line in enumerate(lines, start=1)]
        return Table(path, rows, is_list=True)

    delimiter = _find_delimiter(sample, wanted)
    if quoted is False:
        records = [_Record(i, 1, line.split(delimiter), True) for i, line in enumerate(lines)]
    else:
        records = list(_records(path, lines, delimiter, always_quoted=bool(quoted)))
    if quoted is None:
        _refuse_joined_rows(path, lines, records, delimiter)
        if delimiter == TAB and any(record.as_written for record in records):
            records = [_with_plain_quotes(record, lines) for record in records]
    return Table(path, [Row(record.first + 1, record.cells) for record in records], delimiter)


def _has_columns(sample: list[str]) -> bool:
    """Whether a .txt file is a table: its lines have tabs, or it has a header such as id,text."""
    unindented = [line.lstrip() for line in sample]
    for delimiter in DELIMITERS:
        names = [cell.lower().strip('"') for line in sample[:1] for cell in line.split(delimiter)]
        has_header = len(names) > 1 and "text" in names
        if (has_header or delimiter == TAB) and _divides(unindented, delimiter):
            return True
    return False


def _divides(sample: list[str], delimiter: str) -> bool:
    """Whether it divides most rows. A title can stand above them."""
    rows = list(csv.reader((line[:500] for line in sample), delimiter=delimiter))
    divided = [cells for cells in rows if len(cells) > 1]
    return len(divided) > 0.7 * len(rows)


def _find_delimiter(sample: list[str], wanted: Mapping[str, str | int]) -> str:
    """That of the line with the most wanted names, or else one that divides most lines."""
    lines_for = dict.fromkeys(DELIMITERS, sample)
    for delimiter in DELIMITERS:
        if len(wanted) == 1 and delimiter not in "".join(sample[:1]):
            # Under a first line of one cell, a comma before a space is part of a sentence.
            lines_for[delimiter] = [line.replace(f"{delimiter} ", " ") for line in sample]

    names = {tidy(column) for column in wanted.values() if isinstance(column, str)}
    best, most_found = None, 0
    for place in range(min(len(sample), HEADER_WITHIN)):
        for delimiter, lines in lines_for.items():
            [cells] = csv.reader([lines[place]], delimiter=delimiter, skipinitialspace=True)
            n_found = len(names & {tidy(cell) for cell in cells})
            if n_found > most_found:
                best, most_found = delimiter, n_found
    dividing = (delimiter for delimiter, lines in lines_for.items() if _divides(lines, delimiter))
    return best or next(dividing, TAB)  # a single column counts as tab-separated


def _records(
    path: Path, lines: list[str], delimiter: str, always_quoted: bool
) -> Iterator[_Record]:
    """Each row, read as a spreadsheet's if it can be one, and otherwise as it is written."""
    usual_tabs = mode([line.count(TAB) for line in lines[:200] if line.strip()] or [0])
    first = 0
    searched = 0  # no cell of several lines starts before this line, so none is looked for again
    while first < len(lines):
        record = _Record(first, 1, lines[first].split(delimiter), '"' in lines[first])
        if record.as_written:
            end = first + 1 if first < searched else len(lines)
            following = (lines[i] + "\n" for i in range(first, end))
            reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                cells = next(reader)
            except csv.Error as error:
                if always_quoted or not _may_be_as_written(record.cells, delimiter):
                    raise _quoting_error(path, first + 1, error) from error
            else:
                own_lines = lines[first : first + reader.line_num]
                if always_quoted or delimiter != TAB or not _joins(own_lines, cells, usual_tabs):
                    cells = _with_spaces(cells, own_lines, delimiter)
                    record = _Record(first, len(own_lines), cells, False)
            searched = max(searched, first + reader.line_num - 1)
        yield record
        first += record.n_lines


def _with_spaces(cells: list[str], lines: list[str], delimiter: str) -> list[str]:
    """The cells with the spaces at their start, unless a space stands before an opening quote."""
    spaced = next(csv.reader((line + "\n" for line in lines), delimiter=delimiter))
    is_same = [cell.strip() for cell in spaced] == [cell.strip() for cell in cells]
    return spaced if is_same else cells


def _may_be_as_written(cells: list[str], delimiter: str) -> bool:
    """A comma can be inside a quotation, so there each cell must close the quotes that it opens."""
    if delimiter == TAB:
        return True
    return all(cell.count('"') % 2 == 0 and '\\"' not in cell for cell in cells)


def _joins(lines: list[str], cells: list[str], usual_tabs: int) -> bool:
    """Whether quotes have joined the cells or the lines of what are whole rows of a TSV."""
    n_tabs = {line.count(TAB) for line in lines if line.strip()}
    if len(lines) == 1:
        return n_tabs == {usual_tabs} and len(cells) <= usual_tabs
    return len(n_tabs) == 1 and n_tabs != {0}  # the lines of one quoted cell differ in their tabs


def _with_plain_quotes(record: _Record, lines: list[str]) -> _Record:
    """In a file that no spreadsheet wrote, "yes" keeps its quotes. Doubled quotes still count."""
    line = lines[record.first]
    written = line.split(TAB)
    if record.n_lines > 1 or '""' in line or len(written) != len(record.cells):
        return record
    return record._replace(cells=written)


def _refuse_joined_rows(
    path: Path, lines: list[str], records: list[_Record], delimiter: str
) -> None:
    """Refuse a quoted cell whose lines have labels of their own, and so look like rows."""
    long_records = [record for record in records if record.n_lines > 1]
    if not long_records:
        return
    values_in: defaultdict[int, set[str]] = defaultdict(set)
    for record in records:
        for column, cell in enumerate(record.cells):
            values_in[column].add(_kind_of(cell))

    for record in long_records:
        own_lines = lines[record.first : record.first + record.n_lines]
        split_lines = [line.split(delimiter) for line in own_lines]
        if _have_labels(split_lines, len(record.cells), values_in):
            raise ValueError(
                say(
                    "{path}, rows {first} to {last}: quotes join these lines into one cell, "
                    "but they look like separate rows. Pass quoted=False if the quotes are part "
                    "of the texts, or quoted=True if it is one cell.",
                    path=path,
                    first=record.first + 1,
                    last=record.first + record.n_lines,
                )
            )


def _have_labels(lines: list[list[str]], width: int, values_in: dict[int, set[str]]) -> bool:
    """Whether, in one column, two of the lines have a value that also occurs elsewhere in it."""
    whole_lines = [cells for cells in lines if len(cells) >= width > 1]
    for column in range(width):
        # A text may hold delimiters, so count the columns from both ends.
        for place in (column, column - width):
            counts = Counter(_kind_of(cells[place]) for cells in whole_lines)
            del counts[""]
            known = [n for value, n in counts.items() if n > 1 or value in values_in[column]]
            if sum(known) > 1:
                return True
    return False


def _kind_of(cell: str) -> str:
    """Any number is like any other number. Any other cell is like only itself."""
    return "0" if is_number(cell) else cell.strip().lower()


def _quoting_error(path: Path, row: int, error: csv.Error) -> ValueError:
    return ValueError(
        say(
            "{path}, row {row}: {error}. If quotes are ordinary characters in this file, pass "
            "quoted=False. Otherwise, a text that starts with a quote must be wrapped in quotes, "
            'with each of its own written twice: """Good"", she said".',
            path=path,
            row=row,
            error=error,
        )
    )
