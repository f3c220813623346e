"""Labelled horizontal bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from widgets.charts.base import Chart, as_array, as_labels, as_range
from widgets.charts.palette import BLUE
from widgets.words import say

TALLEST_ROW = 44  # pixels


@dataclass
class Bars(Chart):
    """`behind` adds a pale second bar to each, to compare with. Name it last in `legend`.

    A value that is not finite, such as a masked score, is written out and has no bar. On an axis
    that starts at zero, a value that is too small for `digits` is written as <0.01.
    """

    kind = "Bars"

    labels: Sequence[str]
    values: Any
    colours: str | Sequence[str] = BLUE
    behind: Any = None
    limits: tuple[float, float] | None = None
    digits: int = 2

    def __post_init__(self) -> None:
        self.labels = as_labels(self.labels)
        self.values = as_array(self.values)
        self.behind = as_array([] if self.behind is None else self.behind)
        n_bars = len(self.labels)
        if self.values.shape != (n_bars,) or self.behind.shape not in [(0,), (n_bars,)]:
            raise ValueError(f"Pass one value for each of the {n_bars} labels.")
        if isinstance(self.colours, str):
            self.colours = [self.colours] * n_bars
        self.height = min(self.height, TALLEST_ROW * n_bars)

        numbers = self.numbers()
        finite = numbers[np.isfinite(numbers)]
        self.range = as_range(self.limits or (finite.min(initial=0), finite.max(initial=0)))

    def numbers(self) -> np.ndarray:
        return np.concatenate([self.values, self.behind])

    def spec(self) -> dict[str, Any]:
        return super().spec() | {
            "labels": self.labels,
            "colours": list(self.colours),
            "range": self.range,
            "digits": self.digits,
            "behind_label": list(self.legend)[-1] if self.legend else say("before"),
        }
