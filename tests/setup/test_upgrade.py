"""Models that version 1 itself has saved, and the chapters of version 2, with this version."""

import json
import shutil

import nbformat
import pytest
import torch

from course_utils.setup.workspace import update_workspace
from course_utils.training import load_model
from tests.releases import DELIVER, VERSION_1, VERSION_2, checkout_of, run_with
from tools.paths import NOTEBOOKS
from tools.refresh import client_for

pytestmark = pytest.mark.thorough

NUMBERS = """00 01 02 03 04 05 06 07 07b 08 09 10 11 11b 11c
12 13 14 15 16 17 18 19 20""".split()  # noqa: SIM905
KINDS = ["classifier", "regressor", "tagger", "reader"]
ANSWERS = """
def answers(kind, task):
    text = "Zoë went to Seoul, and she liked it."
    if kind == "reader":
        return task.answer("Where did she go?", text).logits
    if kind == "tagger":
        return task.probabilities([["Zoë", "went", "to", "Seoul"]])[0]
    return task.outputs_for([text, ("I go to school.", "나는 학교에 간다")])
"""
WITH_VERSION_1 = """
import json
import sys
from pathlib import Path

import course_utils
from course_utils.data import Example, Question, TaggedSentence
from course_utils.training import Classifier, Reader, Regressor, Tagger, save_model
from course_utils.workspace import chapters_folder, update_workspace

assert Path(course_utils.__file__).parent.parent == Path.cwd()
folder = Path(sys.argv[1])
update_workspace(folder, chapters_folder())
trained = {
    "classifier": (Classifier.new(["no", "예"]), Example("good", "예")),
    "regressor": (Regressor.new(), Example("a dog", 4.0, "a cat")),
    "tagger": (Tagger.new(["O", "B-LOC"]), TaggedSentence(["in", "Seoul"], ["O", "B-LOC"])),
    "reader": (Reader.new(), Question("Where?", "In Seoul.", ["Seoul"], 3)),
}
for kind, (task, example) in trained.items():
    task.fit([example] * 8, epochs=2)
    save_model(task, folder / f"{kind}.safetensors")
    recorded = {"labels": list(task.labels), "numbers": answers(kind, task).tolist()}
    (folder / f"{kind}.json").write_text(json.dumps(recorded))
"""


@pytest.fixture(scope="module")
def version_1(tmp_path_factory):
    return checkout_of(VERSION_1, tmp_path_factory)


@pytest.fixture(scope="module")
def upgraded(version_1, tmp_path_factory):
    folder = tmp_path_factory.mktemp("learner") / "내 강의"
    run_with(version_1, ANSWERS + WITH_VERSION_1, folder)
    update_workspace(folder, NOTEBOOKS)
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_gives_the_same_numbers(upgraded, kind):
    names = {}
    exec(ANSWERS, names)
    task = load_model(upgraded / f"{kind}.safetensors")
    recorded = json.loads((upgraded / f"{kind}.json").read_bytes())
    assert list(task.labels) == recorded["labels"]
    torch.testing.assert_close(names["answers"](kind, task), torch.tensor(recorded["numbers"]))


@pytest.mark.parametrize("number", NUMBERS)
def test_a_chapter_of_version_2_still_runs(number, tmp_path, tmp_path_factory):
    """With that release's finished package as the learner's own."""
    released = checkout_of(VERSION_2, tmp_path_factory)
    run_with(released, DELIVER, tmp_path)
    solutions = released / "course_utils/projects/solutions"
    shutil.copytree(solutions, tmp_path / "my_transformer", dirs_exist_ok=True)
    [path] = tmp_path.glob(f"{number}_*.ipynb")
    notebook = nbformat.read(path, 4)
    client = client_for(notebook)
    client.resources = {"metadata": {"path": str(tmp_path)}}
    client.execute()
    outputs = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert "image/png" in outputs and "stands in" not in outputs
