"""Each lesson.toml, and all that is made from it."""

import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest

from course_utils import syllabus
from course_utils.language import languages
from course_utils.models import catalogue
from course_utils.setup.editions import contents_in
from course_utils.syllabus import lesson_numbered, lessons
from tests.bare_page import bare_page
from tests.widgets.test_browser_korean import LAYOUT
from tools.paths import NOTEBOOKS, ROOT
from tools.syllabus.files import MAP, drifted_files
from tools.translation import prose

EVERY = pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.number)


def code_of(lesson):
    cells = nbformat.read(NOTEBOOKS / lesson.notebook, 4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "code")


def test_nothing_has_drifted_from_the_lessons():
    assert list(drifted_files()) == [], "run: python -m tools.syllabus"


def test_every_notebook_has_a_lesson():
    notebooks = sorted(path.name for path in NOTEBOOKS.glob("*.ipynb"))
    assert [lesson.notebook for lesson in lessons()] == notebooks


def test_the_checkpoints_of_the_lessons_are_in_the_catalogue():
    assert catalogue.BERT_BASE in catalogue.REQUIRED
    assert set(catalogue.REQUIRED) <= set(catalogue.CHECKPOINTS)


@EVERY
def test_a_lesson_lists_what_its_code_downloads(lesson):
    """The thorough suite also runs each chapter with no other checkpoint."""
    code = code_of(lesson)
    constants = {getattr(catalogue, word, None) for word in re.findall(r"\b[A-Z][A-Z\d_]+\b", code)}
    assert constants & catalogue.CHECKPOINTS.keys() <= set(lesson.checkpoints)
    datasets = re.findall(r'(?:load_or_practise|load_dataset)\("(\w+)"', code)
    assert set(datasets) == set(lesson.datasets)


@EVERY
def test_a_lesson_needs_the_chapters_whose_parts_it_loads(lesson):
    def parts_up_to(lesson):
        return set(lesson.parts).union(*(parts_up_to(lesson_numbered(n)) for n in lesson.needs))

    if lesson != lessons()[0]:  # it only shows how a part is loaded
        assert set(re.findall(r'load_part\("(\w+)"', code_of(lesson))) <= parts_up_to(lesson)


@EVERY
def test_a_chapter_gives_the_minutes_of_its_lesson(lesson):
    line = prose.english_cells(NOTEBOOKS / lesson.notebook)["title"].split("\n\n")[1]
    to_build = re.search(r"about (\d+) (hours? )?(to build|for the exercises)", line)
    minutes = int(to_build[1]) * (60 if to_build[2] else 1) if to_build else 0
    assert line.startswith(f"*{lesson.minutes_to_read} minutes")
    assert minutes == lesson.minutes_to_build


@pytest.mark.parametrize("review", [x for x in lessons() if x.is_review], ids=lambda x: x.number)
def test_a_review_ends_its_group_and_nothing_depends_on_it(review):
    *_, last_chapter, last = [lesson for lesson in lessons() if lesson.group == review.group]
    assert last == review and review.number == f"{last_chapter.number}r"
    assert review.optional and not any(review.number in lesson.needs for lesson in lessons())
    assert not review.checkpoints and not review.datasets
    [part] = review.parts
    assert part.startswith("challenge_")


def test_each_term_belongs_to_one_chapter():
    terms = [term.lower() for lesson in lessons() for term in lesson.terms]
    assert [term for term in terms if terms.count(term) > 1] == []


def check_that_the_map_fits(notebooks):
    with bare_page() as page:
        for language in languages():
            for label in page.evaluate(LAYOUT, contents_in(language, notebooks, MAP).decode()):
                names_a_chapter = label["text"][0].isdigit()
                frames = 3 if names_a_chapter else 2  # the picture, its paper, and the box
                assert len(label["inside"]) >= frames and not label["covers"], label["text"]


def test_the_labels_of_the_map_fit():
    check_that_the_map_fits(NOTEBOOKS)


