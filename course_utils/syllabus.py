"""What each chapter is. `lessons/chNN/lesson.toml` says it once, and this file reads it.

docs/authoring.md explains each key. Only an author can meet these errors, so they stay English.
"""

import tomllib
from collections.abc import Collection, Iterable
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from course_utils.language import current_language

LESSONS = Path(__file__).parent / "lessons"
KINDS = {str: "a text", int: "a whole number", bool: "true or false", list: "a list"}


@dataclass(frozen=True)
class Words:
    """What is said about a chapter, in one language."""

    title: str
    short_title: str  # fits in a box of the course map
    you_build: str = ""  # by default, the names of its parts
    your_code: str = ""  # completes "Your code then…"
    card_title: str = ""  # with these two, the site's front page has a card for the chapter
    card_text: str = ""


@dataclass(frozen=True)
class Term:
    korean: str
    definition: dict[str, str]  # by language. One or two sentences of Markdown
    has_other_senses: bool = False  # such as "mean". The site then marks it in no sentence


@dataclass(frozen=True)
class Lesson:
    number: str  # as in the notebook's name: "02", "07b"
    notebook: str
    group: str
    needs: list[str]  # the chapters to read first. Those that they need are left out
    minutes_to_read: int
    minutes_to_build: int
    parts: list[str]  # the files of `my_transformer/` that the learner writes in this chapter
    checkpoints: list[str]  # all that it needs, also those that an earlier chapter has fetched
    datasets: list[str]
    words: dict[str, Words]  # by language
    terms: dict[str, Term] = field(default_factory=dict)  # by their English names
    optional: bool = False

    @property
    def is_review(self) -> bool:
        """A review ends a group of chapters. Its one part is a challenge."""
        return self.number.endswith("r")

    @property
    def folder(self) -> Path:
        return LESSONS / f"ch{self.number}"

    @property
    def text(self) -> Words:
        """Its words in the reader's language."""
        return self.words[current_language()]


@dataclass(frozen=True)
class Names:
    """What readers call the things that lessons share, in each language."""

    groups: dict[str, dict[str, str]]
    checkpoints: dict[str, dict[str, str]]
    results: dict[str, dict[str, str]]  # for `language.translated`


@cache
def names() -> Names:
    path = LESSONS / "names.toml"
    return checked(Names, read_toml(path), path)


@cache
def lessons() -> tuple[Lesson, ...]:
    """Every lesson, in the order of the course."""
    found: list[Lesson] = []
    for path in sorted(LESSONS.glob("ch*/lesson.toml")):
        number = path.parent.name.removeprefix("ch")
        lesson = checked(Lesson, read_toml(path), path, number=number)
        check_names([lesson.group], names().groups, path, "group")
        check_names(lesson.needs, [earlier.number for earlier in found], path, "needs")
        found.append(lesson)
    return tuple(found)


def lesson_numbered(number: str) -> Lesson:
    return {lesson.number: lesson for lesson in lessons()}[number]


def required_parts() -> list[str]:
    """The parts that have a step in a chapter that is not optional, in the order of the course."""
    parts = [part for lesson in lessons() if not lesson.optional for part in lesson.parts]
    return list(dict.fromkeys(parts))


def optional_parts() -> list[str]:
    parts = [part for lesson in lessons() for part in lesson.parts]
    return [part for part in dict.fromkeys(parts) if part not in required_parts()]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8"))
    except (OSError, ValueError) as error:
        raise ValueError(f"{path} cannot be read: {error}") from error


def checked(kind: Any, value: Any, path: Path, key: str = "", **known: Any) -> Any:
    """A value from a TOML file, as the type `kind`.

    A table becomes a dictionary or a dataclass. `known` has any fields that the file does not give.
    """
    if kind is Any:
        return value
    if get_origin(kind) is UnionType:  # such as `list[str] | None`. TOML has no None
        kind = get_args(kind)[0]
    outer: Any = dict if is_dataclass(kind) else get_origin(kind) or kind
    if type(value) is not outer:
        raise ValueError(f"{path}: `{key}` must be {KINDS.get(outer, 'a table')}, not {value!r}.")
    if outer is list:
        return [checked(get_args(kind)[0], item, path, f"{key}[]") for item in value]
    prefix = f"{key}." if key else ""
    if is_dataclass(kind):
        return _as_dataclass(kind, value, path, prefix, known)
    if outer is dict:
        inner = get_args(kind)[1]
        return {name: checked(inner, item, path, prefix + name) for name, item in value.items()}
    return value


def _as_dataclass(
    kind: Any, table: dict[str, Any], path: Path, prefix: str, known: dict[str, Any]
) -> Any:
    wanted = {each.name: each for each in fields(kind) if each.name not in known}
    values = {}
    for name, value in table.items():
        if name not in wanted:
            keys = ", ".join(wanted)
            raise ValueError(f"{path}: `{prefix}{name}` is no key. Choose from: {keys}.")
        values[name] = checked(wanted[name].type, value, path, prefix + name)
    for name, each in wanted.items():
        is_required = each.default is MISSING and each.default_factory is MISSING
        if is_required and name not in table:
            raise ValueError(f"{path}: the key `{prefix}{name}` is missing.")
    return kind(**known, **values)


def check_names(given: Iterable[str], known: Collection[str], path: Path, key: str) -> None:
    for name in given:
        if name not in known:
            raise ValueError(f"{path}: `{key}` names {name!r}. Choose from: {', '.join(known)}.")
