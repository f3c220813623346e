"""The course's files in another language, made from the English ones and their translations.

Only words change. The drawing in a diagram is the same in every edition, and so is all code but its
string literals and a starter's docstrings. Stored outputs come from running the edition.
"""

import hashlib
import json
import re
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from course_utils.files.cell_text import with_literals
from course_utils.files.starter_text import Translate, translated_starter, with_explanations
from course_utils.language import ENGLISH, translations

TRANSLATED = (".ipynb", ".svg", ".py")
# <!-- cell: ID HASH | 2 million = 200만; … -->. The hash is of the English that was translated.
MARKER = re.compile(r"^<!-- cell: (\S+)(?: ([0-9a-f]{8}))?(?: \| (.*?))? -->$", re.MULTILINE)
LABEL = re.compile(r"(<(text|title|desc)\b[^>]*>)(.*?)(</\2>)", re.DOTALL)  # in a diagram
SHOW_A_SOLUTION = "<summary>Show a solution</summary>"


class Prose(NamedTuple):
    """The translation of one Markdown cell."""

    text: str
    english_hash: str | None
    same_numbers: str | None  # numbers that the language writes in another way


def hash_of(english: str) -> str:
    return hashlib.sha256(english.encode()).hexdigest()[:8]


def prose_path(source: Path, language: str, chapter: Path) -> Path:
    return source / language / f"{chapter.stem}.md"


def outputs_path(source: Path, language: str, chapter: Path) -> Path:
    return source / language / "outputs" / f"{chapter.stem}.json"


def diagram_path(source: Path, language: str, diagram: Path) -> Path:
    """A diagram that a program draws has a file here. The others take their labels from gettext."""
    return source / language / diagram.name


def read_prose(path: Path) -> tuple[str, dict[str, Prose]]:
    """The translator's note, which is whatever comes before the first cell, and the cells."""
    note, *parts = MARKER.split(path.read_text("utf-8"))
    cells = {}
    for start in range(0, len(parts), 4):
        cell_id, english_hash, same_numbers, text = parts[start : start + 4]
        if cell_id in cells:
            raise ValueError(f"{path} translates the cell {cell_id} twice.")
        cells[cell_id] = Prose(text.strip("\n"), english_hash, same_numbers)
    return note.strip(), cells


def contents_in(language: str, source: Path, relative: Path) -> bytes:
    """The file `source / relative`, as a learner gets it in this language."""
    path = source / relative
    if language == ENGLISH or path.suffix not in TRANSLATED:
        return path.read_bytes()
    english = path.read_text("utf-8")
    if path.suffix == ".ipynb":
        notebook = json.loads(english)
        _translate_prose(notebook["cells"], language, prose_path(source, language, relative))
        _translate_code(notebook["cells"], language, outputs_path(source, language, relative))
        return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()
    if path.suffix == ".svg":
        if (drawn := diagram_path(source, language, relative)).exists():
            return drawn.read_bytes()
        catalogue = translations(language, "figures")
        return with_labels(english, lambda label: catalogue.pgettext(path.stem, label)).encode()
    return translated_starter(english, language).encode()


def is_generated(cell: dict[str, Any]) -> bool:
    """Such a Markdown cell is a copy of code, and has no prose of its own."""
    kinds = cell["metadata"].get("course", {})
    return any(kind in kinds for kind in ("solution", "part_solution", "part_starter"))


def has_own_code(cell: dict[str, Any]) -> bool:
    """A mirror is a copy of the package's code, and an exercise is the learner's to write."""
    kinds = cell["metadata"].get("course", {})
    return cell["cell_type"] == "code" and "mirror" not in kinds and "exercise" not in kinds


def context_of(chapter: Path, cell: dict[str, Any]) -> str:
    """The same literal can be a chart's label in one cell, and a model's input in another."""
    return f"{chapter.stem}, {cell['id']}"


def _translate_code(cells: list[dict[str, Any]], language: str, path: Path) -> None:
    outputs = json.loads(path.read_bytes())["outputs"] if path.exists() else {}
    catalogue = translations(language, "cells")
    for cell in cells:
        if has_own_code(cell):
            translate = partial(catalogue.pgettext, context_of(path, cell))
            code = with_literals("".join(cell["source"]), translate)
            cell["source"] = code.splitlines(keepends=True)
        if cell["id"] in outputs:
            cell["outputs"] = outputs[cell["id"]]


def _translate_prose(cells: list[dict[str, Any]], language: str, path: Path) -> None:
    """A cell that has no translation stays English. The tests allow none in a release."""
    note, translated = read_prose(path) if path.exists() else ("", {})
    translate = translations(language, "starters").gettext
    for cell in cells:
        if cell["cell_type"] != "markdown":
            continue
        text = "".join(cell["source"])
        if is_generated(cell):
            text = generated_cell(text, translate)
        elif cell["id"] in translated:
            text = translated[cell["id"]].text
        if note:  # it goes at the end of the first cell
            text, note = f"{text}\n\n{note}", ""
        cell["source"] = text.splitlines(keepends=True)


def generated_cell(text: str, translate: Translate) -> str:
    """A solution's code stays as it is. A starter's docstrings are translated."""
    if SHOW_A_SOLUTION in text:
        return text.replace(SHOW_A_SOLUTION, translate(SHOW_A_SOLUTION))
    return with_explanations(text, translate)


def with_labels(svg: str, translate: Translate) -> str:
    """A label is XML, so that it can hold a <tspan>. One with no word in it is left alone."""

    def replace(match: re.Match[str]) -> str:
        opening, _, label, closing = match.groups()
        has_a_word = re.search("[A-Za-z]{2}", re.sub(r"<[^>]*>|&\w+;", "", label))
        return opening + (translate(label) if has_a_word else label) + closing

    return LABEL.sub(replace, svg)
