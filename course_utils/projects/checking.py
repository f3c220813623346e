"""A verdict on a part or on one step, and the state of every part in a folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from course_utils.checker import verdict
from course_utils.checker.catalogue import PARTS, find_part
from course_utils.checker.kernel_state import own_state
from course_utils.checker.steps import Part, Step
from course_utils.checker.verdict import Verdict
from course_utils.language import say
from course_utils.projects.judge import FAILED, MISSING, NOT_STARTED, PASSED, Judge, Result
from course_utils.syllabus import optional_parts, required_parts

STARTED = "started"  # of a part: some steps pass, and the others are not started

_VERDICT_STATUS = {
    PASSED: verdict.PASSED,
    FAILED: verdict.NOT_YET,
    STARTED: verdict.NOT_YET,
    NOT_STARTED: verdict.NOT_ATTEMPTED,
}


@dataclass(frozen=True)
class PartState:
    """The status is "passed", "failed", "started", "not started" or "missing".

    `steps` gives each step's own: "passed", "failed" or "not started". The next step is the first
    that does not pass, and `chapter` is where it is taught.
    """

    part: str
    status: str
    steps: dict[str, str]
    next_step: str | None
    chapter: str | None

    @property
    def n_passed(self) -> int:
        return list(self.steps.values()).count(PASSED)


def status_in_words(status: str) -> str:
    """A status is the same in every language, because programs read it. This is for people."""
    words = {
        PASSED: say("passed"),
        FAILED: say("failed"),
        STARTED: say("started"),
        NOT_STARTED: say("not started"),
        MISSING: say("missing"),
    }
    return words[status]


@lru_cache(maxsize=1)
def _passed_on(files: tuple[tuple[Path, bytes], ...]) -> set[Step]:
    """The judges fill this set. Any edit in the folder starts an empty one."""
    return set()


class _Judges(dict[str, Judge]):
    """Each step is judged at its own chapter, among the learner's parts that pass by then."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        files = sorted(path for path in folder.rglob("*.py") if os.access(path, os.R_OK))
        self.passed = _passed_on(tuple((p, p.read_bytes()) for p in files if p.is_file()))

    def __missing__(self, chapter: str) -> Judge:
        self[chapter] = Judge(self.folder, chapter, passed=self.passed)
        return self[chapter]

    def result(self, part: Part, step: Step) -> Result:
        return self[step.chapter].result(part.name, step)


@contextmanager
def _judging(folder: str | Path) -> Iterator[_Judges]:
    judges = _Judges(Path(folder).expanduser().resolve())
    try:
        yield judges
    finally:
        for judge in judges.values():
            judge.importer.close()


@own_state()
def check_part(
    name: str, folder: str | Path = "my_transformer", *, step: str | None = None
) -> Verdict:
    """Check the file `name`.py as it is now: all of its steps, or one step and what that needs."""
    part = find_part(name)
    chosen = None if step is None else part.step(step)
    title = name if step is None else say("{part}, step {step}", part=name, step=step)
    with _judging(folder) as judges:
        if not (judges.folder / f"{name}.py").is_file():
            message = say(
                "There is no file {name}.py in the folder {folder}. The command "
                "`transformer-course` puts the starter files beside the chapters. In Colab, run "
                "the set-up cell.",
                name=name,
                folder=folder,
            )
            return Verdict(title, verdict.NOT_ATTEMPTED, message)
        if chosen is None:
            status, message = _check_all_steps(judges, part)
        else:
            status, message = _check_one_step(judges[chosen.chapter], part, chosen)
    return Verdict(title, _VERDICT_STATUS[status], message.rstrip())


def _check_one_step(judge: Judge, part: Part, step: Step) -> tuple[str, str]:
    result = judge.result(part.name, step)
    if result.status == PASSED:
        return PASSED, "\n".join([result.explain(), *_note_on_stand_ins([judge], part)])
    if result.status == FAILED and judge.reading(part.name).error is None:
        for needed in step.needs:
            status, message = _check_one_step(judge, part, part.step(needed))
            if status != PASSED:
                return FAILED, say(
                    "It needs the step {needed}, which does not pass yet.\n{message}",
                    needed=needed,
                    message=message,
                )
    return result.status, result.explain()


def _note_on_stand_ins(judges: Iterable[Judge], part: Part) -> list[str]:
    """One sentence, or none if every other part that was imported is the learner's own."""
    stand_ins = {name for judge in judges for name in judge.stand_ins}
    others = ", ".join(name for name in PARTS if name in stand_ins and name != part.name)
    if not others:
        return []
    return [say("In this check, the course's solution stood in for {others}.", others=others)]


def _check_all_steps(judges: _Judges, part: Part) -> tuple[str, str]:
    first_step = part.steps[0]
    if judges[first_step.chapter].reading(part.name).error is not None:
        return FAILED, judges.result(part, first_step).explain()

    state = _state(judges, part)
    n_passed = state.n_passed
    lines = [
        say("Steps that pass: {n_passed} of {n_steps}.", n_passed=n_passed, n_steps=len(part.steps))
    ]
    for step in part.steps:
        line = say(
            "{step} (chapter {chapter}): {status}",
            step=step.name,
            chapter=step.chapter,
            status=status_in_words(state.steps[step.name]),
        )
        lines.append(f"  {line}")
    if n_passed:
        lines += _note_on_stand_ins(judges.values(), part)
    for step in part.steps:
        if state.steps[step.name] == FAILED:
            lines += ["", f"{step.name}: {judges.result(part, step).explain()}"]
    return state.status, "\n".join(lines)


def part_states(folder: str | Path = "my_transformer") -> list[PartState]:
    """How every part stands, in the order of the chapters. It runs the code in the folder."""
    return list(each_part_state(folder, PARTS))


def each_part_state(
    folder: str | Path, parts: Sequence[str], through: str | None = None, start: str = ""
) -> Iterator[PartState]:
    """The same states, each as soon as it is known. Steps of other chapters are left out."""
    with _judging(folder) as judges:
        for name in parts:
            yield _state(judges, _part_through(name, through, start))


def steps_through(chapter: str | None, start: str = "") -> dict[str, list[str]]:
    """The steps from the chapter `start` to the end of `chapter`, or of the course, by part.

    The optional parts come last, so that they cannot use up the time of a required one.
    """
    parts = [_part_through(name, chapter, start) for name in required_parts() + optional_parts()]
    return {part.name: [step.name for step in part.steps] for part in parts if part.steps}


def _part_through(name: str, chapter: str | None, start: str) -> Part:
    steps = [step for step in find_part(name).steps if step.chapter >= start]
    return Part(name, [step for step in steps if chapter is None or step.chapter <= chapter])


@own_state()
def _state(judges: _Judges, part: Part) -> PartState:
    if not (judges.folder / f"{part.name}.py").is_file():
        steps = {step.name: NOT_STARTED for step in part.steps}
        return PartState(part.name, MISSING, steps, part.steps[0].name, part.steps[0].chapter)

    steps = {step.name: judges.result(part, step).status for step in part.steps}
    remaining = [step for step in part.steps if steps[step.name] != PASSED]
    if not remaining:
        return PartState(part.name, PASSED, steps, None, None)
    if FAILED in steps.values():
        status = FAILED
    elif PASSED in steps.values():
        status = STARTED
    else:
        status = NOT_STARTED
    return PartState(part.name, status, steps, remaining[0].name, remaining[0].chapter)
