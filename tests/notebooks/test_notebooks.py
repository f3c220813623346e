"""What the stored chapters must hold. nbval runs them."""

import ast
import inspect
import json
import re
from itertools import pairwise, takewhile

import nbformat
import pytest

from course_utils.checker.catalogue import PARTS, all_exercises, find_part
from course_utils.projects import solution_source
from course_utils.syllabus import lessons
from tools.mirrors import drifted, sync
from tools.paths import NOTEBOOKS
from tools.refresh import METADATA, WIDGET
from widgets.charts import BLUE, GREEN, ORANGE, PURPLE, RED

PATHS = sorted(NOTEBOOKS.glob("*.ipynb"))
EVERY = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
REVIEWS = [NOTEBOOKS / lesson.notebook for lesson in lessons() if lesson.is_review]
CHAPTERS = [path for path in PATHS if path not in REVIEWS]


def prose_of(path):
    return "\n".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == "markdown")


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def marked(path, key):
    cells = nbformat.read(path, 4).cells
    return [cell.metadata.course[key] for cell in cells if key in cell.metadata.get("course", {})]


@EVERY
def test_mirrors_and_solutions_have_not_drifted(path):
    assert drifted(nbformat.read(path, 4)) == [], "run: make notebooks"


def test_drift_is_noticed_and_mended():
    notebook = nbformat.read(NOTEBOOKS / "01_attention.ipynb", 4)
    [cell] = [cell for cell in notebook.cells if cell.id == "mirror-dot-product-attention"]
    cell.source = cell.source.replace("dim=-1", "dim=0")
    assert drifted(notebook) == [cell.id]
    sync(notebook)
    assert drifted(notebook) == []


@EVERY
def test_a_chapter_never_imports_what_it_teaches(path):
    taught = {name.split(":")[1] for names in marked(path, "mirror") for name in names}
    nodes = [node for cell in code_cells(path) for node in ast.walk(ast.parse(cell.source))]
    assert not taught & {node.name for node in nodes if isinstance(node, ast.alias)}
    assert max(len(cell.source.splitlines()) for cell in code_cells(path)) <= 55


@EVERY
def test_stored_whole_and_clean(path):
    notebook, text, cells = nbformat.read(path, 4), path.read_text("utf-8"), code_cells(path)
    nbformat.validate(notebook)
    assert notebook.metadata == METADATA and path.stat().st_size < 700_000 and WIDGET not in text
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert not any(re.fullmatch("[0-9a-f]{8}", cell.id) for cell in notebook.cells)
    outputs = [output for cell in cells for output in cell.outputs]
    assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in outputs)
    assert not any("in place of" in o.get("text", "") for o in outputs), "store runs on real data"


@EVERY
def test_a_cell_that_nbval_does_not_compare_asserts_instead(path):
    for cell in code_cells(path):
        if "nbval-ignore-output" in cell.metadata.get("tags", []):
            assert "assert " in cell.source or "Explorer(" in cell.source, cell.id


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_has_all_its_parts(path):
    prose = prose_of(path)
    explorers = [cell for cell in code_cells(path) if re.search(r"Explorer\(", cell.source)]
    assert explorers and all("image/png" in json.dumps(cell.outputs) for cell in explorers)
    assert ".svg)" in prose and "**Predict.**" in prose and "| Term | Meaning |" in prose
    assert marked(path, "exercise") == marked(path, "solution")
    if path != PATHS[0]:
        assert len(marked(path, "exercise")) >= 2 and "### Sources" in prose and "## Recap" in prose


@pytest.mark.parametrize("path", REVIEWS, ids=lambda path: path.stem)
def test_a_review_has_questions_a_broken_model_and_a_challenge(path):
    _, questions, broken_model, challenge = re.split(r"(?m)^## \d\. ", prose_of(path))
    answers = re.findall(r"(?s)</summary>(.*?)</details>", questions)
    assert len(answers) >= 7 and all(".ipynb)" in answer for answer in answers)
    assert marked(path, "folded") and "<summary>Hint 1</summary>" in broken_model
    assert marked(path, "exercise") and marked(path, "exercise") == marked(path, "solution")
    assert "(my_transformer/challenge_" in challenge


