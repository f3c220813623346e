"""A working folder and models that version 1 itself has made, opened by this version."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import torch

from course_utils.setup.workspace import update_workspace
from course_utils.training import load_model
from tools.paths import NOTEBOOKS, ROOT
from tools.refresh import client_for

pytestmark = pytest.mark.thorough

RELEASE = "d918c48"
NUMBERS = "00 01 02 03 04 05 06 07 08 09 10 11 11b 12 13 14".split()  # noqa: SIM905
EDITED = ["01_attention.ipynb", "11_transfer_learning.ipynb", "figures/masks.svg"]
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
    folder = tmp_path_factory.mktemp("version-1")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode != 0:
        pytest.skip(f"this clone does not have the commit {RELEASE}")
    subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    return folder


@pytest.fixture(scope="module")
def upgraded(version_1, tmp_path_factory):
    """The folder after the upgrade, and the digest of each file that the learner had written."""
    folder = tmp_path_factory.mktemp("learner") / "내 강의"
    program = [sys.executable, "-c", ANSWERS + WITH_VERSION_1, str(folder)]
    subprocess.run(program, cwd=version_1, env=os.environ | {"PYTHONPATH": "."}, check=True)
    for name in EDITED:
        text = (folder / name).read_text("utf-8")
        assert "간다" in text or "school" in text
        (folder / name).write_text(text.replace("간다", "갔다").replace("school", "work"), "utf-8")
    own = [*EDITED, *(f"{kind}.safetensors" for kind in KINDS)]
    digests = {name: digest(folder / name) for name in own}
    update_workspace(folder, NOTEBOOKS)
    return folder, digests


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_every_edit_is_kept_and_everything_else_is_new(upgraded):
    folder, digests = upgraded
    assert {name: digest(folder / name) for name in digests} == digests
    for path in [*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("my_transformer/*.py")]:
        delivered = folder / path.relative_to(NOTEBOOKS)
        if path.name in EDITED:
            [delivered] = folder.glob(f"{path.stem}.revised-*.ipynb")
        assert digest(delivered) == digest(path)


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_gives_the_same_numbers(upgraded, kind):
    folder, _ = upgraded
    names = {}
    exec(ANSWERS, names)
    task = load_model(folder / f"{kind}.safetensors")
    recorded = json.loads((folder / f"{kind}.json").read_bytes())
    assert list(task.labels) == recorded["labels"]
    torch.testing.assert_close(names["answers"](kind, task), torch.tensor(recorded["numbers"]))


@pytest.mark.parametrize("number", NUMBERS)
def test_a_chapter_of_version_1_runs_in_the_upgraded_folder(version_1, upgraded, number, tmp_path):
    [path] = Path(version_1, "notebooks").glob(f"{number}_*.ipynb")
    notebook = nbformat.read(path, 4)
    client = client_for(notebook)
    client.resources = {"metadata": {"path": str(shutil.copytree(upgraded[0], tmp_path / "own"))}}
    client.execute()
    assert "image/png" in nbformat.writes(notebook)
