"""Every sentence that an explorer shows is made here, from one whole template.

This is `course_utils.language.say`, with its rules and its catalogue, for values that are computed.
"""

import gettext
import re
import string
from typing import Any

import numpy as np
import regex
import torch

from course_utils.language import current_language, translations

_INVISIBLE = regex.compile(r"(?:(?!\s)[\p{Cc}\p{Default_Ignorable_Code_Point}\u2800])+")


class _Formatter(string.Formatter):
    """`str.format`, except that zero has no minus sign, and a small share is never 0%."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, torch.Tensor | np.generic):
            value = value.item()
        if format_spec == ".0%" and 0 < value <= 0.005:
            return "<1%"
        if isinstance(value, float) and re.fullmatch(r"\.\d+[f%]", format_spec):
            format_spec = "z" + format_spec
        return format(value, format_spec)


def _catalogue() -> gettext.NullTranslations:
    return translations(current_language())


def say(template: str, **values: Any) -> str:
    """The template, with the values in its `{fields}`."""
    return _Formatter().format(_catalogue().gettext(template), **values)


def say_count(singular: str, plural: str, count: int, **values: Any) -> str:
    """Like `say`, for a sentence whose grammar depends on its `{count}`."""
    template = _catalogue().ngettext(singular, plural, count)
    return _Formatter().format(template, count=count, **values)


def well_formed(text: str) -> str:
    """With U+FFFD for each lone surrogate: half a character, which cannot be sent or saved."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def whole_characters(text: str) -> str:
    """A text that is still being written, without a last character whose bytes are not all here."""
    return text.rstrip("\ufffd")


def is_invisible(text: str) -> bool:
    """True if it would look like nothing at all, as an emoji's variation selector does alone."""
    return _INVISIBLE.fullmatch(text) is not None


def on_one_line(text: str) -> str:
    """A text to quote inside a sentence, with its line breaks and tabs made visible."""
    return text.replace("\r\n", "↵").replace("\n", "↵").replace("\t", "⇥")