@EVERY
def test_it_links_to_its_neighbours_and_only_to_files_that_exist(path):
    links = set(re.findall(r"\]\((?!http)([^)]+\.(?:svg|ipynb))\)", prose_of(path)))
    place = PATHS.index(path)
    assert {other.name for other in PATHS[max(0, place - 1) : place + 2] if other != path} <= links
    assert all((NOTEBOOKS / link).exists() for link in links)


def test_every_exercise_is_set_once():
    assert sorted(name for path in PATHS for name in marked(path, "exercise")) == sorted(
        all_exercises()
    )


@EVERY
def test_a_prediction_gets_an_answer_that_can_be_seen(path):
    cells = nbformat.read(path, 4).cells
    for place, cell in enumerate(cells):
        if cell.cell_type == "markdown" and "**Predict.**" in cell.source:
            run = takewhile(lambda cell: cell.cell_type == "code", cells[place + 1 :])
            assert any(cell.outputs for cell in run), cell.id


def steps_of_chapter(path):
    number = path.name.split("_")[0]
    steps = [(name, step) for name in PARTS for step in find_part(name).steps]
    return [(name, step.name) for name, step in steps if step.chapter == number]


@EVERY
def test_every_step_is_checked_and_has_a_folded_solution_in_its_chapter(path):
    code = "\n".join(cell.source for cell in code_cells(path))
    checked = set(re.findall(r'check_part\("(\w+)", step="(\w+)"\)', code))
    solved = {(part, step) for part, *steps in marked(path, "part_solution") for step in steps}
    assert checked >= solved == set(steps_of_chapter(path))
    for part in {part for part, _ in solved}:
        assert f"(my_transformer/{part}.py)" in path.read_text("utf-8")
    assert not solved or "load_part(" in code


@EVERY
def test_hints_unfold_one_at_a_time_before_the_solution_of_every_step(path):
    cells = nbformat.read(path, 4).cells
    for cell, following in pairwise(cells):
        has_hints = "hints" in cell.metadata.get("course", {})
        roles = following.metadata.get("course", {})
        assert has_hints or "part_solution" not in roles, following.id
        if has_hints:
            assert "part_solution" in roles or "solution" in roles, cell.id
            count = cell.source.count("<details>")
            hints = [
                f"<details><summary>Hint {n + 1}</summary>\n\n[^\0]+\n\n" for n in range(count)
            ]
            assert re.fullmatch("".join(hints) + "\n".join(["</details>"] * count), cell.source)
            assert 2 <= count <= 4 and "```" not in cell.source, cell.id


@EVERY
def test_no_solution_is_on_screen(path):
    """No cell that is open has most of the lines of one of the chapter's answers."""
    solutions = [solution_source(*step) for step in steps_of_chapter(path)]
    solutions += [
        inspect.getsource(all_exercises()[name].solution) for name in marked(path, "solution")
    ]
    for cell in code_cells(path):
        if cell.metadata.get("jupyter", {}).get("source_hidden"):
            continue
        for solution in solutions:
            lines = working_lines(solution)
            shown = lines & working_lines(cell.source)
            assert len(shown) <= len(lines) / 2, (cell.id, shown)


def working_lines(source):
    kinds = ast.Assign | ast.AugAssign | ast.Return
    return {ast.unparse(node) for node in ast.walk(ast.parse(source)) if isinstance(node, kinds)}


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("figures/*.svg")), ids=lambda p: p.stem)
def test_a_diagram_has_the_colours_of_the_charts_with_one_tint_of_each(path):
    tints = {
        BLUE: "#dcedf7",
        ORANGE: "#fdf0d5",
        GREEN: "#d9f2ea",
        PURPLE: "#f7e6ef",
        RED: "#fbe4d5",
    }
    greys = {"#1a1a1a", "#555", "#888", "#999", "#bbb", "#ddd", "#f1f1f1", "#fff"}
    orange_text = "#a06e00"  # ORANGE itself is too light to read
    used = set(re.findall(r'(?:fill|stroke)="(#\w+)"', path.read_text("utf-8")))
    assert len(used) > 3
    assert used <= {*tints, *tints.values(), *greys, orange_text}