@pytest.fixture
def lessons_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(syllabus, "LESSONS", shutil.copytree(syllabus.LESSONS, tmp_path / "copy"))
    lessons.cache_clear()
    yield syllabus.LESSONS
    lessons.cache_clear()


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("minutes_to_read = 45\n", "", "`minutes_to_read` is missing"),
        ("minutes_to_read", "minutes", "`minutes` is no key"),
        ("notebook =", 'number = "04"\nnotebook =', "`number` is no key"),
        ("= 45", '= "45"', "`minutes_to_read` must be a whole number"),
        ("= 45", "= true", "`minutes_to_read` must be a whole number"),
        ("= 45", "=", "cannot be read.*line 4"),
        ('["multi_head"]', '"multi_head"', "`parts` must be a list"),
        ('["02"]', "[2]", r"`needs\[\]` must be a text"),
        ('["02"]', '["04"]', "`needs` names '04'"),
        ('group = "attention"', 'group = "heads"', "`group` names 'heads'"),
        ("03_multi_head", "03_heads", "`notebook` names '03_heads.ipynb'"),
        ('["multi_head"]', '["heads"]', "`parts` names 'heads'"),
        ("bert-base-uncased", "bert", "`checkpoints` names 'google-bert/bert'"),
        ("datasets = []", 'datasets = ["sst3"]', "`datasets` names 'sst3'"),
        ("[words.ko]", "[words.kr]", "`words.ko` is missing"),
        ('short_title = "Multi-head"\n', "", "`words.en.short_title` is missing"),
        ('your_code = "실제', 'you_build = "실제', "`words.ko.your_code` is missing"),
        ('korean = "헤드"', "korean = []", "`terms.head.korean` must be a text"),
    ],
)
def test_a_fault_in_a_lesson_names_the_file_and_the_key(lessons_folder, old, new, cause):
    path = lessons_folder / "ch03" / "lesson.toml"
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=f"ch03.lesson.toml.*{cause}"):
        drifted_files()


NEW_LESSON = """
notebook = "{number}_new.ipynb"
group = "{group}"
needs = ["01"]
optional = true
minutes_to_read = 5
minutes_to_build = 0
parts = []
checkpoints = []
datasets = ["rte"]
words.en = {{ title = "Trial", short_title = "A & B" }}
words.ko = {{ title = "시험", short_title = "시험" }}
terms."term {number}" = {{ korean = "용어", definition = {{ en = "A word.", ko = "낱말입니다." }} }}
"""
NEW_PROSE = """<!-- cell: title -->
# 제목

*5분.*

| 용어 | 뜻 |

<!-- cell: neighbours -->
"""


def add_chapter(root, number, group):
    folder = root / "course_utils" / "lessons" / f"ch{number}"
    folder.mkdir()
    (folder / "lesson.toml").write_text(NEW_LESSON.format(number=number, group=group), "utf-8")
    cells = [
        nbformat.v4.new_markdown_cell("# T\n\n*5 minutes.*\n\n| Term | Meaning |", id="title"),
        nbformat.v4.new_markdown_cell("", id="neighbours"),
    ]
    notebook = root / "notebooks" / f"{number}_new.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=cells), notebook)
    (root / "notebooks" / "ko" / f"{number}_new.md").write_text(NEW_PROSE, "utf-8")
    prose.accept(notebook, "ko", [])


def edit(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")


def test_new_chapters_in_a_new_group_need_no_change_of_code(tmp_path):
    for name in ["course_utils", "docs", "notebooks", "tools"]:
        shutil.copytree(ROOT / name, tmp_path / name)
    for path in [*ROOT.glob("README*.md"), ROOT / "pyproject.toml"]:
        shutil.copy(path, tmp_path)
    notebooks = tmp_path / "notebooks"
    group = '[groups]\ntrial = { en = "A group with a long name", ko = "이름이 아주 긴 새 묶음" }'
    edit(tmp_path / "course_utils" / "lessons" / "names.toml", "[groups]", group)
    add_chapter(tmp_path, "04z", "transformer")  # this row was full
    add_chapter(tmp_path, "99", "trial")
    edit(notebooks / "04_layer_norm.ipynb", "30 minutes", "Thirty minutes or 30")

    def run():
        command = [sys.executable, "-m", "tools.syllabus"]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert "glossary.md" in run() and run() == ""
    for name, line in {
        "README.md": "| [04z Trial (optional)](notebooks/04z_new.ipynb) | [open](",
        "README.ko.md": "/blob/colab/ko/99_new.ipynb) | | | 5 | 데이터, 0.9 MB |",
        "docs/glossary.md": "| **term 99**<br>A word. | **용어**<br>낱말입니다. | [99](../",
        "notebooks/04_layer_norm.ipynb": "[04z Trial (optional) →](04z_new.ipynb)",
        "notebooks/ko/05_encoder_block.md": "[← 04z 시험(선택)](04z_new.ipynb)",
        "notebooks/ko/99_new.md": "| 용어(term 99) | 낱말입니다. |\n\n<!-- cell: neighbours ",
        "notebooks/99_new.ipynb": "[Back to the start](00_start_here.ipynb)",
    }.items():
        assert line in (tmp_path / name).read_text("utf-8"), name

    chapters = sorted(notebooks.glob("*.ipynb"))
    [problem] = [each for chapter in chapters for each in prose.problems_in(chapter, "ko")]
    assert problem.startswith("04_layer_norm.md, title: stale")  # the edit by hand is not accepted

    def all_but_prose(path):
        return [(cell.id, cell.get("outputs")) for cell in nbformat.read(path, 4).cells]

    for lesson in lessons():
        before, after = (folder / lesson.notebook for folder in (NOTEBOOKS, notebooks))
        assert all_but_prose(before) == all_but_prose(after)
    check_that_the_map_fits(notebooks)
