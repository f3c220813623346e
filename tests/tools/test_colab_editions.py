"""Each chapter's Colab edition stands alone, and says nothing that is true only in JupyterLab."""

import argparse
import base64
import io
import json
import re
from functools import cache
from pathlib import Path

import nbformat
import pytest
from fontTools.ttLib import TTFont
from PIL import Image

from course_utils.language import languages
from course_utils.setup.editions import LABEL, contents_in
from course_utils.syllabus import lesson_numbered, lessons
from tools.colab import edition as editions
from tools.colab.addresses import checked_repository, colab_route
from tools.colab.pictures import FONTS, as_address
from tools.paths import NOTEBOOKS

REPOSITORY = "https://github.com/example/course"
ROUTE = "https://colab.research.google.com/github/example/course/blob/colab/"
EVERY = pytest.mark.parametrize(
    "number, language", [(each.number, code) for each in lessons() for code in languages()]
)
ONLY_IN_JUPYTERLAB = re.compile(
    r"JupyterLab|terminal|toolbar|file browser|its tab\b|(Kernel|Run) →|`transformer-course"
    r"|beside (this|the) (notebook|chapter)"
    r"|터미널|도구 모음|파일 브라우저|탭을 오른쪽|(노트북|이 장) 옆|노트북(과 같은|이 있는) 폴더"
)


@cache
def edition(number, language, repository=REPOSITORY):
    return editions.edition(lesson_numbered(number), language, repository)


def chapter(number, language):
    return json.loads(contents_in(language, NOTEBOOKS, Path(lesson_numbered(number).notebook)))


def sources(notebook, kind):
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == kind]
    return {cell["id"]: "".join(cell["source"]) for cell in cells}


def links(notebook):
    prose = re.sub(r"(?s)```.*?```|`.*?`", "", "\n".join(sources(notebook, "markdown").values()))
    return re.findall(r"\]\(([^()\s]+)\)", prose)


@EVERY
def test_it_is_the_whole_chapter_after_one_set_up_cell(number, language):
    notebook, original = edition(number, language), chapter(number, language)
    nbformat.validate(nbformat.reads(json.dumps(notebook), as_version=4))
    code = sources(notebook, "code")
    first = next(iter(code.values()))
    assert f"--no-deps git+{REPOSITORY}\n" in first and f'start("{number}", "{language}"' in first

    ids = [cell["id"] for cell in original["cells"]]
    kept = [cell for cell in notebook["cells"] if cell["id"] in ids]
    assert [cell["id"] for cell in kept] == ids
    for cell, before in zip(kept, original["cells"]):
        assert len(cell.get("outputs", [])) == len(before.get("outputs", []))
        if before["metadata"].get("course", {}).get("folded"):
            assert cell["metadata"]["cellView"] == "form" and cell["source"][0][:8] == "# @title"


@EVERY
def test_no_link_needs_a_folder(number, language):
    found = links(edition(number, language))
    assert [link for link in found if not link.startswith(("https://", "data:image/png"))] == []
    to_chapters = [link for link in links(chapter(number, language)) if link.endswith(".ipynb")]
    assert to_chapters and {f"{ROUTE}{language}/{link}" for link in to_chapters} <= set(found)
    pictures = [link.partition(",")[2] for link in found if link.startswith("data:")]
    assert pictures or lesson_numbered(number).is_review
    for picture in pictures:
        assert Image.open(io.BytesIO(base64.b64decode(picture))).width > 500


@pytest.mark.parametrize("label", ["query", "쿼리", "↵"])
def test_a_label_is_drawn_with_none_of_the_fonts_that_it_names(label):
    svg = (NOTEBOOKS / "figures" / "positions.svg").read_text("utf-8")
    assert as_address(svg.replace(">fast<", f">{label}<")) != as_address(
        svg.replace(">fast<", "><")
    )


@EVERY
def test_nothing_is_true_only_in_jupyterlab(number, language):
    notebook = edition(number, language)
    for kind in ("markdown", "code"):
        for cell_id, text in sources(notebook, kind).items():
            found = ONLY_IN_JUPYTERLAB.search(text)
            assert not found, f"Reword {found[0]!r} in {cell_id}, or add it to tools/colab/wording"


@EVERY
def test_each_part_of_a_chapter_has_a_cell_that_opens_it(number, language):
    code = "\n".join(sources(edition(number, language), "code").values())
    assert set(lesson_numbered(number).parts) <= set(re.findall(r'open_part\("(\w+)"\)', code))


@pytest.mark.parametrize("language", languages())
def test_every_change_of_wording_still_finds_its_sentence(language):
    prose = [sources(chapter(each.number, language), "markdown") for each in lessons()]
    text = "\n\n".join(cell for cells in prose for cell in cells.values())
    text = editions.LINK_TO_PART.sub(r"`my_transformer/\1.py`", text)
    for old, new in editions.changes_of_wording(language):
        text, count = re.subn(old, new, text)
        assert count, old


@pytest.mark.parametrize("language", languages())
def test_the_fonts_have_every_character_of_the_diagrams(language):
    drawable = {chr(code) for font in FONTS for code in TTFont(font).getBestCmap()}
    for path in NOTEBOOKS.glob("figures/*.svg"):
        svg = contents_in(language, NOTEBOOKS, path.relative_to(NOTEBOOKS)).decode()
        written = "".join(label[3] for label in LABEL.finditer(svg) if label[2] == "text")
        assert set(written) - drawable <= {"\n"}, path.name
        assert "\\" not in written, "A Korean font draws it as the sign of the won."


def test_a_repository_elsewhere_gives_no_link_that_colab_cannot_open():
    notebook = edition("02", "en", "https://git.example.org/class/course.git")
    assert not [link for link in links(notebook) if "ipynb" in link]
    assert "03 Multi-head attention" in sources(notebook, "markdown")["neighbours"]


@pytest.mark.parametrize("ending", ["", "/", ".git"])
def test_an_address_may_be_written_as_github_shows_it(ending):
    assert colab_route(checked_repository(REPOSITORY + ending)) == ROUTE


@pytest.mark.parametrize(
    "address", ["git@github.com:a/b.git", "https://me:secret@github.com/a/b", "https://a/b; ls", ""]
)
def test_an_address_that_a_learner_cannot_use_is_refused(address):
    with pytest.raises(argparse.ArgumentTypeError, match="not a public address"):
        checked_repository(address)
