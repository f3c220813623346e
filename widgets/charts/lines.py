"""Lines, points, filled areas and arrows on two numeric axes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from widgets.charts.base import Chart, as_array
from widgets.charts.fonts import drawable, text_width
from widgets.charts.palette import CYCLE


@dataclass
class Series:
    """An arrow runs through its two points, and is named at its tip. The rest are in the legend."""

    name: str
    x: Any
    y: Any
    colour: str = ""  # by default, the next one of the palette
    style: Literal["line", "dashed", "dots", "area", "arrow"] = "line"


@dataclass
class Lines(Chart):
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    square: bool = False  # a square plotting area, so that equal limits keep angles true

    def __post_init__(self) -> None:
        self.series = [
            replace(s, x=as_array(s.x), y=as_array(s.y), colour=s.colour or CYCLE[i % len(CYCLE)])
            for i, s in enumerate(self.series)
        ]
        if not self.series or any(s.x.ndim != 1 or s.x.shape != s.y.shape for s in self.series):
            raise ValueError("Pass one or more series, each with one y for each x.")
        named = {s.name: s.colour for s in self.series if s.name and s.style != "arrow"}
        self.legend = self.legend or (named if len(named) > 1 else {})
        self.x_range = self.x_limits or _span([s.x for s in self.series], self.log_x, 0.02)
        self.y_range = self.y_limits or _span([s.y for s in self.series], self.log_y, 0.06)

    def numbers(self) -> np.ndarray:
        return np.concatenate([axis for s in self.series for axis in (s.x, s.y)])

    def spec(self) -> dict[str, Any]:
        series = [
            {"name": s.name, "colour": s.colour, "style": s.style, "length": len(s.x)}
            for s in self.series
        ]
        keys = ("log_x", "log_y", "x_range", "y_range", "square")
        return super().spec() | {key: getattr(self, key) for key in keys} | {"series": series}

    def draw(self, ax: Axes) -> None:
        for s in self.series:
            if s.style == "arrow":
                _draw_arrow(ax, s)
            elif s.style == "dots":
                ax.plot(s.x, s.y, "o", color=s.colour, markersize=7 if len(s.x) < 30 else 2.5)
            else:
                ax.plot(s.x, s.y, "--" if s.style == "dashed" else "-", color=s.colour, lw=1.6)
                if s.style == "area":
                    ax.fill_between(s.x, s.y, color=s.colour, alpha=0.3, linewidth=0)
        ax.set(xscale="log" if self.log_x else "linear", yscale="log" if self.log_y else "linear")
        ax.set(xlim=self.x_range, ylim=self.y_range)
        for axis, is_log in ((ax.xaxis, self.log_x), (ax.yaxis, self.log_y)):
            if is_log:
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter(NullFormatter())
        ax.grid(alpha=0.25)
        if self.square:
            ax.set_box_aspect(1)


def _draw_arrow(ax: Axes, s: Series) -> None:
    tail, tip = np.array([s.x, s.y]).T
    style = {"arrowstyle": "-|>", "color": s.colour, "lw": 2, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", tuple(tip), tuple(tail), arrowprops=style)
    dx, dy = (tip - tail) / (np.linalg.norm(tip - tail) or 1)
    past_the_tip = dx * (text_width(s.name) / 3 + 3), dy * 7
    place: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center"}
    ax.annotate(drawable(s.name), tuple(tip), past_the_tip, **place)


def _span(parts: list[np.ndarray], log: bool, margin: float) -> tuple[float, float]:
    values = np.concatenate(parts).astype(float)
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    if not len(values):
        return (1.0, 10.0) if log else (0.0, 1.0)
    values = np.log10(values) if log else values
    extra = margin * float(np.ptp(values)) or 0.5
    low, high = float(values.min()) - extra, float(values.max()) + extra
    if not log:
        return low, high
    if math.floor(high) <= math.ceil(low):  # ticks are powers of ten, and a scale needs two
        low, high = math.floor(low), math.ceil(high)
    return 10.0**low, 10.0**high
