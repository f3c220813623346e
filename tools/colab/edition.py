"""Turns a chapter into its Colab edition. The code that teaches stays as it is."""

import json
import re
import shutil
from functools import cache
from pathlib import Path
from typing import Any

from course_utils.language import languages, say
from course_utils.setup.editions import contents_in
from course_utils.syllabus import Lesson, lessons, read_toml
from tools.colab.addresses import colab_route
from tools.colab.pictures import as_address
from tools.language import in_language
from tools.paths import NOTEBOOKS

Cell = dict[str, Any]

DIAGRAM = re.compile(r"\]\((figures/[\w-]+\.svg)\)")
LINK_TO_CHAPTER = re.compile(r"\[([^][]*)\]\((\w+\.ipynb)\)")
LINK_TO_PART = re.compile(r"\[[^][]*\]\(my_transformer/(\w+)\.py\)")
# Colab shows a cell that starts with a title as a form: its box, and a link to its code.
SET_UP = """\
# @title {title}
keep_my_work_on_drive = True  # @param {{type:"boolean"}}

import importlib.util

if importlib.util.find_spec("course_utils") is None:
    %pip install --quiet --no-deps git+{repository}
    importlib.invalidate_caches()

from course_utils.setup import colab as course_in_colab

other_chapters = {route!r}
course_in_colab.start("{number}", "{language}", keep_my_work_on_drive, other_chapters)"""


def write_editions(folder: Path, repository: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for language in languages():
        (folder / language).mkdir(parents=True)
        for lesson in lessons():
            text = json.dumps(edition(lesson, language, repository), indent=1, ensure_ascii=False)
            (folder / language / lesson.notebook).write_text(text + "\n", "utf-8")


def edition(lesson: Lesson, language: str, repository: str) -> dict[str, Any]:
    notebook = json.loads(contents_in(language, NOTEBOOKS, Path(lesson.notebook)))
    route = colab_route(repository)
    route = route and f"{route}{language}/"
    with in_language(language):
        cells = _opening_cells(lesson, language, repository, route)
        for cell in notebook["cells"]:
            if cell["cell_type"] == "markdown":
                cells += _prose_cells(cell, language, route)
            else:
                cells.append(_code_cell(cell, language))
    for cell in cells:
        cell["metadata"]["id"] = cell["id"]  # Colab reads it there
        cell["source"] = "".join(cell["source"]).splitlines(keepends=True)
    notebook["metadata"]["colab"] = {"provenance": [], "toc_visible": True}
    return notebook | {"cells": cells}


@cache
def changes_of_wording(language: str) -> list[tuple[str, str]]:
    """Patterns for the sentences that are not true in Colab, and what stands there."""
    changes = read_toml(Path(__file__).with_name(f"wording.{language}.toml"))["change"]
    return [(change["old"], change["new"]) for change in changes]


def reworded(text: str, language: str) -> str:
    for old, new in changes_of_wording(language):
        text = re.sub(old, new, text)
    return text


def _opening_cells(lesson: Lesson, language: str, repository: str, route: str | None) -> list[Cell]:
    advice = say(
        "**Run the next cell first**, and again whenever the runtime has ended or restarted. It "
        "installs the course, and downloads what this chapter needs.\n\n"
        "- It asks for your Google Drive, and keeps your **working folder** there, as "
        "`my-transformer-course`. That holds your package, `my_transformer`, and the models that "
        "you save. Google asks you for the whole Drive, but the course uses no other folder.\n"
        "- Without Drive, everything runs too. But Colab then deletes your working folder when "
        "the runtime ends, and the next chapter does not see your code.\n"
        "- What you type into this notebook is not in that folder. To keep it, choose "
        "*File → Save a copy in Drive*."
    )
    title = say("Set up")
    code = SET_UP.format(
        title=title, repository=repository, number=lesson.number, language=language, route=route
    )
    cells = [_new_prose("colab-advice", advice), _new_form("colab-set-up", code)]
    if route is None:
        return cells
    # For GitHub's preview. Colab gives its own such link this id.
    link = say("**[Open this chapter in Colab]({address})**", address=route + lesson.notebook)
    return [_new_prose("view-in-github", link), *cells]


def _prose_cells(cell: Cell, language: str, route: str | None) -> list[Cell]:
    """No link can open a file in Colab's editor, so a cell follows for each part that is named."""
    text = "".join(cell["source"])
    parts = dict.fromkeys(LINK_TO_PART.findall(text))
    text = LINK_TO_PART.sub(r"`my_transformer/\1.py`", text)
    text = reworded(text, language)
    text = LINK_TO_CHAPTER.sub(rf"[\1]({route}\2)" if route else r"\1", text)
    text = DIAGRAM.sub(lambda found: f"]({_picture(found[1], language)})", text)

    cells = [cell | {"source": text}]
    for part in parts:
        file = f"my_transformer/{part}.py"
        title = say("Open {file} in the editor", file=file)
        code = f'# @title {title}\ncourse_in_colab.open_part("{part}")'
        cells.append(_new_form(f"{cell['id']}-open-{part}", code))
    return cells


def _code_cell(cell: Cell, language: str) -> Cell:
    code = reworded("".join(cell["source"]), language)
    for output in cell["outputs"]:
        if "text" in output:
            output["text"] = reworded("".join(output["text"]), language)
    if cell["metadata"].get("course", {}).get("folded"):
        title = say("Run this cell. Its code is hidden, because it would give an answer away")
        code = f"# @title {title}\n{code}"
        cell["metadata"]["cellView"] = "form"
    return cell | {"source": code}


@cache
def _picture(name: str, language: str) -> str:
    return as_address(contents_in(language, NOTEBOOKS, Path(name)).decode())


def _new_prose(cell_id: str, text: str) -> Cell:
    return {"cell_type": "markdown", "id": cell_id, "metadata": {}, "source": text}


def _new_form(cell_id: str, code: str) -> Cell:
    return {
        "cell_type": "code",
        "execution_count": None,
        "id": cell_id,
        "metadata": {"cellView": "form"},
        "outputs": [],
        "source": code,
    }
