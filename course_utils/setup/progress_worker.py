"""The process that checks one learner's folder: `python -m … FOLDER RESULTS JOB`.

It writes a line of JSON to the file RESULTS as soon as each part is done. So nothing that the
learner's code prints is mistaken for a result, and a crash loses no part that was finished.
"""

import dataclasses
import json
import os
import sys
from pathlib import Path
from typing import Any

from course_utils.projects.checking import check_part, each_part_state
from course_utils.projects.judge import FAILED


def check_folder(
    folder: Path, results: Path, parts: list[str], through: str | None, start: str, explains: bool
) -> None:
    try:
        failed = []
        for state in each_part_state(folder, parts, through, start):
            _append(results, {"state": dataclasses.asdict(state)})
            failed += [(state.part, step) for step in state.steps if state.steps[step] == FAILED]
        if explains:  # after all the marks, so that it cannot use up their time
            for part, step in failed:
                verdict = check_part(part, folder, step=step)
                _append(results, {"part": part, "step": step, "verdict": verdict.message})
    except BaseException as error:
        _append(results, {"error": f"{type(error).__name__}: {error}"})


def _append(results: Path, record: dict[str, Any]) -> None:
    with results.open("a", encoding="utf-8") as file:
        file.write(json.dumps(record) + "\n")


if __name__ == "__main__":
    check_folder(Path(sys.argv[1]), Path(sys.argv[2]), **json.loads(sys.argv[3]))
    os._exit(0)  # an ordinary exit would wait for any thread that the learner's code has started
