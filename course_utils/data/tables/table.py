"""Rows of text cells. Every format is first read into this form."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from course_utils.language import say

HEADER_WITHIN = 20  # rows: a title and notes may stand above the header
MAX_CELLS = 5_000_000

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_WORD = re.compile(r"[\u3040-\u9fff]{2}|(?<!\S)[^\W\d_]")  # Chinese and Japanese have no spaces


class Unreadable(str):
    """A cell that holds no usable value. It is an error only in a column that is used."""

    problem: str

    def __new__(cls, text: str, problem: str) -> Self:
        cell = super().__new__(cls, text)
        cell.problem = problem
        return cell


class Row(NamedTuple):
    number: int  # as an editor shows it: the first is 1
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Table:
    path: Path
    written: list[Row]  # every row and cell as it is in the file
    delimiter: str = ""  # of a text file
    sheet: str = ""  # of a workbook
    names: list[str] | None = None  # of the columns, if they are not in a row, as in JSON
    is_list: bool = False  # its format is one text after another, so it needs no header

    @cached_property
    def rows(self) -> list[Row]:
        """The rows that are not blank, with clean cells."""
        rows = (Row(number, [clean_cell(cell) for cell in cells]) for number, cells in self.written)
        return [row for row in rows if any(row.cells)]


def clean_cell(text: str) -> str:
    """A Hangul syllable or an accented letter can be stored in two ways. NFC chooses one."""
    if isinstance(text, Unreadable):
        return text
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()


def tidy(name: str) -> str:
    """A label or column name, without the differences that come of typing it by hand."""
    tidied = unicodedata.normalize("NFKC", name).lower()
    tidied = re.sub("[\u200b\ufeff]", "", tidied)  # invisible spaces
    tidied = " ".join(tidied.split())
    tidied = tidied.rstrip(".")
    return tidied or name  # a label that is only full stops stays as it is


def is_number(text: str) -> bool:
    """Whether it is a number, with a decimal point or a decimal comma."""
    return _NUMBER.fullmatch(text) is not None


def mostly_different(cells: Sequence[str]) -> bool:
    """Texts and ids are. Classes repeat."""
    return len(set(cells)) > len(cells) / 2


def mostly_sentences(cells: Sequence[str]) -> bool:
    """Whether most cells have three words or more. A few short phrases that repeat do not count."""
    n_words = [len(_WORD.findall(cell[:200])) for cell in cells]
    n_different = len(set(cells))
    shortest = 3 if n_different > len(cells) / 4 else 8  # pairs may share a few long passages
    return len([n for n in n_words if n >= shortest]) > len(cells) / 2


def usual_width(rows: Sequence[Row]) -> int:
    """The number of cells that most rows have. Empty cells at the end do not count."""
    widths: Counter[int] = Counter()
    for row in rows:
        widths[max(i for i, cell in enumerate(row.cells, start=1) if cell)] += 1
    return max(widths, key=lambda width: (widths[width], width), default=0)


def too_many_cells(path: Path) -> ValueError:
    return ValueError(
        say(
            "{path} has more than {max_cells:,} cells, which is the limit. Copy the rows and "
            "columns that you need into a new file: a few thousand rows are plenty.",
            path=path,
            max_cells=MAX_CELLS,
        )
    )
