"""A matrix as colours."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from widgets.charts.base import Chart, as_array, as_labels, as_range
from widgets.charts.formats import fixed_number
from widgets.charts.palette import scale_colours, scale_name
from widgets.words import say


@dataclass
class Heatmap(Chart):
    """`values` is (rows, columns), or (rows, columns, n, n) for a grid of thumbnails.

    A value that is not finite, such as a masked score, is grey.
    """

    kind = "Heatmap"

    values: Any
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    value_label: str = "value"
    limits: tuple[float, float] | None = None  # by default, wide enough for every value
    outline: tuple[int | None, int | None] | None = None  # (row, column); None means all
    hover_lights: str = ""  # "row" or "column": what lights up with the cell under the pointer
    row_sums: bool = field(default=False, kw_only=True)  # write each row's sum at its end
    show_scale: bool = field(default=True, kw_only=True)  # off to leave the cells more room

    def __post_init__(self) -> None:
        values = as_array(self.values)
        if values.ndim not in (2, 4) or values.size == 0:
            raise ValueError(f"A heatmap needs (rows, columns) of values, not {values.shape}.")
        n_rows, n_columns = values.shape[:2]
        self.rows = as_labels(self.rows) or as_labels(range(n_rows))
        self.columns = as_labels(self.columns) or as_labels(range(n_columns))
        if (len(self.rows), len(self.columns)) != (n_rows, n_columns):
            raise ValueError(f"Pass {n_rows} row labels and {n_columns} column labels.")

        self.range = as_range(self.limits or _fitting_limits(values))
        self.tile = 0  # the side of one thumbnail, with its border
        if values.ndim == 4:
            values = _side_by_side(values, border=self.range[0])
            self.tile = len(values) // n_rows
        self.values = values

    def numbers(self) -> np.ndarray:
        return self.values

    def spec(self) -> dict[str, Any]:
        sums = self.values.sum(axis=1) if self.row_sums else []
        return super().spec() | {
            "rows": self.rows,
            "columns": self.columns,
            "value_label": self.value_label,
            "range": self.range,
            "scale": scale_colours(scale_name(self.range)),
            "show_scale": self.show_scale,
            "outline": self.outline,
            "hover_lights": self.hover_lights,
            "tile": self.tile,
            "sums": [fixed_number(total, 2) for total in sums],
            "sum_label": say("sum"),
            "hidden_label": say("hidden"),
        }


def _fitting_limits(values: np.ndarray) -> tuple[float, float]:
    """From zero to the largest value, or evenly around zero if any value is negative."""
    finite = values[np.isfinite(values)]
    largest = float(np.abs(finite).max(initial=0))
    if (finite < 0).any():
        return -largest, largest
    return 0.0, largest


def _side_by_side(thumbnails: np.ndarray, border: float) -> np.ndarray:
    """One picture of them all. The lines between them fall on a border, and hide no value."""
    padding = [(0, 0), (0, 0), (1, 1), (1, 1)]
    padded = np.pad(thumbnails, padding, constant_values=border)  # (rows, columns, side, side)
    n_rows, _, side, _ = padded.shape
    return padded.transpose(0, 2, 1, 3).reshape(n_rows * side, -1)
