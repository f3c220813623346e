"""Marks the things to try that a reader of the site cannot do, and their answers.

The things to try are the numbered list in the prose before an explorer. The paragraph before the
list has the number 0, and the paragraph after it has the number after the last. The answers are the
list that is folded at the start of the cell after the explorer.
"""

import re
from html import escape
from typing import Any

from course_utils.language import say
from course_utils.syllabus import lesson_numbered
from tools.site.recording.plans import plans_of

Cell = dict[str, Any]
ITEM = re.compile(r"(\d+\. )(.*)")
SENTENCE_END = re.compile(r"[.?!] ")


def with_notebook_tasks_marked(cells: list[Cell], chapter: str) -> list[Cell]:
    cells = list(cells)
    for plan in plans_of(lesson_numbered(chapter)):
        place = [cell["id"] for cell in cells].index(plan.cell)
        before = prose_before(cells, place)
        tasks, answers = lines_of(cells[before]), lines_of(cells[place + 1])
        task_lines, answer_lines = numbered_lines(tasks), _answer_lines(answers)
        for number in [*plan.notebook_only, *plan.notebook_only_at_end]:
            if number not in task_lines:
                raise ValueError(f"{plan.name} has no thing to try with the number {number}.")
            line = task_lines[number]
            tasks[line] = _marked(tasks[line], whole=number in plan.notebook_only)
            if number in plan.notebook_only and number in answer_lines:
                answers[answer_lines[number]] = _marked(answers[answer_lines[number]], whole=True)
        cells[before] = cells[before] | {"source": "\n".join(tasks)}
        cells[place + 1] = cells[place + 1] | {"source": "\n".join(answers)}
    return cells


def prose_before(cells: list[Cell], place: int) -> int:
    """A cell of code may stand between an explorer and its things to try."""
    return max(i for i in range(place) if cells[i]["cell_type"] == "markdown")


def lines_of(cell: Cell) -> list[str]:
    return "".join(cell["source"]).split("\n")


def numbered_lines(lines: list[str]) -> dict[int, int]:
    """The line of each thing to try, by its number. With no list, the last paragraph is 0."""
    written = [place for place, line in enumerate(lines) if line]
    starts = [i for i, place in enumerate(written) if lines[place].startswith("1. ")]
    if not starts:
        return dict(enumerate(written[-1:]))
    if starts[-1] == 0:
        return dict(enumerate(written, start=1))
    return dict(enumerate(written[starts[-1] - 1 :]))


def _answer_lines(lines: list[str]) -> dict[int, int]:
    is_folded = lines[0].startswith("<details>")
    folded = lines[: lines.index("</details>")] if is_folded else []
    return dict(enumerate((i for i, line in enumerate(folded) if ITEM.match(line)), start=1))


def _marked(line: str, whole: bool) -> str:
    item = ITEM.match(line)
    start = item.end(1) if item else 0
    if not whole:
        start = max((end.end() for end in SENTENCE_END.finditer(line)), default=start)
    label = escape(say("Only in the notebook"))
    return f'{line[:start]}<span class="notebook-only"><small>{label}</small> {line[start:]}</span>'
