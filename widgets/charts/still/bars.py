"""Bars, with matplotlib."""

from types import SimpleNamespace

import numpy as np
from matplotlib.axes import Axes

from widgets.charts.formats import amount, exact_number, fixed_number, round_ticks
from widgets.charts.palette import GREY
from widgets.charts.still.fonts import drawable
from widgets.charts.still.sizes import room_for, share_of_row


def draw(ax: Axes, spec: SimpleNamespace, numbers: np.ndarray) -> None:
    n_bars = len(spec.labels)
    rows = np.arange(n_bars)
    low, high = spec.range
    # A bar that passes a limit ends there, and a value that is not finite has no bar.
    base = np.clip(0, low, high)
    ends = np.where(np.isfinite(numbers), numbers, 0).clip(low, high)
    lengths = ends - base

    has_pale_bars = len(numbers) > n_bars
    if has_pale_bars:
        ax.barh(rows, lengths[n_bars:], 0.86, base, color=GREY, alpha=0.45)
    ax.barh(rows, lengths[:n_bars], 0.56 if has_pale_bars else 0.7, base, color=spec.colours)
    write = amount if low == 0 else fixed_number
    for row in range(n_bars):
        text = " " + write(numbers[row], spec.digits)
        ax.text(max(base, ends[row]), row, text, va="center", size=8)

    ticks = round_ticks(low, high, (room_for(spec) - 130) / 70)
    ax.set_xticks(ticks, [exact_number(tick, 6) for tick in ticks])
    ax.set_yticks(rows, [drawable(label, 30) for label in spec.labels])
    room_for_values = 0.08 * (high - low) / share_of_row(spec)
    ax.set_xlim(low, high + room_for_values)
    ax.set_ylim(n_bars - 0.5, -0.5)
    ax.axvline(base, color="black", linewidth=0.6)
