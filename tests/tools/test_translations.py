"""Every translation is complete, up to date, and has the English's formulas, numbers and code."""

import ast
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from babel.messages import Message

from course_utils.language import languages
from course_utils.setup.editions import Prose, contents_in, hash_of
from course_utils.setup.workspace import course_files
from tools.paths import NOTEBOOKS
from tools.translation import catalogues, prose
from tools.translation.prose import CHAPTERS

EVERY_LANGUAGE = pytest.mark.parametrize("language", languages()[1:])
HOW = "See docs/translating.md."
# Each of these has two forms, and the sound before it chooses between them.
PARTICLES = "은|는|이|가|을|를|와|과|으로|로|이나|나|이라|라|이면|면|이며|며|이라고|라고"
PARTICLE_AFTER_A_VALUE = rf"\}}[”’\"'`)\]]*({PARTICLES})(는|도)?(?![가-힣])"


@EVERY_LANGUAGE
@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_the_prose_is_up_to_date(language, chapter):
    assert list(prose.problems_in(chapter, language)) == [], HOW


@EVERY_LANGUAGE
def test_no_prose_is_without_a_chapter(language):
    assert {path.stem for path in NOTEBOOKS.glob(f"{language}/*.md")} == {c.stem for c in CHAPTERS}


@EVERY_LANGUAGE
@pytest.mark.parametrize("domain", catalogues.DOMAINS)
def test_every_message_is_translated_with_the_same_fields(language, domain):
    assert list(catalogues.problems_in(language, domain)) == [], HOW


def test_a_message_is_one_literal_template_and_is_given_its_fields():
    paths = [
        *catalogues.ROOT.glob("course_utils/**/*.py"),
        *catalogues.ROOT.glob("widgets/**/*.py"),
    ]
    calls = 0
    for path in paths:
        if path.name in ("grammar.py", "practice.py"):  # their `say` turns a scene into words
            continue
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "say":
                calls += 1
                where = f"{path.name}:{node.lineno}"
                assert isinstance(node.args[0], ast.Constant), where
                given = {keyword.arg for keyword in node.keywords}
                fields = {name for name, _, _ in catalogues.fields_of(node.args[0].value)}
                assert None in given or fields == given, where
    assert calls > 2000


class WithoutStrings(ast.NodeTransformer):
    """The catalogue's own test holds the values in an f-string equal."""

    def visit_JoinedStr(self, node):
        return ast.Constant("")

    def visit_Constant(self, node):
        return ast.Constant("") if isinstance(node.value, str) else node


@EVERY_LANGUAGE
def test_an_edition_differs_only_in_its_words(language):
    def without_docstrings(code):
        tree = ast.parse(code)
        for node in ast.walk(tree):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = ""
        return ast.dump(tree)

    def drawing(svg):
        elements = ElementTree.fromstring(svg).iter()
        return [(each.tag, each.attrib) for each in elements if not each.tag.endswith("tspan")]

    def all_but_prose(notebook):
        nbformat.validate(json.loads(notebook))
        cells = json.loads(notebook)["cells"]
        return [without_words(cell) for cell in cells]

    def without_words(cell):
        if cell["cell_type"] != "code":
            return cell["id"]
        tree = WithoutStrings().visit(ast.parse("".join(cell["source"])))
        kinds = [set(output["data"]) for output in cell["outputs"] if "data" in output]
        return cell | {"source": ast.dump(tree), "outputs": kinds}

    kept = {".py": without_docstrings, ".svg": drawing, ".ipynb": all_but_prose}
    for file in course_files(NOTEBOOKS):
        english, translated = (contents_in(each, NOTEBOOKS, file) for each in ("en", language))
        assert (english != translated) == (file.suffix in kept), file
        if file.suffix in kept:
            assert kept[file.suffix](english) == kept[file.suffix](translated), file


def korean_texts():
    for domain in catalogues.DOMAINS:
        for message in catalogues.read("ko", domain):
            if message.id:
                yield (
                    domain,
                    catalogues.forms_of(message.id)[0],
                    catalogues.forms_of(message.string)[0],
                )


