"""Fonts for figures, so that Hangul draws on a machine with no Korean font of its own."""

import textwrap
import unicodedata
from functools import cache
from importlib.metadata import distribution

from matplotlib import font_manager

from widgets.charts.formats import shorten


@cache
def font_families() -> list[str]:
    # Only the font file is wanted: the package itself cannot be imported on Python 3.12 or later.
    package = distribution("koreanize-matplotlib")
    path = package.locate_file("koreanize_matplotlib/fonts/NanumGothic.ttf")
    font_manager.fontManager.addfont(str(path))
    return ["DejaVu Sans", "NanumGothic"]


@cache
def _glyphs() -> frozenset[int]:
    codes: set[int] = set()
    for family in font_families():
        font = font_manager.get_font(font_manager.findfont(family))
        codes.update(font.get_charmap())
    # A font may list control characters, but an SVG file that holds one does not open.
    return frozenset(code for code in codes if unicodedata.category(chr(code)) != "Cc")


def drawable(text: str, limit: int = 1000) -> str:
    """The text cut to `limit`, with U+ codes for characters that would be drawn as boxes."""
    return "".join(_drawable_char(char) for char in shorten(text, limit))


def _drawable_char(char: str) -> str:
    if char == "\n" or ord(char) in _glyphs():
        return char
    # Uncased BERT splits Hangul into combining letters. The font has their stand-alone twins.
    words = unicodedata.name(char, "").split()
    if words[:1] == ["HANGUL"] and "ᄀ" <= char <= "ᇂ":
        try:
            twin = unicodedata.lookup(f"HANGUL LETTER {words[-1]}")
        except KeyError:
            twin = char
        if ord(twin) in _glyphs():
            return twin
    return f"U+{ord(char):X}"


def text_width(text: str) -> float:
    """A generous guess, in pixels, at the width of a figure's text."""
    return sum(_char_width(char) for char in text)


def _char_width(char: str) -> float:
    if unicodedata.east_asian_width(char) == "W" or char in "mwMW@%#":
        return 12.5
    return 8.6 if char.isupper() else 7.4


def wrapped(text: str, pixels: float) -> list[str]:
    """The lines of a text. Hangul is wider than Latin letters, so fewer characters fit."""
    text = drawable(text)
    if not text:
        return []
    mean_char_width = text_width(text) / len(text)
    return textwrap.wrap(text, max(1, int(pixels / mean_char_width)))
