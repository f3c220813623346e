"""What `transformer-course progress` prints: for one learner, for a class, and as CSV."""

import csv
import io
import textwrap
import unicodedata
from collections.abc import Sequence

from course_utils.files.spreadsheets import BYTE_ORDER_MARK, as_text
from course_utils.language import say
from course_utils.projects.checking import STARTED, status_in_words, steps_through
from course_utils.projects.judge import FAILED, MISSING, NOT_STARTED, PASSED
from course_utils.setup.folder_progress import Progress
from course_utils.syllabus import optional_parts

STOPPED = "stopped"
NOT_CHECKED = "not checked"
LONGEST_CELL = 30_000  # characters. A cell of Excel holds 32,767


def learner_table(progress: Progress) -> str:
    """A row for each part, and then the next step."""
    if not progress.found:
        return _problem_of(progress)
    rows = [[say("Part"), say("Status"), say("Steps that pass")]]
    for part in _parts_to_show([progress]):
        state = progress.states.get(part)
        steps = (
            say("{passed} of {total}", passed=state.n_passed, total=len(state.steps))
            if state
            else ""
        )
        rows.append([_heading(part), _in_words(_status(progress, part)), steps])
    total = say("Marks: {marks}. Each step that passes earns one.", marks=_total(progress))
    paragraphs = [_name(progress), _aligned(rows), total]
    if progress.problem:
        paragraphs.append(_printable(progress.problem))
    if not progress.n_steps_not_checked:
        paragraphs.append(_advice(progress))
    return "\n\n".join(paragraphs)


def class_table(everyone: Sequence[Progress]) -> str:
    """A row for each folder, and then what went wrong in any of them."""
    parts = _parts_to_show(everyone)
    rows = [[say("Folder"), say("Marks"), *map(_heading, parts), say("Next step")]]
    for progress in everyone:
        cells = [_in_short(progress, part) for part in parts]
        rows.append([_name(progress), _total(progress), *cells, _next_in_a_cell(progress)])
    problems = [_problem_of(progress) for progress in everyone if progress.problem]
    legend = say(
        "pass: every step passes.  3/6: three of six steps pass.  FAIL: a step fails."
        "\n-: not started.  none: the file is missing.  STOP: the check ended "
        "here.  ?: not checked."
    )
    return "\n\n".join([_aligned(rows), legend, "\n".join(problems)]).rstrip()


def verdicts_of_all(everyone: Sequence[Progress]) -> str:
    """For each learner with a step that fails, their name, and under it the reasons."""
    return "".join(
        f"\n{_name(progress)}\n\n{textwrap.indent(_verdicts(progress), '    ')}\n"
        for progress in everyone
        if progress.verdicts
    )


def csv_table(everyone: Sequence[Progress], why: bool = False) -> str:
    """The chapters alone decide the columns. Optional parts count in no total."""
    steps = steps_through(everyone[0].through, everyone[0].start)
    headings = [say("folder"), say("marks"), say("out of"), say("steps not checked")]
    headings += [*map(_heading, steps), say("parts passed"), say("next step"), say("problem")]
    headings += [f"{_heading(part)}: {step}" for part in steps for step in steps[part]]
    headings += [say("why")] if why else []
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(headings)
    # Some countries' spreadsheets also split at a semicolon, unless it is inside quotes.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for progress in everyone:
        statuses = {part: _status(progress, part) for part in steps}
        writer.writerow(
            [
                as_text(_name(progress)),
                progress.marks if progress.found else "",
                progress.most_marks,
                progress.n_steps_not_checked,
                *map(_in_words, statuses.values()),
                sum(statuses[part] == PASSED for part in progress.due),
                _next_in_a_cell(progress),
                _printable(progress.problem),
                *[_mark_of_step(progress, part, step) for part in steps for step in steps[part]],
                *([_verdicts_in_a_cell(progress)] if why else []),
            ]
        )
    return BYTE_ORDER_MARK + text.getvalue()


def _verdicts(progress: Progress) -> str:
    """Steps that fail for one reason, such as a syntax error in their file, are named together."""
    steps_with: dict[tuple[str, str], list[str]] = {}
    for (part, step), verdict in progress.verdicts.items():
        steps_with.setdefault((part, verdict), []).append(step)
    text = "\n\n".join(
        f"{part}: {', '.join(steps)}\n{verdict}" for (part, verdict), steps in steps_with.items()
    )
    return "\n".join(map(_printable, text.split("\n")))