def test_no_korean_particle_depends_on_a_value():
    assert re.search(PARTICLE_AFTER_A_VALUE, "“{word}”를 봅니다")
    for domain, _, korean in korean_texts():
        if domain in ("messages", "cells"):
            assert not re.search(PARTICLE_AFTER_A_VALUE, korean.replace("}}", "")), korean
        assert not re.search(r"[가-힣]\((은|는|이|가|을|를|와|과)\)", korean), korean


def test_korean_sentences_are_korean_and_in_one_register():
    casual = r"(어요|아요|에요|예요|해요|네요|군요|죠|십시오)[.?!]"
    for domain, english, korean in korean_texts():
        is_sentence = domain == "messages" and re.search("[a-z]+ [a-z]+ [a-z]+.*[.?]$", english)
        assert not is_sentence or re.search("[가-힣]", korean), english
        assert not re.search(casual, korean), korean
    for path in NOTEBOOKS.glob("ko/*.md"):
        outside_examples = re.sub(r"`[^`]*`|“[^”]*”|\"[^\"]*\"", "", path.read_text("utf-8"))
        assert not re.findall(f".{{9}}{casual}", outside_examples), path.name


def test_the_reader_is_told_who_translated():
    first_chapter = json.loads(contents_in("ko", NOTEBOOKS, Path(CHAPTERS[0].name)))
    readme = (catalogues.ROOT / "README.ko.md").read_text("utf-8")
    for text in ["".join(first_chapter["cells"][0]["source"]), readme]:
        assert "언어 모델" in text and "원어민" in text and "이슈" in text


ENGLISH = "Divide `q` by $\\sqrt{d}$, which is 8. [BERT](09.ipynb) has 110 million weights."
KOREAN = "`q`를 $\\sqrt{d}$, 곧 8로 나눕니다. [BERT](09.ipynb)의 가중치는 1억 1,000만 개입니다."
MARKER = f"<!-- cell: a {hash_of(ENGLISH)} | 110 million = 1억 1,000만 -->"


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("", "", None),
        ("`q`", "`k`", "the code span `q` is missing"),
        ("{d}", "{n}", "the formula"),
        ("8로", "9로", "the number 8 is missing"),
        ("8로", "8이나 64로", "the number 64 is not in the English"),
        ("09.ipynb", "10.ipynb", "the link"),
        ("1,000만 개", "2,000만 개", "the marker says"),
        (hash_of(ENGLISH), "0" * 8, "stale"),
        ("cell: a", "cell: b", "orphaned"),
        ("cell: a", "cell: b", "a: missing"),
        ("가중치는", "**가중치(weight)**는", "the stars"),
        ("나눕니다.", "가~나, 다~라.", "tildes"),
    ],
)
def test_each_fault_of_a_cell_is_found(tmp_path, old, new, problem):
    cell = {"id": "a", "cell_type": "markdown", "metadata": {}, "source": [ENGLISH]}
    chapter = tmp_path / "01.ipynb"
    chapter.write_text(json.dumps({"cells": [cell]}))
    (tmp_path / "ko").mkdir()
    (tmp_path / "ko" / "01.md").write_text(f"{MARKER}\n{KOREAN}\n".replace(old, new), "utf-8")
    found = "\n".join(prose.problems_in(chapter, "ko"))
    assert problem in found if problem else found == ""
    if problem == "stale":
        prose.accept(chapter, "ko", [])
        assert list(prose.problems_in(chapter, "ko"))  # only a cell that is named is accepted
        prose.accept(chapter, "ko", ["a"])
        assert not list(prose.problems_in(chapter, "ko"))


def test_a_cell_that_was_only_copied_is_found():
    assert "still in English" in next(prose.differences(ENGLISH, Prose(ENGLISH, None, None)))


@pytest.mark.parametrize(
    ("translated", "problem"),
    [("`x`: {n:.2f}", ""), ("", "missing"), ("`x`: {n}", "fields"), ("x: {n:.2f}", "code spans")],
)
def test_each_fault_of_a_message_is_found(translated, problem):
    found = catalogues.problem_of(Message("`x` is {n:.2f}", translated), "messages")
    assert problem in found and bool(found) == bool(problem)
