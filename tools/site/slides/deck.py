"""A chapter's ideas as slides. An idea that is too long for one is split, and never squeezed."""

import json
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from course_utils.language import ENGLISH
from course_utils.setup.editions import contents_in
from course_utils.syllabus import Lesson, check_names
from tools.paths import NOTEBOOKS
from tools.site.addresses import deck_address
from tools.site.cells import outputs_of
from tools.site.markup import Markup
from tools.site.recording.plans import plans_of, slide_choices_of
from tools.site.slides.blocks import blocks_of
from tools.site.slides.ideas import Idea, ideas_of
from tools.site.slides.pieces import HEIGHT, LINE, Piece, pieces_of
from tools.site.things_to_try import with_notebook_tasks_marked

MOST_POINTS = 6  # sentences or items on one slide
OWN_ANSWER = "your-diagnosis"  # the cell of a review that runs the learner's answer
PROBE = "probe"  # the cell of a review whose output means nothing without its input


@dataclass(frozen=True)
class Slide:
    """All but the id and the kind is HTML."""

    id: str  # its cell's id, and its number among that cell's slides
    kind: str
    section: str
    heading: str
    body: str
    notes: str
    things_to_try: list[str]
    task: str


def slides_of(lesson: Lesson, language: str, site: Path) -> list[Slide]:
    address = deck_address(lesson.notebook, language)
    markup = Markup(f"notebooks/{lesson.notebook}", language, page=address)
    cells = json.loads(contents_in(language, NOTEBOOKS, Path(lesson.notebook)))["cells"]
    choices = slide_choices_of(lesson)
    ids = [cell["id"] for cell in cells]
    named = [*choices.add, *choices.drop, *choices.code]
    check_names(named, ids, lesson.folder / "site.toml", "slides")

    dropped = [*choices.drop, OWN_ANSWER]
    cells = with_notebook_tasks_marked(cells, lesson.number)
    blocks = blocks_of(
        [cell for cell in cells if cell["id"] not in dropped],
        lambda cell: outputs_of(cell, lesson.number, markup, site, address, language),
        explorers=[plan.cell for plan in plans_of(lesson)],
        with_code=[PROBE] if lesson.is_review else choices.code,
    )
    # A review is nothing but its problems.
    added = ids if lesson.is_review else [*choices.add, *choices.code]
    terms = [name if language == ENGLISH else term.korean for name, term in lesson.terms.items()]
    return as_slides(ideas_of(blocks, terms, added), markup)


def as_slides(ideas: list[Idea], markup: Markup) -> list[Slide]:
    slides = []
    counts: Counter[str] = Counter()
    for idea in ideas:
        section, heading = markup.render_line(idea.section), markup.render_line(idea.heading)
        notes = "".join(markup.render(block.text) for block in idea.notes)
        things_to_try = [markup.render(item) for item in idea.things_to_try]
        task = markup.render(idea.task)
        for pieces in split([piece for block in idea.shown for piece in pieces_of(block, markup)]):
            counts[idea.cell] += 1
            name = f"{idea.cell}-{counts[idea.cell]}"
            body = "".join(piece.html for piece in pieces)
            slides.append(
                Slide(name, idea.kind, section, heading, body, notes, things_to_try, task)
            )
    return slides


def split(pieces: list[Piece]) -> list[list[Piece]]:
    """As few slides as will hold them. Slides with no picture are filled about equally."""
    fewest = _filled(pieces, HEIGHT)
    if all(piece.kind != "picture" for piece in pieces):
        for room in range(HEIGHT // 3, HEIGHT, LINE // 2):
            if len(even := _filled(pieces, room)) <= len(fewest):
                return even

    # The text that follows a picture speaks of it, so the picture stays if there is room.
    for before, slide in pairwise(fewest):
        pictures = [piece for piece in before if piece.kind == "picture"][-1:]
        if all(piece.kind == "text" for piece in slide) and _fit([*pictures, *slide], HEIGHT):
            # One last sentence may mean nothing without the one before it.
            is_alone = len(slide) == 1 and len(before) > 1 and before[-1].kind == "text"
            if is_alone and _fit([*pictures, before[-1], *slide], HEIGHT):
                slide.insert(0, before.pop())
            slide[:0] = pictures
    return fewest


def _filled(pieces: list[Piece], room: float) -> list[list[Piece]]:
    slides: list[list[Piece]] = [[]]
    for piece in pieces:
        last = slides[-1]
        last.append(piece)
        if len(last) > 1 and not _fit(last, room):
            start = len(last) - 1  # what leads in to the piece goes along, if all of it fits
            while start and _leads_in(last[start - 1], last[start]):
                start -= 1
            if cut := start if _fit(last[start:], HEIGHT) else -1:
                slides[-1:] = [last[:cut], last[cut:]]
    return slides


def _leads_in(piece: Piece, following: Piece) -> bool:
    return piece.leads_in or (piece.kind, following.kind) == ("text", "display")


def _fit(pieces: list[Piece], room: float) -> bool:
    n_points = sum(piece.kind == "text" for piece in pieces)
    return sum(piece.height for piece in pieces) <= room and n_points <= MOST_POINTS
