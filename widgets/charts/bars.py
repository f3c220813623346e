"""Labelled horizontal bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from widgets.charts.base import Chart, as_array
from widgets.charts.fonts import drawable
from widgets.charts.palette import BLUE, GREY


@dataclass
class Bars(Chart):
    """`behind` adds a pale second bar to each, to compare with. Name it last in `legend`."""

    labels: Sequence[str]
    values: Any
    colours: str | Sequence[str] = BLUE
    behind: Any = None
    limits: tuple[float, float] | None = None
    digits: int = 2

    def __post_init__(self) -> None:
        self.values, self.labels = as_array(self.values), [str(label) for label in self.labels]
        if self.values.shape != (len(self.labels),):
            raise ValueError(f"Pass one value for each of the {len(self.labels)} labels.")
        self.behind = as_array([] if self.behind is None else self.behind)
        if isinstance(self.colours, str):
            self.colours = [self.colours] * len(self.labels)
        self.height = min(self.height, 44 * len(self.labels))
        both = self.numbers()
        self.range = self.limits or (float(both.min(initial=0)), float(both.max(initial=1e-9)))

    def numbers(self) -> np.ndarray:
        return np.concatenate([self.values, self.behind])

    def spec(self) -> dict[str, Any]:
        keys = ("labels", "colours", "range", "digits")
        return super().spec() | {key: getattr(self, key) for key in keys}

    def draw(self, ax: Axes) -> None:
        rows, (low, high) = np.arange(len(self.labels)), self.range
        if len(self.behind):
            ax.barh(rows, self.behind, 0.86, color=GREY, alpha=0.45)
        ax.barh(rows, self.values, 0.56 if len(self.behind) else 0.7, color=self.colours)
        for row, value in enumerate(self.values):
            ax.text(max(0, value), row, f" {value:.{self.digits}f}", va="center", size=8)
        ax.set_yticks(rows, [drawable(label, 30) for label in self.labels])
        ax.set_xlim(low, high + (high - low) * 0.08 / self.width)
        ax.set_xticks([tick for tick in ax.get_xticks() if low <= tick <= high + 1e-9])
        ax.set_ylim(len(rows) - 0.5, -0.5)
        ax.axvline(0, color="black", linewidth=0.6)
