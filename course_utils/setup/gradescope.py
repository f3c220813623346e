"""One learner's marks, as the file `results.json` that Gradescope's autograder reads."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from course_utils.checker.catalogue import find_part
from course_utils.files.writing import replacing
from course_utils.language import say
from course_utils.projects.checking import status_in_words
from course_utils.projects.judge import PASSED
from course_utils.setup.folder_progress import Progress
from course_utils.setup.submissions import Submission


def only_submission(submissions: Sequence[Submission]) -> Submission:
    """Gradescope marks one learner at a time. If two packages are there, neither is chosen."""
    with_package = [each for each in submissions if each.package is not None]
    if len(with_package) <= 1:
        return (with_package or submissions)[0]
    problem = say(
        "There are several packages: {names}. Hand in one my_transformer folder.",
        names=", ".join(str(each.name) for each in with_package),
    )
    return Submission(with_package[0].name.parent, problem=problem)


def write_results(progress: Progress, path: Path) -> None:
    """Each step that is due is a test of one mark. Gradescope shows every text as plain text."""
    tests = [_test(progress, part, step) for part, steps in progress.due.items() for step in steps]
    results = {"score": progress.marks, "output": progress.problem, "tests": tests}
    with replacing(path) as draft:
        draft.write_text(json.dumps(results, indent=1) + "\n", "utf-8")


def _test(progress: Progress, part: str, step: str) -> dict[str, Any]:
    state = progress.states.get(part)
    passed = state is not None and state.steps[step] == PASSED
    if state is None:
        output = say("not checked")
    else:
        output = progress.verdicts.get((part, step)) or status_in_words(state.steps[step])
    chapter = find_part(part).step(step).chapter
    return {
        "name": say("{part}: {step} (chapter {chapter})", part=part, step=step, chapter=chapter),
        "score": int(passed),
        "max_score": 1,
        "status": "passed" if passed else "failed",
        "output": output,
    }
