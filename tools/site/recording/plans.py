"""Reads a lesson's `site.toml`: for each of its explorers, the settings that the site offers.

docs/site.md explains each key, and docs/slides.md the table `slides`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from course_utils.syllabus import Lesson, check_names, checked, read_toml
from tools.site.recording.computed import FUNCTIONS
from tools.site.recording.grid import EVERY, AsMenu, Plan, Values, every_value, usual_value


@dataclass(frozen=True)
class SlideChoices:
    """The ids of cells for which the rules of the slides choose badly."""

    add: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)  # added, and with their code


@dataclass(frozen=True)
class _File:
    explorers: list[dict[str, Any]]
    slides: SlideChoices = SlideChoices()


@dataclass(frozen=True)
class _Computed:
    function: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Listed:
    values: Any = None  # a list, or "every"
    also: list[Any] = field(default_factory=list)  # in place of `values`: the usual one, and these
    # Those are offered only while the earlier settings are like this.
    if_set: dict[str, Any] = field(default_factory=dict)
    if_unchanged: list[str] = field(default_factory=list)
    otherwise: list[Any] = field(default_factory=list)  # by default, the setting stays as it is

    def choose(self, explorer: Any, name: str) -> Sequence[Any]:
        wanted = {other: usual_value(explorer, other) for other in self.if_unchanged} | self.if_set
        if any(explorer[other] != _as_setting(value) for other, value in wanted.items()):
            return self.otherwise or [explorer[name]]
        if self.also:
            return [usual_value(explorer, name), *self.also]
        return every_value(explorer, name, {}) if self.values == "every" else self.values


def plans_of(lesson: Lesson) -> list[Plan]:
    if lesson.is_review:  # it has no explorer
        return []
    path = lesson.folder / "site.toml"
    plans = []
    for table in checked(_File, read_toml(path), path).explorers:
        plan = checked(Plan, table, path, "explorers", chapter=lesson.number)
        grid = {name: _values(name, plan.grid, path) for name in plan.grid}
        plans.append(replace(plan, grid=grid))
    return plans


def slide_choices_of(lesson: Lesson) -> SlideChoices:
    if lesson.is_review:  # it has no such file
        return SlideChoices()
    path = lesson.folder / "site.toml"
    choices: SlideChoices = checked(_File, read_toml(path), path).slides
    return choices


def _values(name: str, grid: dict[str, Any], path: Path) -> Values | AsMenu:
    entry, key = grid[name], f"explorers.grid.{name}"
    if entry == "every":
        return EVERY
    if isinstance(entry, list):
        return entry
    if not isinstance(entry, dict):
        raise ValueError(f'{path}: `{key}` must be "every", a list or a table, not {entry!r}.')

    if "function" in entry:
        computed = checked(_Computed, entry, path, key)
        check_names([computed.function], FUNCTIONS, path, f"{key}.function")
        try:
            return FUNCTIONS[computed.function](**computed.arguments)
        except TypeError as error:
            raise ValueError(f"{path}: `{key}.arguments` do not fit: {error}.") from error

    listed = checked(_Listed, entry, path, key)
    has_values = listed.values == "every" or isinstance(listed.values, list)
    if has_values == bool(listed.also):
        raise ValueError(f'{path}: `{key}` needs either `also`, or `values` as "every" or a list.')
    earlier = list(grid)[: list(grid).index(name)]
    check_names(listed.if_set, earlier, path, f"{key}.if_set")
    check_names(listed.if_unchanged, earlier, path, f"{key}.if_unchanged")
    return lambda explorer: listed.choose(explorer, name)


def _as_setting(value: Any) -> Any:
    """A setting is never a list, and TOML has no tuples."""
    return tuple(value) if isinstance(value, list) else value
