"""A matrix as colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from widgets.charts.base import FIGURE_WIDTH, Chart, as_array, short_number
from widgets.charts.fonts import drawable, text_width
from widgets.charts.palette import GREY, ORANGE, colour_at, ink_on, scale_colours, scale_name


@dataclass
class Heatmap(Chart):
    """`values` is (rows, columns), or (rows, columns, n, n) for a grid of thumbnails.

    A value that is not finite, such as a masked score, is grey.
    """

    values: Any
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    value_label: str = "value"
    limits: tuple[float, float] | None = None  # by default, wide enough for every value
    outline: tuple[int | None, int | None] | None = None  # (row, column); None means all
    hover_lights: str = ""  # "row" or "column": what lights up with the cell under the pointer

    def __post_init__(self) -> None:
        values = as_array(self.values)
        if values.ndim not in (2, 4) or values.size == 0:
            raise ValueError(f"A heatmap needs (rows, columns) of values, not {values.shape}.")
        n_rows, n_columns = values.shape[:2]
        self.range = self.limits or _fitting_limits(values)
        self.tile = values.shape[2] + 2 if values.ndim == 4 else 0
        if self.tile:
            # A border, so that the lines between thumbnails hide none of their values.
            values = np.pad(values, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=self.range[0])
            values = values.transpose(0, 2, 1, 3).reshape(n_rows * self.tile, -1)
        self.values = values
        self.rows = [str(label) for label in self.rows or range(n_rows)]
        self.columns = [str(label) for label in self.columns or range(n_columns)]
        if (len(self.rows), len(self.columns)) != (n_rows, n_columns):
            raise ValueError(f"Pass {n_rows} row labels and {n_columns} column labels.")

    def numbers(self) -> np.ndarray:
        return self.values

    def spec(self) -> dict[str, Any]:
        keys = ("rows", "columns", "value_label", "range", "outline", "hover_lights", "tile")
        scale = {"scale": scale_colours(scale_name(self.range))}
        return super().spec() | {key: getattr(self, key) for key in keys} | scale

    @property
    def _cell_width(self) -> float:
        labels = max(text_width(label[:14]) for label in self.rows)
        return (self.width * FIGURE_WIDTH - labels - 110) / len(self.columns)

    @property
    def _slanted(self) -> bool:
        widest = max(map(text_width, self.columns))
        return widest > self._cell_width and not "".join(self.columns).isdigit()

    def figure_height(self) -> float:
        return super().figure_height() + 35 * self._slanted

    def draw(self, ax: Axes) -> None:
        n_rows, n_columns, (low, high) = len(self.rows), len(self.columns), self.range
        scale = scale_name(self.range)
        image = ax.imshow(
            self.values,
            cmap=colormaps[scale].with_extremes(bad=GREY),
            vmin=low,
            vmax=high,
            aspect="auto",
            interpolation="nearest" if max(self.values.shape) < 300 else "antialiased",
            extent=(-0.5, n_columns - 0.5, n_rows - 0.5, -0.5),
        )
        ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.03, 1)), label=self.value_label)
        ys = range(0, n_rows, _label_step(13 * n_rows / self.height))
        ax.set_yticks(ys, [drawable(self.rows[i], 14) for i in ys])
        needed = 15 if self._slanted else max(map(text_width, self.columns))
        xs = range(0, n_columns, _label_step(needed / self._cell_width))
        slant: Any = (
            {"rotation": 55, "ha": "right", "rotation_mode": "anchor"} if self._slanted else {}
        )
        ax.set_xticks(xs, [drawable(self.columns[i], 14) for i in xs], **slant)

        if self.tile:
            ax.hlines(np.arange(n_rows) - 0.5, -0.5, n_columns - 0.5, "white", linewidth=1)
            ax.vlines(np.arange(n_columns) - 0.5, -0.5, n_rows - 0.5, "white", linewidth=1)
        elif self._cell_width >= 31 and self.height / n_rows >= 16:
            for (row, column), value in np.ndenumerate(self.values):
                fill = (
                    colour_at(scale, (value - low) / (high - low)) if np.isfinite(value) else GREY
                )
                text = short_number(value)
                ax.text(column, row, text, ha="center", va="center", color=ink_on(fill), size=7.5)
        if self.outline:
            top, left = self.outline
            pixel = n_rows / self.height  # the frame stands off, so as not to cover a thin row
            corner = (left or 0) - 0.5, (top or 0) - 0.5 - pixel
            size = n_columns if left is None else 1, (n_rows if top is None else 1) + 2 * pixel
            ax.add_patch(Rectangle(corner, *size, fill=False, color=ORANGE, lw=1.5, clip_on=False))


def _fitting_limits(values: np.ndarray) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    largest = float(np.abs(finite).max(initial=0)) or 1.0
    return (-largest if (finite < 0).any() else 0.0), largest


def _label_step(crowding: float) -> int:
    """Label every cell, or every 2nd, 5th, 10th... so that the labels do not collide."""
    return next((step for step in (1, 2, 5, 10, 20, 50, 100) if step >= crowding), 200)