def _verdicts_in_a_cell(progress: Progress) -> str:
    text = _verdicts(progress)
    return text if len(text) <= LONGEST_CELL else text[:LONGEST_CELL] + "…"


def _mark_of_step(progress: Progress, part: str, step: str) -> int | str:
    """A step that was not checked has an empty cell, and not a 0."""
    if part not in progress.states:
        return ""
    return int(progress.states[part].steps.get(step) == PASSED)


def _total(progress: Progress) -> str:
    if not progress.found:
        return "?"
    total = say("{passed} of {total}", passed=progress.marks, total=progress.most_marks)
    if progress.n_steps_not_checked:
        return say("{total} ({n} not checked)", total=total, n=progress.n_steps_not_checked)
    return total


def _parts_to_show(everyone: Sequence[Progress]) -> list[str]:
    """The parts that are due, and then those optional ones that somebody has begun."""
    begun = [
        part
        for part in optional_parts()
        if any(_status(each, part) in (PASSED, STARTED, FAILED, STOPPED) for each in everyone)
    ]
    return [*everyone[0].due, *begun]


def _heading(part: str) -> str:
    return say("{title} (optional)", title=part) if part in optional_parts() else part


def _status(progress: Progress, part: str) -> str:
    if part in progress.states:
        return progress.states[part].status
    return STOPPED if part in progress.stopped_in else NOT_CHECKED


def _in_short(progress: Progress, part: str) -> str:
    status = _status(progress, part)
    if status in (STARTED, FAILED):
        state = progress.states[part]
        share = f"{state.n_passed}/{len(state.steps)}"
        return share if status == STARTED else share + " " + say("FAIL")
    short = {
        PASSED: say("pass"),
        NOT_STARTED: "-",
        MISSING: say("none"),
        STOPPED: say("STOP"),
        NOT_CHECKED: "?",
    }
    return short[status]


def _in_words(status: str) -> str:
    ended_early = {STOPPED: say("stopped"), NOT_CHECKED: say("not checked")}
    return ended_early.get(status) or status_in_words(status)


def _advice(progress: Progress) -> str:
    state = progress.next_state
    if state is None or state.next_step is None:
        if progress.start:
            return say("Every step that is due passes.")
        if progress.through is not None:
            return say("Every step through chapter {chapter} passes.", chapter=progress.through)
        if all(_status(progress, part) == PASSED for part in _parts_to_show([progress])):
            return say("Every part passes.")
        return say("Every required part passes.")
    step, part, chapter = state.next_step, state.part, state.chapter
    if state.status == MISSING:
        return say(
            "Next step: run `transformer-course`, which puts back the missing file {part}.py.",
            part=part,
        )
    if state.steps[step] == FAILED:
        return say(
            "Next step: make {step} in {part}.py pass. To see why it fails, add --why to this "
            'command, or run this in chapter {chapter}:\n  check_part("{part}", step="{step}")',
            step=step,
            part=part,
            chapter=chapter,
        )
    return say(
        "Next step: write {step} in {part}.py. Chapter {chapter} teaches it.",
        step=step,
        part=part,
        chapter=chapter,
    )


def _next_in_a_cell(progress: Progress) -> str:
    state = progress.next_state
    if state is None or progress.n_steps_not_checked:
        return ""
    return say(
        "{part}: {step} (chapter {chapter})",
        part=state.part,
        step=state.next_step,
        chapter=state.chapter,
    )


def _problem_of(progress: Progress) -> str:
    return f"{_name(progress)}: {_printable(progress.problem)}"


def _name(progress: Progress) -> str:
    """macOS may store Hangul as separate letters, which other systems do not show as syllables."""
    return _printable(unicodedata.normalize("NFC", str(progress.folder)))


def _printable(text: str) -> str:
    """Line breaks, other control characters and undecodable bytes are written as escapes."""
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character) in ("Cc", "Cs") else character
        for character in text
    )


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(_width(cell) for cell in column) for column in zip(*rows)]
    lines = []
    for row in rows:
        cells = [cell + " " * (width - _width(cell)) for cell, width in zip(row, widths)]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    """A Hangul syllable takes two columns of a terminal."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
