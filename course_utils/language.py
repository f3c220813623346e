"""The learner's language, and the messages that the package shows in it.

A translator needs the whole sentence, because another language puts its parts in another order.
So pass `say` a literal template and named values, and never join two results into one sentence.
The catalogues are gettext's .po files, in `locale/`. docs/translating.md is the manual.
"""

import gettext
import io
import os
import re
import string
import sys
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from course_utils.errors import SetupError

VARIABLE = "COURSE_LANGUAGE"
ENGLISH = "en"  # the templates are written in it
LOCALES = Path(__file__).parent / "locale"
NAMES = Path(__file__).parent / "lessons" / "names.toml"
REMEMBERED = ".course-language"  # a file in the working folder
OPEN_FOLDER = "COURSE_FOLDER"  # names that folder, in the kernels and terminals of the launcher


@cache
def languages() -> tuple[str, ...]:
    translated = sorted(path.parent.name for path in LOCALES.glob("*/LC_MESSAGES"))
    return (ENGLISH, *translated)


def known_language(name: str, origin: str) -> str:
    """The language's code. `origin` says where the name came from, in case it is wrong."""
    code = name.strip().lower()
    if code not in languages():
        choices = ", ".join(languages())
        raise SetupError(f"{origin} is {name!r}, which is not a language. Choose from: {choices}.")
    return code


def language_of(folder: Path) -> str | None:
    """The language that a working folder was last given, if any."""
    path = folder / REMEMBERED
    if not os.path.isfile(path):
        return None
    try:
        name = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise SetupError(f"{path} cannot be read ({error.strerror}). Delete it.") from error
    return known_language(name, str(path))


def current_language() -> str:
    """COURSE_LANGUAGE, or else the language of the open or current folder, or else English."""
    name = os.environ.get(VARIABLE)
    return known_language(name, VARIABLE) if name else _language_of_first_folder()


@cache
def _language_of_first_folder() -> str:
    return language_of(Path(os.environ.get(OPEN_FOLDER, "."))) or ENGLISH


def catalogue_path(language: str, domain: str) -> Path:
    return LOCALES / language / "LC_MESSAGES" / f"{domain}.po"


@cache
def translations(language: str, domain: str = "messages") -> gettext.NullTranslations:
    """Compiled as it is needed, so that no .mo file can be older than its source."""
    if language == ENGLISH:
        return gettext.NullTranslations()
    try:
        return _compile(catalogue_path(language, domain))
    except Exception as error:  # a broken Babel can raise any error
        problem = (
            f"Babel cannot read the translations ({type(error).__name__}: {error}). "
            "`transformer-course check` gives the remedy."
        )
        if domain != "messages":  # an edition must never be delivered in the wrong language
            raise SetupError(problem) from error
        print(problem, "Until then, messages are in English.", file=sys.stderr)
        return gettext.NullTranslations()


def _compile(path: Path) -> gettext.GNUTranslations:
    from babel.messages import mofile, pofile  # English does not wait for this import

    compiled = io.BytesIO()
    with path.open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


class _Formatter(string.Formatter):
    """`str.format`, except that zero has no minus sign, and a small share is never 0%."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if getattr(value, "ndim", None) == 0:  # one of torch's or NumPy's numbers
            value = value.item()
        if format_spec == ".0%" and 0 < value <= 0.005:
            return "<1%"
        if isinstance(value, float) and re.fullmatch(r"\.\d+[f%]", format_spec):
            format_spec = "z" + format_spec
        return format(value, format_spec)


def say(template: str, /, **values: Any) -> str:
    """The template in the learner's language, with the values in its `{fields}`."""
    translated = translations(current_language()).gettext(template)
    return _Formatter().format(translated, **values)


def say_count(singular: str, plural: str, count: int, /, **values: Any) -> str:
    """Like `say`, for a sentence whose grammar depends on its `{count}`."""
    translated = translations(current_language()).ngettext(singular, plural, count)
    return _Formatter().format(translated, count=count, **values)


def translated(name: str) -> str:
    """The name of a result, such as "greedy", in the learner's language, for a chart or a table.

    Code looks the result up by its English name. A name that you made up stays as it is.
    """
    return _names_of_results().get(name, {}).get(current_language(), name)


@cache
def _names_of_results() -> dict[str, dict[str, str]]:
    return dict(tomllib.loads(NAMES.read_text("utf-8"))["results"])


def any_of(names: Iterable[str]) -> str:
    """Such as "a or b"."""
    return say(" or ").join(names)


def all_of(names: Iterable[str]) -> str:
    """Such as "a and b"."""
    return say(" and ").join(names)
