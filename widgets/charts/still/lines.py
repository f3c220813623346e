"""Lines, points, areas and arrows, with matplotlib."""

from types import SimpleNamespace

import numpy as np
from matplotlib.axes import Axes

from widgets.charts.formats import exact_number, round_ticks
from widgets.charts.still.fonts import drawable
from widgets.charts.still.sizes import room_for

POINTS_PER_PIXEL = 0.8


def draw(ax: Axes, spec: SimpleNamespace, numbers: np.ndarray) -> None:
    start = 0
    for fields in spec.series:
        series = SimpleNamespace(**fields)
        end = start + 2 * series.length
        x, y = numbers[start:end].reshape(2, series.length)
        start = end
        _draw_series(ax, series, x, y)

    if spec.x_ticks == "log":
        ax.set_xscale("log")
    if spec.y_ticks == "log":
        ax.set_yscale("log")
    x_count = spec.height / 45 if spec.square else (room_for(spec) - 80) / 70
    x_ticks = round_ticks(spec.x_range[0], spec.x_range[1], x_count, spec.x_ticks)
    y_ticks = round_ticks(spec.y_range[0], spec.y_range[1], spec.height / 45, spec.y_ticks)
    ax.set_xticks(x_ticks, [exact_number(tick, 6) for tick in x_ticks])
    ax.set_yticks(y_ticks, [exact_number(tick, 6) for tick in y_ticks])
    ax.minorticks_off()
    ax.set(xlim=spec.x_range, ylim=spec.y_range)
    ax.grid(alpha=0.25)
    if spec.square:
        ax.set_box_aspect(1)


def _draw_series(ax: Axes, series: SimpleNamespace, x: np.ndarray, y: np.ndarray) -> None:
    if series.style == "arrow":
        _draw_arrow(ax, series, tail=(x[0], y[0]), tip=(x[1], y[1]))
    elif series.style == "dots":
        ax.plot(x, y, "o", color=series.colour, markersize=7 if len(x) < 30 else 2.5)
    else:
        dashes = "--" if series.style == "dashed" else "-"
        ax.plot(x, y, dashes, color=series.colour, linewidth=POINTS_PER_PIXEL * series.thickness)
        if series.style == "area":
            ax.fill_between(x, y, color=series.colour, alpha=0.3, linewidth=0)


def _draw_arrow(
    ax: Axes, series: SimpleNamespace, tail: tuple[float, float], tip: tuple[float, float]
) -> None:
    style = {"arrowstyle": "-|>", "color": series.colour, "lw": 2, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", tip, tail, arrowprops=style)
    right, up = series.name_offset or (0, 0)
    offset = (POINTS_PER_PIXEL * right, POINTS_PER_PIXEL * up)
    name = drawable(series.name)
    ax.annotate(name, tip, offset, textcoords="offset points", ha="center", va="center")
