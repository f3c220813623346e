"""`progress --gradescope`, and the autograder of docs/marking.md."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from course_utils import cli
from course_utils.checker.sources import final_version
from course_utils.projects.checking import steps_through
from course_utils.syllabus import lessons, required_parts
from tests.learner_folders import edited, write
from tools.paths import ROOT

MEMORY_LIMIT = 768_000_000  # bytes, as the page states
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="an autograder runs on Linux")


def results_for(submission, *options):
    path = submission.parent / "results" / "results.json"
    assert cli.main(["progress", str(submission), "--gradescope", str(path), *options]) == 0
    return json.loads(path.read_bytes())


def test_each_step_that_is_due_is_a_test_with_the_checkers_verdict(tmp_path):
    unscaled = edited(final_version("attention"), {"math.sqrt": "float"})
    write(tmp_path / "submission" / "work" / "my_transformer", attention=unscaled)
    (tmp_path / "submission" / "pictures").mkdir()
    results = results_for(tmp_path / "submission", "--through", "3")
    tests = {test["name"]: test for test in results["tests"]}
    steps = steps_through("03")
    assert len(tests) == len(steps["attention"]) + len(steps["multi_head"])
    assert tests["attention: softmax (chapter 02)"] == {
        "name": "attention: softmax (chapter 02)",
        "score": 1,
        "max_score": 1,
        "status": "passed",
        "output": "passed",
    }
    failed = tests["attention: attention_scores (chapter 02)"]
    assert (failed["score"], failed["status"]) == (0, "failed")
    assert failed["output"].startswith("The scores are divided by d_k. Divide by its root.")
    assert "no file multi_head.py" in tests["multi_head: split_heads (chapter 03)"]["output"]
    assert results["score"] == sum(test["score"] for test in tests.values())


@pytest.mark.parametrize(
    "folders, words", [([], "no my_transformer folder"), (["old", "new"], "several packages")]
)
def test_a_learner_who_hands_in_the_wrong_thing_is_told_so(tmp_path, folders, words):
    write(tmp_path / "submission", notes="")
    for name in folders:
        write(tmp_path / "submission" / name, attention=final_version("attention"))
    results = results_for(tmp_path / "submission", "--through", "02")
    assert results["score"] == 0 and words in results["output"]


def script(name, autograder):
    """The page's script, for an autograder in another folder."""
    page = (ROOT / "docs" / "marking.md").read_text("utf-8")
    [text] = re.findall(rf"```sh\n(#!/usr/bin/env bash\n# {name}\n.*?)```", page, re.S)
    return text.replace("/autograder/", f"{autograder}/")


def own_memory(process):
    """Of it and its children. Pages of files are left out, because the system can drop them."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            memory = each.memory_info()
            total += memory.rss - memory.shared
    return total


def mark_a_finished_package(autograder):
    shutil.copytree(ROOT / "tests" / "other_parts", autograder / "submission")
    text = script("run_autograder", autograder)
    text = text.replace("--from 07 --through 07b", f"--through {lessons()[-1].number}")
    environment = os.environ | {"PYTHONPATH": str(autograder / "source" / "course")}
    process = psutil.Popen(["bash", "-c", text], cwd=autograder, env=environment)
    peak = 0
    while process.poll() is None:
        peak = max(peak, own_memory(process))
        time.sleep(0.05)
    assert process.returncode == 0 and 100_000_000 < peak < MEMORY_LIMIT
    results = json.loads((autograder / "results" / "results.json").read_bytes())
    steps = steps_through(None)
    assert results["score"] == sum(len(steps[part]) for part in required_parts())


@linux_only
def test_the_autograder_marks_the_whole_course_within_its_memory(tmp_path):
    course = tmp_path / "source" / "course"
    (course / ".venv").mkdir(parents=True)
    (course / ".venv" / "bin").symlink_to(Path(sys.executable).parent)
    (course / "course_utils").symlink_to(ROOT / "course_utils")
    mark_a_finished_package(tmp_path)


@linux_only
@pytest.mark.thorough
def test_the_autograder_installs_itself(tmp_path):
    leaving_out = shutil.ignore_patterns(".*", "build", "__pycache__", "node_modules")
    shutil.copytree(ROOT, tmp_path / "source" / "course", ignore=leaving_out)
    text = re.sub(r"apt-get .*\n", "", script("setup.sh", tmp_path))
    subprocess.run(["bash", "-c", text], cwd=tmp_path, check=True)
    mark_a_finished_package(tmp_path)
