"""The chapters under conditions that nbval's run does not cover."""

import re
import shutil
from itertools import takewhile
from pathlib import Path

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError

from course_utils.models.hub import checkpoint_folder
from course_utils.setup.workspace import update_workspace
from course_utils.syllabus import lesson_numbered, lessons
from tests.systems import link_or_skip
from tools.paths import NOTEBOOKS
from tools.refresh import client_for

pytestmark = [pytest.mark.slow, pytest.mark.thorough]

EARLY_CHAPTERS = ["01", "01b", "02", "03", "04", "05", "06", "07"]
NOT_RESEEDED = ["00", "09", "10", "11", "11b", "11c", "12", "13", "15"]
RESEEDED = [lesson.number for lesson in lessons() if lesson.number not in NOT_RESEEDED]


def chapter(number):
    return nbformat.read(NOTEBOOKS / lesson_numbered(number).notebook, 4)


def printed(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "\n".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs)


def cache_with(checkpoints, folder):
    """A cache of the Hub that holds only these."""
    folder.mkdir()
    for name in checkpoints:
        repository = checkpoint_folder(name).parents[1]
        link_or_skip(folder / repository.name, repository)
    return folder


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.number)
def test_with_solutions_put_in_no_datasets_and_only_the_lessons_checkpoints(
    lesson, tmp_path, monkeypatch
):
    """The learner's package is the differently written one, so no chapter leans on a solution."""
    monkeypatch.setenv("HF_HUB_CACHE", str(cache_with(lesson.checkpoints, tmp_path / "hub")))
    monkeypatch.setenv("COURSE_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    notebook, names = chapter(lesson.number), []
    folded = {cell.metadata.get("course", {}).get("solution"): cell for cell in notebook.cells}
    for stub in notebook.cells:
        if name := stub.metadata.get("course", {}).get("exercise"):
            solution = re.search(r"```python\n(.*)```", folded[name].source, re.S)[1]
            stub.source = f"{solution}\ncheck({name})"
            names.append(name)
    folder = tmp_path / "finished"
    update_workspace(folder, NOTEBOOKS)
    for path in (Path(__file__).parents[1] / "other_parts").glob("*.py"):
        shutil.copy(path, folder / "my_transformer")
    client = client_for(notebook)
    client.resources = {"metadata": {"path": str(folder)}}
    client.execute()
    text = printed(notebook)
    assert "solution stands in" not in text and "not attempted" not in text
    assert "not yet" not in text
    assert names and all(f"{name}: passed" in text for name in names)
    assert ("BERT is running on your my_attend" in text) == (lesson.number == "03")
    assert ("in place of" in text) == bool(lesson.datasets)
    assert "is not on this machine" not in text  # an explorer shows this, and raises no error
    assert "Licence:" not in text


@pytest.mark.parametrize("name", [path.name for path in sorted(NOTEBOOKS.glob("*.ipynb"))])
def test_in_korean(name, tmp_path, monkeypatch):
    """No cell reads a message as English, and every verdict and explorer speaks Korean."""
    monkeypatch.setenv("COURSE_LANGUAGE", "ko")
    update_workspace(tmp_path, NOTEBOOKS, "ko")
    notebook = nbformat.read(tmp_path / name, 4)
    client = client_for(notebook)
    client.resources = {"metadata": {"path": str(tmp_path)}}
    client.execute()
    assert "시작 전" in printed(notebook) and "not attempted" not in printed(notebook)
    explorers = [cell for cell in notebook.cells if re.search(r"(?m)^\w+Explorer\(", cell.source)]
    for cell in explorers:
        if cell.cell_type == "code":
            assert re.search("[가-힣]", cell.outputs[-1].metadata["image/png"]["alt"]), cell.id


@pytest.mark.parametrize("number", [*EARLY_CHAPTERS, "09"])
def test_with_every_cell_run_twice(number):
    notebook = chapter(number)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    notebook.cells = [nbformat.v4.new_code_cell(cell.source) for cell in cells for _ in range(2)]
    client_for(notebook).execute()
    first, second = (nbformat.v4.new_notebook(cells=notebook.cells[i::2]) for i in (0, 1))
    assert printed(first) == printed(second)


@pytest.mark.parametrize("unit", [1, 2, 3, 4])
def test_a_unit_of_chapter_18_runs_in_a_new_kernel_after_the_imports(unit):
    notebook = chapter("18")
    cells = notebook.cells
    first = [cell.id for cell in cells].index("imports") + 1
    later = [i for i, cell in enumerate(cells) if re.search(r"Unit \d starts here", cell.source)]
    borders = [first, *later, len(cells)]
    assert len(borders) == 5
    notebook.cells = cells[:first] + cells[borders[unit - 1] : borders[unit]]
    client_for(notebook).execute()
    assert "Charts:" in printed(notebook)


def reseeded(source, seed):
    return re.sub(r"(manual_seed\(|seed: int = |seed=)0", rf"\g<1>{seed}", source)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("number", RESEEDED)
def test_the_claims_hold_on_other_seeds(number, seed, tmp_path):
    notebook = chapter(number)
    if number == "08":  # leave out the long runs
        ids = [cell.id for cell in notebook.cells]
        del notebook.cells[ids.index("tatoeba") :]
    stored = [cell.source for cell in notebook.cells]
    for cell in notebook.cells:
        cell.source = reseeded(cell.source, seed)
    assert [cell.source for cell in notebook.cells] != stored, "the chapter has no seed to change"
    update_workspace(tmp_path / "own", NOTEBOOKS)  # two seeds may run at once, and both export
    client = client_for(notebook)
    client.resources = {"metadata": {"path": str(tmp_path / "own")}}
    client.execute()
    assert "image/png" in nbformat.writes(notebook)


@pytest.mark.parametrize("number", EARLY_CHAPTERS)
def test_the_cheap_experiments_hold_on_twenty_more_seeds(number):
    """One kernel runs the cells once for each seed, up to real BERT and without the pictures."""
    notebook = chapter(number)
    imports, *cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    cells = takewhile(lambda source: "load_bert(" not in source, cells)
    experiments = "\n".join(source for source in cells if "Explorer(" not in source)
    assert reseeded(experiments, 3) != experiments, "the chapter has no seed to change"

    sources = [imports, "show = lambda *charts: None"]
    sources += [f"torch.manual_seed({n})\n{reseeded(experiments, n)}" for n in range(3, 23)]
    notebook.cells = [nbformat.v4.new_code_cell(source) for source in sources]
    client_for(notebook).execute()


def test_chapter_04_draws_other_batches_with_another_seed():
    lines = set()
    for seed in (0, 1):
        notebook = chapter("04")
        ids = [cell.id for cell in notebook.cells]
        del notebook.cells[ids.index("random-batches") + 1 :]
        experiment = notebook.cells[-1]
        experiment.source = reseeded(experiment.source, seed) + "\nprint(min(under_batch_norm))"
        client_for(notebook).execute()
        lines.add(experiment.outputs[-1].text)
    assert len(lines) == 2


def test_with_nothing_cached_a_chapter_runs_or_stops_at_one_message(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    client_for(chapter("01")).execute()
    notebook = chapter("14")
    with pytest.raises(CellExecutionError):
        client_for(notebook).execute()
    [[error]] = [cell.outputs for cell in notebook.cells if cell.id == "imports"]
    [line] = error.traceback
    assert "gpt2 is not on this machine" in line and "transformer-course download" in line
