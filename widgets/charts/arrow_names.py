"""Where the names of arrows go, so that each can be read. Everything is in pixels, with y up."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from widgets.charts.still.fonts import text_width

HALF_HEIGHT, GAP = 7, 4  # of a name, and between a name and its tip
TURNS = (0, 45, -45, 90, -90, 135, -135, 180)  # degrees from straight ahead, the best first

Point = tuple[float, float]


class Arrow(NamedTuple):
    name: str
    tail: Point
    tip: Point


class _Box(NamedTuple):
    x: float  # of its middle
    y: float
    half_width: float


def name_offsets(arrows: Sequence[Arrow], size: Point) -> list[Point]:
    """For each arrow, the step from its tip to the middle of its name, in a plot of this size."""
    shafts = np.concatenate([np.linspace(arrow.tail, arrow.tip, 30) for arrow in arrows])
    taken: list[_Box] = []
    offsets = []
    for arrow in arrows:
        if not arrow.name:
            offsets.append((0.0, 0.0))
            continue
        box = min(_places(arrow), key=lambda place: _faults(place, taken, shafts, size))
        taken.append(box)
        offsets.append((round(box.x - arrow.tip[0], 1), round(box.y - arrow.tip[1], 1)))
    return offsets


def _places(arrow: Arrow) -> Iterator[_Box]:
    """Around the tip, and then one line further out."""
    (tail_x, tail_y), (tip_x, tip_y) = arrow.tail, arrow.tip
    ahead = math.atan2(tip_y - tail_y, tip_x - tail_x)
    half_width = text_width(arrow.name) / 2
    for gap in (GAP, GAP + 2 * HALF_HEIGHT):
        for turn in TURNS:
            angle = ahead + math.radians(turn)
            dx, dy = math.cos(angle), math.sin(angle)
            to_the_edge = 1 / max(abs(dx) / half_width, abs(dy) / HALF_HEIGHT)
            distance = to_the_edge + gap
            yield _Box(tip_x + dx * distance, tip_y + dy * distance, half_width)


def _faults(box: _Box, taken: list[_Box], shafts: np.ndarray, size: Point) -> tuple[bool, ...]:
    """The worst first: it covers another name, it leaves the plot, or it covers an arrow."""
    width, height = size
    covers_a_name = any(
        abs(box.x - other.x) < box.half_width + other.half_width + GAP
        and abs(box.y - other.y) < 2 * HALF_HEIGHT
        for other in taken
    )
    fits_across = box.half_width <= box.x <= width - box.half_width
    fits_up = HALF_HEIGHT <= box.y <= height - HALF_HEIGHT
    is_under_it = np.abs(shafts - (box.x, box.y)) < (box.half_width, HALF_HEIGHT)  # (points, 2)
    return covers_a_name, not (fits_across and fits_up), bool(is_under_it.all(axis=1).any())
