"""Draws the map of the course, in the current language: a row of boxes for each group."""

import textwrap
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby

from course_utils.language import current_language, say
from course_utils.syllabus import Lesson, lessons, names
from widgets.charts import BLUE, GREEN, ORANGE, PURPLE, RED

COLOURS = [  # of a box's outline, and of its inside
    (ORANGE, "#fdf0d5"),
    (BLUE, "#dcedf7"),
    (GREEN, "#d9f2ea"),
    (PURPLE, "#f7e6ef"),
    (RED, "#fbe4d5"),
]
WIDTH, LEFT, TOP = 890, 116, 20
BOX_WIDTH, BOX_HEIGHT = 106, 50
REVIEW_WIDTH = 60  # so that a review still fits at the end of a full row
COLUMN_STEP, ROW_STEP = 117, 68
COLUMNS = 6  # a longer group goes on in the next row
LETTERS_IN_A_BOX = 15

FRAME = """\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" \
viewBox="0 0 {width} {height}" role="img" font-family="system-ui, Helvetica, Arial, sans-serif" \
font-size="14" text-anchor="middle" fill="#1a1a1a">
<title>{title}</title>
<style>@media (prefers-color-scheme: dark) {{ :root {{ \
filter: invert(0.92) hue-rotate(180deg) brightness(1.3) }} }}</style>
<defs><marker id="tip" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="8" markerHeight="8" \
markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L10 5L0 10z" fill="#555"/></marker></defs>
{shapes}
</svg>
"""


def course_map() -> str:
    """The first chapter shows the map, and is not on it."""
    shapes = []
    top = TOP
    for index, (group, members) in enumerate(groupby(lessons()[1:], lambda each: each.group)):
        shapes.append(_group_label(names().groups[group][current_language()], top))
        for row in _rows(members):
            shapes.extend(_row(row, top, index))
            top += ROW_STEP

    legend = [say("Under a chapter: the part of my_transformer that you write in it.")]
    if any(lesson.optional for lesson in lessons()):
        legend.append(say("A chapter with a dashed outline is optional."))
    for line in legend:
        shapes.append(_small_text(line, WIDTH // 2, top + 10))
        top += 18
    height = top + 8
    paper = (
        f'<rect x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="10" '
        'fill="#fff" stroke="#ddd"/>'
    )
    title = escape(say("The map of the course, with the parts that you write"))
    return FRAME.format(width=WIDTH, height=height, title=title, shapes="\n".join([paper, *shapes]))


def _rows(group: Iterable[Lesson]) -> list[list[Lesson]]:
    rows: list[list[Lesson]] = [[]]
    for lesson in group:
        if len(rows[-1]) >= COLUMNS and not lesson.is_review:
            rows.append([])
        rows[-1].append(lesson)
    return rows


def _group_label(name: str, top: int) -> str:
    lines = textwrap.wrap(name, 12 if name.isascii() else 7)  # Hangul is nearly twice as wide
    label = escape(lines[0])
    if len(lines) > 1:
        label = f'<tspan dy="{-8 * (len(lines) - 1)}">{label}</tspan>'
        label += "".join(f'<tspan x="10" dy="16">{escape(line)}</tspan>' for line in lines[1:])
    style = 'font-weight="600" text-anchor="start"'
    return f'<text x="10" font-size="13" y="{top + 30}" {style}>{label}</text>'


def _row(chapters: list[Lesson], top: int, group_index: int) -> Iterator[str]:
    outline, inside = COLOURS[group_index % len(COLOURS)]
    for column, lesson in enumerate(chapters):
        left = LEFT + column * COLUMN_STEP
        width = REVIEW_WIDTH if lesson.is_review else BOX_WIDTH
        dashes = ' stroke-dasharray="5 3"' if lesson.optional else ""
        yield (
            f'<rect x="{left}" y="{top}" width="{width}" height="{BOX_HEIGHT}" rx="6" '
            f'fill="{inside}" stroke="{outline}" stroke-width="1.4"{dashes}/>'
        )
        yield from _labels(lesson, left + width // 2, top)

        # Electives that do not build on each other have no arrow between them.
        if column > 0 and (not lesson.optional or chapters[column - 1].number in lesson.needs):
            start, y = left - COLUMN_STEP + BOX_WIDTH, top + BOX_HEIGHT // 2
            yield (
                f'<path d="M{start} {y}L{left - 1} {y}" fill="none" stroke="#555" '
                'stroke-width="1.4" marker-end="url(#tip)"/>'
            )


def _labels(lesson: Lesson, middle: int, top: int) -> Iterator[str]:
    if lesson.is_review:
        title, below = lesson.number, lesson.text.short_title
    else:
        title, below = f"{lesson.number} {lesson.text.short_title}", _parts_label(lesson)
    baseline = top + (21 if below else 30)
    yield f'<text x="{middle}" y="{baseline}" font-size="13">{escape(title)}</text>'
    if below:
        yield _small_text(below, middle, top + 39)


def _parts_label(lesson: Lesson) -> str:
    label = ", ".join(lesson.parts)
    if len(label) <= LETTERS_IN_A_BOX or len(lesson.parts) == 1:
        return label
    begun = {part for each in lessons() if each.number < lesson.number for part in each.parts}
    if begun >= set(lesson.parts):
        return say("extends {count} parts", count=len(lesson.parts))
    return say("{count} parts", count=len(lesson.parts))


def _small_text(text: str, x: int, y: int) -> str:
    return f'<text x="{x}" y="{y}" font-size="12" fill="#555">{escape(text)}</text>'
