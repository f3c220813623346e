"""Lines, points, filled areas and arrows on two numeric axes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any, Literal

import numpy as np

from widgets.charts.arrow_names import Arrow, Point, name_offsets
from widgets.charts.base import Chart, as_array, as_range
from widgets.charts.palette import CYCLE
from widgets.charts.still.sizes import room_for

MARGINS = 80  # pixels beside the plot, for the labels of its axis


@dataclass
class Series:
    """An arrow runs through its two points, and is named at its tip. The rest are in the legend."""

    name: str
    x: Any
    y: Any
    colour: str = ""  # by default, the next one of the palette
    style: Literal["line", "dashed", "dots", "area", "arrow"] = "line"
    thickness: float = 2.0  # in pixels. A thick line still shows under a thin one


@dataclass
class Lines(Chart):
    kind = "Lines"

    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    square: bool = False  # a square plotting area, so that equal limits keep angles true

    def __post_init__(self) -> None:
        self.series = [
            replace(one, x=as_array(one.x), y=as_array(one.y), colour=one.colour or next_colour)
            for one, next_colour in zip(self.series, cycle(CYCLE))
        ]
        well_formed = [one.x.ndim == 1 and one.x.shape == one.y.shape for one in self.series]
        if not self.series or not all(well_formed):
            raise ValueError("Pass one or more series, each with one y for each x.")
        named = {one.name: one.colour for one in self.series if one.name and one.style != "arrow"}
        if not self.legend and len(named) > 1:
            self.legend = named

        every_x = np.concatenate([one.x for one in self.series])
        every_y = np.concatenate([one.y for one in self.series])
        self.x_range = as_range(self.x_limits or _span(every_x, self.log_x, margin=0.02))
        self.y_range = as_range(self.y_limits or _span(every_y, self.log_y, margin=0.06))
        for is_log, limits in [(self.log_x, self.x_range), (self.log_y, self.y_range)]:
            if is_log and min(limits) <= 0:
                raise ValueError(f"A logarithmic axis needs limits above 0, not {limits}.")

    def numbers(self) -> np.ndarray:
        """The first series' x, then its y, then those of the next series."""
        return np.concatenate([np.concatenate([one.x, one.y]) for one in self.series])

    def spec(self) -> dict[str, Any]:
        offsets = self._name_offsets()
        series = [
            {
                "name": one.name,
                "colour": one.colour,
                "style": one.style,
                "thickness": one.thickness,
                "length": len(one.x),
                "name_offset": offsets.get(number),
            }
            for number, one in enumerate(self.series)
        ]
        return super().spec() | {
            "series": series,
            "x_range": self.x_range,
            "y_range": self.y_range,
            "x_ticks": _kind_of_ticks([one.x for one in self.series], self.log_x),
            "y_ticks": _kind_of_ticks([one.y for one in self.series], self.log_y),
            "square": self.square,
        }

    def _name_offsets(self) -> dict[int, Point]:
        """For each arrow, by its place in `series`: where its name goes."""
        width = self.height if self.square else room_for(self) - MARGINS
        arrows = {}
        for number, one in enumerate(self.series):
            if one.style == "arrow" and np.isfinite([one.x, one.y]).all():
                x = width * _shares_of_axis(one.x, self.x_range, self.log_x)
                y = self.height * _shares_of_axis(one.y, self.y_range, self.log_y)
                tail, tip = zip(x[:2].tolist(), y[:2].tolist())
                arrows[number] = Arrow(one.name, tail, tip)
        if not any(arrow.name for arrow in arrows.values()):
            return {}
        return dict(zip(arrows, name_offsets(list(arrows.values()), (width, self.height))))


def _shares_of_axis(values: np.ndarray, limits: tuple[float, float], is_log: bool) -> np.ndarray:
    """0 at the low end of the axis, and 1 at the high end."""
    low, high = np.log10(limits) if is_log else limits
    places = np.log10(values.clip(min=min(limits))) if is_log else values
    return (places - low) / (high - low)


def _kind_of_ticks(parts: list[np.ndarray], is_log: bool) -> str:
    """An axis that counts things, such as blocks or steps, has no tick between two of them."""
    if is_log:
        return "log"
    values = np.concatenate(parts)
    if len(np.unique(values)) > 1 and (values == values.round()).all():
        return "whole"
    return "linear"


def _span(values: np.ndarray, is_log: bool, margin: float) -> tuple[float, float]:
    """Limits that hold every value that can be drawn, with a margin."""
    values = values[np.isfinite(values)].astype(float)
    if is_log:
        values = np.log10(values[values > 0])
    if len(values) == 0:
        return (1.0, 10.0) if is_log else (0.0, 1.0)
    extra = margin * float(np.ptp(values)) or 0.5
    low = float(values.min()) - extra
    high = float(values.max()) + extra
    if not is_log:
        return low, high
    if math.floor(high) <= math.ceil(low):  # ticks are powers of ten, and a scale needs two
        low, high = math.floor(low), math.ceil(high)
    return 10.0**low, 10.0**high
