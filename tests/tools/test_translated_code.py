"""A translated chapter computes what the English one does, and shows it in its own language."""

import ast
import json
import re
import shutil
from pathlib import Path

import pytest
from babel.messages import Message

from course_utils.files.cell_text import with_literals
from course_utils.language import languages, translated
from course_utils.setup.editions import contents_in, outputs_path
from course_utils.syllabus import names
from tools.language import in_language
from tools.paths import NOTEBOOKS
from tools.translation import catalogues, outputs
from tools.translation.prose import CHAPTERS

EVERY_LANGUAGE = pytest.mark.parametrize("language", languages()[1:])
EVERY_CHAPTER = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)


def code_cells(chapter, language):
    cells = json.loads(contents_in(language, chapter.parent, Path(chapter.name)))["cells"]
    return [cell for cell in cells if cell["cell_type"] == "code"]


def syntax_of(chapter, language):
    return ast.parse("\n".join("".join(cell["source"]) for cell in code_cells(chapter, language)))


def strings_in(nodes):
    found = (each for node in nodes if node for each in ast.walk(node))
    return {each.value for each in found if isinstance(getattr(each, "value", None), str)}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('print("나는", "a word")', 'print("나는", X)'),  # columns are counted in bytes
        ('print(f"{n} {m}", f"{n} words")', 'print(f"{n} {m}", X)'),
        ('text = (\n    "one line, "\n    f"and {n} more"\n)', "text = (\n    X\n)"),
        ('scores["my model"] = scores["baseline"]', 'scores[X] = scores["baseline"]'),
        ('assert name == "beam", "Run it again."', 'assert name == "beam", X'),
        ('print(f"{name:12}", f"{loss:.2f}")', 'print(X, f"{loss:.2f}")'),
        ('load_part("attention", chapter="02")', 'load_part("attention", chapter="02")'),
        ('look = {"x_label": "step"}', 'look = {"x_label": X}'),
        ('def f():\n    """A docstring."""', 'def f():\n    """A docstring."""'),
    ],
)
def test_only_what_may_be_shown_is_translated(code, expected):
    assert with_literals(code, lambda literal: "X") == expected
    assert with_literals(code, lambda literal: literal) == code


@pytest.mark.parametrize(
    ("korean", "is_right"),
    [
        ("f\"{n:.2f}: {run['loss']}\\t{name}\"", True),
        ('f"{name} {n:.2f}"', False),
        ("f\"{name} {run['손실']} {n:.2f}\"", False),
        ("f\"{name} {run['loss']} {n:.1f}\"", False),
        ("\"{name} {run['loss']} {n:.2f}\"", False),
        ("f\"{name} {run['loss']} {n:.2f}\" + input()", False),
        ("따옴표가 없습니다", False),
    ],
)
def test_a_translated_literal_shows_the_same_values(korean, is_right):
    english = "f\"{name:12} has {run['loss']} and {n:8.2f}\""
    assert (catalogues.problem_of(Message(english, korean), "cells") == "") == is_right


@EVERY_LANGUAGE
@EVERY_CHAPTER
def test_a_name_that_the_chapter_looks_up_is_defined_in_every_language(chapter, language):
    """Or a cell that was edited in English would fail among the translated ones."""

    def keys_defined(tree):
        if isinstance(tree, ast.Dict):
            yield from tree.keys
        elif isinstance(tree, ast.Subscript) and isinstance(tree.ctx, ast.Store):
            yield tree.slice
        for child in [] if isinstance(tree, ast.Compare) else ast.iter_child_nodes(tree):
            yield from keys_defined(child)

    english = syntax_of(chapter, "en")
    subscripts = [node for node in ast.walk(english) if isinstance(node, ast.Subscript)]
    looked_up = strings_in(node.slice for node in subscripts if isinstance(node.ctx, ast.Load))
    looked_up |= strings_in(node for node in ast.walk(english) if isinstance(node, ast.Compare))
    needed = looked_up & strings_in(keys_defined(english))
    assert needed <= strings_in(keys_defined(syntax_of(chapter, language)))


@EVERY_LANGUAGE
@EVERY_CHAPTER
def test_the_stored_outputs_are_up_to_date(chapter, language):
    assert list(outputs.problems_in(chapter, language)) == []


def test_outputs_are_stale_when_the_code_or_the_english_output_changes(tmp_path):
    original, copy = CHAPTERS[0], tmp_path / CHAPTERS[0].name
    shutil.copy(original, copy)
    assert "missing" in next(outputs.problems_in(copy, "ko"))
    outputs.write(copy, "ko", json.loads(contents_in("ko", NOTEBOOKS, Path(original.name))))
    assert list(outputs.problems_in(copy, "ko")) == []
    stored, expected = (outputs_path(path.parent, "ko", path) for path in (copy, original))
    assert stored.read_bytes() == expected.read_bytes()

    for old, new in [("-east", "-1 * east"), ("east · west = -1", "east · west = -2")]:
        copy.write_text(original.read_text("utf-8").replace(old, new), "utf-8")
        assert "stale" in next(outputs.problems_in(copy, "ko"))


@EVERY_CHAPTER
def test_a_korean_chapter_is_korean_before_it_is_run(chapter):
    for cell in code_cells(chapter, "ko"):
        for output in cell["outputs"]:
            text = "".join(output.get("text", output.get("data", {}).get("text/plain", "")))
            english = "not attempted|stands in for|Run this cell|to train on|Credit:"
            assert not re.search(english, text), cell["id"]
            if "image/png" in output.get("data", {}):
                description = output["metadata"]["image/png"]["alt"]
                assert re.search("[가-힣]", description), cell["id"]
                for title in re.findall("“([^”]*)”", description):
                    is_a_phrase = re.fullmatch("[A-Z][a-z]*( [a-z]+)+", title)
                    assert not is_a_phrase, (cell["id"], title)


def test_a_result_has_its_name_in_the_language_and_any_other_name_stays():
    with in_language("ko"):
        assert (translated("no scaling"), translated("my idea")) == ("스케일링 없음", "my idea")
    with in_language("en"):
        assert translated("no scaling") == "no scaling"


def test_every_name_of_a_result_is_used_and_is_in_every_language():
    files = [*CHAPTERS, *NOTEBOOKS.glob("results/*")]
    text = "\n".join(path.read_text("utf-8") for path in files)
    for name, words in names().results.items():
        assert name in text
        assert set(words) == set(languages()[1:]), name
