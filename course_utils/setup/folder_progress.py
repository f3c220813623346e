"""Finds out how far a learner's package has come. Each package gets a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from course_utils.language import say
from course_utils.projects import PartState
from course_utils.projects.checking import steps_through
from course_utils.projects.judge import MISSING
from course_utils.setup.submissions import Submission
from course_utils.syllabus import required_parts

MOST_AT_ONCE = 4  # processes. Each loads its own copy of torch


@dataclass(frozen=True)
class Marking:
    """How each package is checked."""

    seconds: float
    through: str | None = None  # the last chapter whose steps are due. None is the whole course
    start: str = ""  # the first such chapter
    explains: bool = False  # whether to find out why each step fails, which takes longer
    stop: threading.Event = field(default_factory=threading.Event, compare=False)


@dataclass
class Progress:
    folder: Path  # the name of the submission
    found: bool
    states: dict[str, PartState] = field(default_factory=dict)  # of the parts that were checked
    stopped_in: list[str] = field(default_factory=list)  # parts in which a process ended early
    problem: str = ""
    through: str | None = None
    start: str = ""
    verdicts: dict[tuple[str, str], str] = field(default_factory=dict)  # by part and step

    @property
    def due(self) -> dict[str, list[str]]:
        """The steps that earn a mark, by part. Those of optional chapters earn none."""
        steps = steps_through(self.through, self.start)
        return {part: steps[part] for part in required_parts() if part in steps}

    @property
    def marks(self) -> int:
        return sum(self.states[part].n_passed for part in self.due if part in self.states)

    @property
    def most_marks(self) -> int:
        return sum(len(steps) for steps in self.due.values())

    @property
    def n_steps_not_checked(self) -> int:
        return sum(len(steps) for part, steps in self.due.items() if part not in self.states)

    @property
    def next_state(self) -> PartState | None:
        """The part that is due whose next step is taught first. A part may span two chapters."""
        checked = [self.states[part] for part in self.due if part in self.states]
        waiting = [state for state in checked if state.next_step is not None]
        return min(waiting, key=lambda state: state.chapter or "", default=None)


def progress_of_all(submissions: Sequence[Submission], marking: Marking) -> list[Progress]:
    steps_through(marking.through)  # the lessons are imported now, and not by several threads
    with ThreadPoolExecutor(min(MOST_AT_ONCE, os.cpu_count() or 1)) as pool:
        try:
            return list(pool.map(lambda each: progress_of(each, marking), submissions))
        finally:
            marking.stop.set()  # Ctrl+C ends the processes too, and they must not start again


def progress_of(submission: Submission, marking: Marking) -> Progress:
    """This runs the learner's code. After a crash, a new process goes on with the next part."""
    package = submission.package
    found = package is not None
    progress = Progress(submission.name, found, through=marking.through, start=marking.start)
    if package is None:
        progress.problem = submission.problem
        return progress

    waiting = list(steps_through(marking.through, marking.start))
    seconds_left = marking.seconds
    while waiting and seconds_left > 0 and not marking.stop.is_set():
        started = time.monotonic()
        exit_code, records = _run_worker(package, waiting, marking, seconds_left)
        seconds_left = 0 if exit_code is None else seconds_left - (time.monotonic() - started)
        for record in records:
            if "state" in record:
                progress.states[record["state"]["part"]] = PartState(**record["state"])
            if "verdict" in record:
                progress.verdicts[record["part"], record["step"]] = record["verdict"]
        waiting = [part for part in waiting if part not in progress.states]
        if waiting:
            part = waiting.pop(0)
            progress.stopped_in.append(part)
            progress.problem = progress.problem or _why_it_ended(part, exit_code, records, marking)
    if marking.explains:
        _explain_missing_files(progress)
    return progress


def _explain_missing_files(progress: Progress) -> None:
    for part, steps in progress.due.items():
        if part in progress.states and progress.states[part].status == MISSING:
            for step in steps:
                progress.verdicts[part, step] = say("Your folder has no file {name}.py", name=part)


def _why_it_ended(
    part: str, exit_code: int | None, records: list[dict[str, Any]], marking: Marking
) -> str:
    errors = [record["error"] for record in records if "error" in record]
    if errors:
        return say(
            "An error stopped the check of {part}.py: {error}", part=part, error=errors[0][:200]
        )
    if exit_code is None:
        return say(
            "The limit of {seconds:g} seconds was reached while {part}.py was being checked.",
            seconds=marking.seconds,
            part=part,
        )
    return say(
        "Python ended with exit code {exit_code} while {part}.py was being checked.",
        exit_code=exit_code,
        part=part,
    )


def _run_worker(
    package: Path, parts: list[str], marking: Marking, seconds: float
) -> tuple[int | None, list[dict[str, Any]]]:
    """The exit code, which is None if the time ran out, and the records that were written."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path),
        "OMP_NUM_THREADS": "1",  # several processes run at once, and the tensors are tiny
    }
    chapters = {"through": marking.through, "start": marking.start}
    job = json.dumps({"parts": parts, "explains": marking.explains, **chapters})
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        results = Path(scratch) / "results.jsonl"
        results.touch()
        current_folder = Path(scratch) / "current"  # for any file that the learner's code writes
        current_folder.mkdir()
        try:
            exit_code = subprocess.run(
                [sys.executable, "-m", "course_utils.setup.progress_worker", package, results, job],
                cwd=current_folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=seconds,
            ).returncode
        except subprocess.TimeoutExpired:
            exit_code = None
        whole_lines = results.read_text("utf-8").split("\n")[:-1]
    return exit_code, [json.loads(line) for line in whole_lines]
