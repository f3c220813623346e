"""How numbers, ticks and labels are written.

`views/formats.js` has the same rules for the live charts. Both are tested against
`tests/formatting_rules.json`.
"""

import math

import numpy as np


def fixed_number(value: float, digits: int) -> str:
    """With this many decimals. A tie goes to the even digit, as in Python's own `round`."""
    if not math.isfinite(value):
        return _not_finite(value)
    return f"{value:z.{digits}f}"


def amount(value: float, digits: int) -> str:
    """Like `fixed_number`, but a little is never written as nothing: 0.001 becomes <0.01."""
    text = fixed_number(value, digits)
    if value > 0 and text == fixed_number(0, digits):
        return "<" + fixed_number(10**-digits, digits)
    return text


def short_number(value: float) -> str:
    """For a cell of a heatmap. A cell with no value stays empty."""
    if math.isnan(value):
        return ""
    if float(value).is_integer() or abs(value) >= 100:
        return fixed_number(value, 0)
    if abs(value) >= 10:
        return fixed_number(value, 1)
    return fixed_number(value, 2)


def exact_number(value: float, digits: int = 4) -> str:
    """With this many significant digits, so that a small number is never written as 0."""
    if not math.isfinite(value):
        return _not_finite(value)
    rounded = float(f"{value:.{digits - 1}e}")
    if rounded == 0:
        return "0"
    if 1e-3 <= abs(rounded) < 1e7:
        return np.format_float_positional(rounded, trim="-")
    return np.format_float_scientific(rounded, trim="-", exp_digits=1).replace("+", "")


def _not_finite(value: float) -> str:
    if math.isnan(value):
        return "NaN"
    return "∞" if value > 0 else "−∞"


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, of which the last says that some are missing."""
    if len(text) <= limit:
        return text
    return text[: limit - 1] + "…"


def round_ticks(low: float, high: float, count: float, kind: str = "linear") -> list[float]:
    """About `count` round numbers from low to high. `kind` is "linear", "whole" or "log"."""
    if kind == "log":
        exponents = round_ticks(math.log10(low), math.log10(high), count, "whole")
        return [10.0**exponent for exponent in exponents]
    low, high = sorted([low, high])
    if low == high:
        return [low]
    rough_step = (high - low) / max(2, count)
    power = 10.0 ** math.floor(math.log10(rough_step))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= 0.8 * rough_step)
    if kind == "whole":
        step = max(1, step)
    first = math.ceil(low / step - 1e-6)
    last = math.floor(high / step + 1e-6)
    return [multiple * step for multiple in range(first, last + 1)]


def labelled_cells(n_cells: int, crowding: float, chosen: int | None = None) -> list[int]:
    """Which rows or columns get a label, if each label needs the room of `crowding` cells.

    The chosen one always does, and those that would touch it do not.
    """
    step = next((step for step in (1, 2, 5, 10, 20, 50, 100) if step >= crowding), 200)
    cells = list(range(0, n_cells, step))
    if chosen is None:
        return cells
    apart = [cell for cell in cells if abs(cell - chosen) >= max(1, crowding)]
    return sorted([*apart, chosen])
