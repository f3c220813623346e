"""What a chapter takes from the lessons: its heading, the links to its neighbours, and its tables.

Each is written into a cell that the chapter already has, so no cell gets a new id.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from course_utils.language import ENGLISH, languages, say
from course_utils.setup.cells import read_cells, with_cells
from course_utils.setup.editions import MARKER, hash_of, prose_path, read_prose
from course_utils.syllabus import Lesson, lessons
from tools.language import in_language
from tools.paths import NOTEBOOKS
from tools.syllabus import tables
from tools.translation.prose import english_cells, stamped

Cells = dict[str, str]  # the text of each Markdown cell, by its id
LINKS = re.compile(r"\[←.*\)|\[.*→\]\(\S+\)")  # a paragraph of links to the neighbours


def chapter_files(lesson: Lesson) -> Iterator[tuple[Path, str]]:
    """The notebook, and then its prose in each language that has it."""
    notebook = NOTEBOOKS / lesson.notebook
    old_english = english_cells(notebook)
    with in_language(ENGLISH):
        english = _filled(lesson, old_english, notebook)
    cells = read_cells(notebook.read_bytes())
    for cell in cells:
        if cell["id"] in english:
            cell["source"] = english[cell["id"]].splitlines(keepends=True)
    yield notebook, with_cells(notebook.read_bytes(), cells).decode()

    for language in languages()[1:]:
        path = prose_path(NOTEBOOKS, language, notebook)
        if not path.exists():
            continue
        prose = read_prose(path)[1]
        with in_language(language):
            translated = _filled(lesson, {name: each.text for name, each in prose.items()}, path)
        text = _with_prose(path.read_text("utf-8"), translated)
        # Both languages have had the same change. A cell that was stale before it stays stale.
        up_to_date = {
            cell_id: english[cell_id]
            for cell_id in english.keys() & prose.keys()
            if prose[cell_id].english_hash == hash_of(old_english[cell_id])
        }
        yield path, stamped(text, up_to_date)


def _filled(lesson: Lesson, cells: Cells, path: Path) -> Cells:
    for cell_id in ("title", "neighbours"):
        if cell_id not in cells:
            raise ValueError(f"{path} needs a Markdown cell with the id `{cell_id}`.")
    place = lessons().index(lesson)
    links = [f"[← {_name(each)}]({each.notebook})" for each in lessons()[:place][-1:]]
    links += [f"[{_name(each)} →]({each.notebook})" for each in lessons()[place + 1 :][:1]]

    # The first cell starts with the heading, a line about time and downloads, and the links.
    paragraphs = [each for each in cells["title"].split("\n\n") if not LINKS.fullmatch(each)]
    if not re.fullmatch("# .*", paragraphs[0]):
        raise ValueError(f"{path}: the cell `title` must start with a heading and an empty line.")
    paragraphs[0] = f"# {lesson.number} · {tables.title_of(lesson)}"
    if place > 0:
        paragraphs.insert(2, " · ".join(links))
    if lesson == lessons()[-1]:
        label = say("Back to the start")
        links.append(f"[{label}]({lessons()[0].notebook})")
    cells = cells | {"title": "\n\n".join(paragraphs), "neighbours": "---\n\n" + " · ".join(links)}

    its_tables = [tables.terms(lesson)] if lesson.terms else []
    if place == 0:
        its_tables += [tables.routes(), tables.downloads()]
    for table in its_tables:
        tables.require(table, "\n".join(cells.values()), path)
        cells = {cell_id: tables.replaced(table, text) for cell_id, text in cells.items()}
    return cells


def _name(lesson: Lesson) -> str:
    return f"{lesson.number} {tables.title_of(lesson)}"


def _with_prose(text: str, cells: Cells) -> str:
    """A file of translated prose, with these texts under its markers."""
    markers = list(MARKER.finditer(text))
    note = text[: markers[0].start()]
    return note + "\n".join(f"{marker[0]}\n{cells[marker[1]]}\n" for marker in markers)
