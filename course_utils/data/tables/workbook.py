"""Excel's .xlsx files, through openpyxl."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from course_utils.data.tables.table import MAX_CELLS, Row, Table, Unreadable, too_many_cells
from course_utils.language import say

MAX_UNPACKED_BYTES = 100_000_000
FORMULA, TEXT_RESULT = "f", "str"  # openpyxl's names for kinds of cell
NO_RESULT = say("It is a formula with no saved result. Open the file in Excel, and save it.")
EMPTY_RESULT = Unreadable("", "")  # of a formula that gives "", which is a result


def read_workbook(path: Path, sheet: str | None) -> Table:
    """The values of one sheet. A formula counts as the result that was saved with it."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of styles, which we do not read
            _check_unpacked_size(path)
            sheet, rows = _read_rows(path, sheet, results=False)
            if any(_is_formula(cell) for row in rows for cell in row.cells):
                _, result_rows = _read_rows(path, sheet, results=True)
                rows = _with_results(rows, result_rows)
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:  # the last is broken XML
        raise ValueError(
            say(
                "{path} is damaged, has a password, or is not an .xlsx workbook ({error}). Open "
                "it in Excel, and save it again as .xlsx with no password.",
                path=path,
                error=error,
            )
        ) from error
    return Table(path, rows, sheet=sheet)


def _check_unpacked_size(path: Path) -> None:
    """A workbook is a zip file. Python unpacks no more than the sizes that it lists."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(
            say(
                "{path} unpacks to {size:,.0f} MB, and the limit is {max_unpacked_bytes} MB. Copy "
                "a sample of its rows into a new workbook.",
                path=path,
                size=size / 1000000.0,
                max_unpacked_bytes=MAX_UNPACKED_BYTES // 10**6,
            )
        )


def _read_rows(path: Path, name: str | None, results: bool) -> tuple[str, list[Row]]:
    import openpyxl  # here, because it is slow to import

    with closing(openpyxl.load_workbook(path, read_only=True, data_only=results)) as workbook:
        sheet = _choose_sheet(path, workbook, name)
        return sheet.title, list(_rows_of(path, sheet))


def _choose_sheet(path: Path, workbook: Any, name: str | None) -> Any:
    filled = {}
    for sheet in workbook.worksheets:
        if any(any(row.cells) for row in _rows_of(path, sheet)):
            filled[sheet.title] = sheet
    if not filled:
        raise ValueError(say("{path} is empty.", path=path))
    if name is None and len(filled) == 1:
        [name] = filled
    if name not in filled:
        raise ValueError(
            say(
                "The sheets of {path} that have data are {sheets}. Pass the name of the one to "
                "read as sheet=.",
                path=path,
                sheets=list(filled),
            )
        )
    return filled[name]


def _rows_of(path: Path, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would hide rows
    n_cells = 0
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        n_cells += max(1, len(cells))
        if n_cells > MAX_CELLS:
            raise too_many_cells(path)
        yield Row(number, [_text_of(cell) for cell in cells])


def _text_of(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if cell.data_type == FORMULA:
        return Unreadable(str(value), NO_RESULT)
    if value is None:
        return EMPTY_RESULT if cell.data_type == TEXT_RESULT else ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # an id that is shown as 007
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits that Excel itself keeps
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return unescape(str(value))


def _is_formula(cell: str) -> bool:
    return isinstance(cell, Unreadable) and cell.problem == NO_RESULT


def _with_results(rows: list[Row], result_rows: list[Row]) -> list[Row]:
    results_in = {row.number: row for row in result_rows}
    for row in rows:
        for column, cell in enumerate(row.cells):
            if _is_formula(cell) and row.number in results_in:
                result = results_in[row.number].cell(column)
                if result is EMPTY_RESULT:
                    row.cells[column] = ""
                elif result:
                    row.cells[column] = result
    return rows
