"""A heatmap, with matplotlib."""

from types import SimpleNamespace

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle

from widgets.charts.formats import exact_number, labelled_cells, round_ticks, short_number
from widgets.charts.palette import GREY, ORANGE, colour_at, ink_on, scale_name
from widgets.charts.still.fonts import drawable, text_width
from widgets.charts.still.sizes import room_for

LONGEST_LABEL = 14  # characters
LINE_HEIGHT, SUMS_WIDTH = 13, 36  # pixels


def draw(ax: Axes, spec: SimpleNamespace, values: np.ndarray) -> None:
    n_rows, n_columns = len(spec.rows), len(spec.columns)
    low, high = spec.range
    image = ax.imshow(
        values,
        cmap=colormaps[scale_name(spec.range)].with_extremes(bad=GREY),
        vmin=low,
        vmax=high,
        aspect="auto",
        interpolation="nearest" if max(values.shape) < 300 else "antialiased",
        extent=(-0.5, n_columns - 0.5, n_rows - 0.5, -0.5),
    )
    if spec.show_scale:
        _draw_scale(ax, spec, image)
    _label_axes(ax, spec)

    if spec.tile:
        ax.hlines(np.arange(n_rows) - 0.5, -0.5, n_columns - 0.5, "white", linewidth=1)
        ax.vlines(np.arange(n_columns) - 0.5, -0.5, n_rows - 0.5, "white", linewidth=1)
    elif _cell_width(spec) >= 31 and spec.height / n_rows >= 16:
        _write_values(ax, spec, values)
    if spec.sums:
        _write_sums(ax, spec)
    if spec.outline:
        _outline(ax, spec)


def room_for_column_labels(spec: SimpleNamespace) -> float:
    """Pixels of height, beyond the one line that every chart has."""
    if _column_angle(spec) == 0:
        return 0
    return max(35, 0.8 * _widest(spec.columns) - 15)


def _draw_scale(ax: Axes, spec: SimpleNamespace, image: AxesImage) -> None:
    pixel = 1 / (_cell_width(spec) * len(spec.columns))  # as a share of the plot's width
    gap = 10 + SUMS_WIDTH if spec.sums else 10
    bar_axes = ax.inset_axes((1 + gap * pixel, 0, 10 * pixel, 1))
    bar = ax.figure.colorbar(image, cax=bar_axes, label=drawable(spec.value_label))
    low, high = spec.range
    ticks = round_ticks(low, high, min(5, spec.height / 30))
    bar.set_ticks(ticks, labels=[exact_number(tick, 3) for tick in ticks])


def _widest(labels: list[str]) -> float:
    return max(text_width(drawable(label, LONGEST_LABEL)) for label in labels)


def _cell_width(spec: SimpleNamespace) -> float:
    plot_width = room_for(spec) - _widest(spec.rows) - (110 if spec.show_scale else 45)
    if spec.sums:
        plot_width -= SUMS_WIDTH
    return max(plot_width, 40) / len(spec.columns)


def _column_angle(spec: SimpleNamespace) -> int:
    """Words that do not fit are turned. Numbers stay level, and some are left out."""
    are_numbers = all(label.isdigit() for label in spec.columns)
    if are_numbers or _widest(spec.columns) <= _cell_width(spec):
        return 0
    return 55 if _cell_width(spec) >= 17 else 90


def _label_axes(ax: Axes, spec: SimpleNamespace) -> None:
    chosen_row, chosen_column = spec.outline or (None, None)
    row_height = spec.height / len(spec.rows)
    rows = labelled_cells(len(spec.rows), LINE_HEIGHT / row_height, chosen_row)
    ax.set_yticks(rows, [drawable(spec.rows[row], LONGEST_LABEL) for row in rows])

    angle = _column_angle(spec)
    needed = _widest(spec.columns) if angle == 0 else LINE_HEIGHT - 1
    if angle == 0 and needed > _cell_width(spec):
        needed += 8  # a clear gap between numbers, or "100" and "120" would read as one
    columns = labelled_cells(len(spec.columns), needed / _cell_width(spec), chosen_column)
    labels = [drawable(spec.columns[column], LONGEST_LABEL) for column in columns]
    if angle == 0:
        ax.set_xticks(columns, labels)
    else:
        ax.set_xticks(
            columns, labels, rotation=angle, ha="right", va="center", rotation_mode="anchor"
        )


def _write_values(ax: Axes, spec: SimpleNamespace, values: np.ndarray) -> None:
    low, high = spec.range
    for (row, column), value in np.ndenumerate(values):
        fill = GREY
        if np.isfinite(value):
            fill = colour_at(scale_name(spec.range), (value - low) / (high - low))
        text = short_number(value)
        ax.text(column, row, text, ha="center", va="center", color=ink_on(fill), size=7.5)


def _write_sums(ax: Axes, spec: SimpleNamespace) -> None:
    x = len(spec.columns) - 0.5 + 0.6 * SUMS_WIDTH / _cell_width(spec)
    for row, total in enumerate(spec.sums):
        ax.text(x, row, total, ha="center", va="center", size=7.5)
    ax.text(x, len(spec.rows) - 0.4, drawable(spec.sum_label), ha="center", va="top", size=7.5)


def _outline(ax: Axes, spec: SimpleNamespace) -> None:
    row, column = spec.outline
    n_rows, n_columns = len(spec.rows), len(spec.columns)
    top, height = (0, n_rows) if row is None else (row, 1)
    left, width = (0, n_columns) if column is None else (column, 1)
    pixel = n_rows / spec.height  # the frame stands off, so that it does not cover a thin row
    corner = (left - 0.5, top - 0.5 - pixel)
    frame = Rectangle(corner, width, height + 2 * pixel, fill=False, color=ORANGE, linewidth=1.5)
    frame.set_clip_on(False)
    ax.add_patch(frame)
