"""No wrong mutant of a solution passes its checks.

`equivalent_mutants/` lists those that pass because they are right, or differ only in what a
docstring calls optional: NAME.txt for a part, and chapter_NN.txt for a chapter's short exercises.
A line that starts with "#" gives the reason for the mutants below it.
"""

import inspect
from pathlib import Path
from types import SimpleNamespace

import pytest

from course_utils.checker.catalogue import PARTS, all_exercises, find_part
from course_utils.checker.sources import as_taught, final_version
from course_utils.checker.trial import Trial
from course_utils.projects.judge import PASSED, Judge
from tests.learner_folders import write
from tools.mutants import mutants

EQUIVALENT = Path(__file__).parents[1] / "equivalent_mutants"


def equivalent_mutants(name):
    path = EQUIVALENT / f"{name}.txt"
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    for paragraph in filter(None, "\n".join(lines).split("\n\n")):
        assert paragraph.startswith("#"), f"No reason is given for {paragraph}"
    listed = {line for line in lines if line and not line.startswith("#")}
    if not hasattr(Path, "__enter__"):  # from Python 3.13, `with path as draft` is an error
        listed.discard("save_adapters: replacing(path) -> path")
    return listed


def assert_only_these_pass(equivalent, alive):
    wrong = [description for description in alive if description not in equivalent]
    assert not wrong, "These mutants pass:\n" + "\n".join(wrong)
    stale = sorted(equivalent - set(alive))
    assert not stale, "These are listed as equivalent, but do not pass:\n" + "\n".join(stale)


def passes(name, mutant, folder):
    changed = mutant.scope.split(".")[0]
    steps = sorted(find_part(name).steps, key=lambda step: changed not in step.definitions)
    judge = Judge(write(folder, **{name: mutant.source}), chapter=None)
    try:
        return all(judge.result(name, step).status == PASSED for step in steps)
    finally:
        judge.importer.close()


@pytest.mark.thorough
@pytest.mark.parametrize("name", PARTS)
def test_the_mutants_of_a_part(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a mutant may leave the folder out of a path that it writes to
    source = as_taught(name, final_version(name))  # test_moving.py takes out the rest
    alive = [m.description for m in mutants(source) if passes(name, m, tmp_path)]
    assert_only_these_pass(equivalent_mutants(name), alive)


@pytest.mark.parametrize("step", all_exercises().values(), ids=lambda s: f"ch{s.chapter}-{s.name}")
def test_the_mutants_of_an_exercise(step):
    found = list(mutants(inspect.getsource(step.solution)))
    answers = {m.description: SimpleNamespace(**m.run(step.solution.__globals__)) for m in found}
    alive = [description for description in answers if Trial(step, answers[description]).passes()]
    listed = equivalent_mutants(f"chapter_{step.chapter}")
    assert found
    scopes = (f"{step.name}:", f"{step.name}.")  # the function, and those inside it
    assert_only_these_pass({text for text in listed if text.startswith(scopes)}, alive)
