"""Add the new public names to tests/public_names.txt. Nothing is ever removed from it.

The list has a line for each exported name, and for each method and attribute of an exported class:

    course_utils.data.IGNORE = -100
    course_utils.layers.KVCache.length
    course_utils.layers.attend(q, k, v, mask=None)

A line that ends in `.returns(…)` has the fields of the named tuple that a function returns.
"""

import ast
import functools
import importlib
import inspect
import sys
import textwrap
import typing
from collections.abc import Callable, Iterator
from inspect import Parameter
from types import ModuleType
from typing import Any

from torch import Tensor

from tools.paths import ROOT

LIST = ROOT / "tests" / "public_names.txt"
MODULES = [
    "course_utils",
    "course_utils.cli",
    "course_utils.data",
    "course_utils.decoding",
    "course_utils.exercises",
    "course_utils.layers",
    "course_utils.models",
    "course_utils.models.catalogue",
    "course_utils.projects",
    "course_utils.training",
    "course_utils.workspace",
    "widgets",
    "widgets.charts",
    "widgets.controls",
]
SPECIAL_METHODS = ("__call__", "__getitem__", "__iter__", "__len__")

# For each name: "(its arguments)" if it is called, " = value" for a simple constant, or "".
Surface = dict[str, str]


def current_surface() -> Surface:
    surface: Surface = {}
    for module_name in MODULES:
        module = importlib.import_module(module_name)
        for name in exported_names(module):
            surface.update(describe(f"{module_name}.{name}", getattr(module, name)))
    return surface


def exported_names(module: ModuleType) -> Iterator[str]:
    if hasattr(module, "__all__"):
        yield from module.__all__
        return
    for name, thing in vars(module).items():
        home = getattr(thing, "__module__", module.__name__)  # a constant has none
        if home == module.__name__ and not name.startswith("_") and not inspect.ismodule(thing):
            yield name


def describe(name: str, thing: Any) -> Surface:
    if typing.get_origin(thing) is not None:  # another name for a type, such as list[str]
        return {name: ""}
    if inspect.isclass(thing):
        surface = {name: _constructor(thing)}
        for member, details in _members(thing).items():
            surface[f"{name}.{member}"] = details
            surface.update(_returned_fields(f"{name}.{member}", getattr(thing, member, None)))
        return surface
    if callable(thing):
        return {name: _arguments(thing), **_returned_fields(name, thing)}
    if isinstance(thing, str | int | float):
        return {name: f" = {thing!r}"}
    return {name: ""}


def _returned_fields(name: str, function: Any) -> Surface:
    """The fields of a named tuple that is returned, alone or in a list. It may not be exported."""
    if not inspect.isfunction(function):
        return {}
    returned = inspect.signature(function).return_annotation
    for kind in (returned, *typing.get_args(returned)):
        if hasattr(kind, "_fields"):
            return {f"{name}.returns": f"({', '.join(kind._fields)})"}
    return {}


def _is_ours(base: type, kind: type) -> bool:
    """Whether this base of `kind` is a class of the course, and not of a library."""
    package = base.__module__.split(".")[0]
    return base is kind or package in ("course_utils", "widgets")


def _constructor(kind: type) -> str:
    if issubclass(kind, BaseException) and not inspect.isfunction(kind.__init__):
        return ""
    return _arguments(kind)


def _members(kind: type) -> Surface:
    members: Surface = {}
    for base in reversed(kind.__mro__):  # so that a subclass's version replaces its parent's
        if not _is_ours(base, kind):
            continue
        # What an explorer keeps between two views is private. Its own tests hold the rest.
        if not any(parent.__name__ == "Explorer" for parent in kind.__mro__):
            members = dict.fromkeys(_assigned_to_self(base), "") | members
        members = dict.fromkeys(inspect.get_annotations(base), "") | members
        for name, member in vars(base).items():
            members[name] = _method_arguments(member)
    return {
        name: details
        for name, details in members.items()
        if not name.startswith("_") or name in SPECIAL_METHODS
    }


@functools.cache
def _assigned_to_self(kind: type) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(kind)))):
        match node:
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                names.append(node.attr)
            case ast.Call(
                func=ast.Attribute(attr="register_buffer"), args=[ast.Constant(str(name)), *_]
            ):
                names.append(name)
    return names


def _method_arguments(member: Any) -> str:
    if isinstance(member, staticmethod):
        return _arguments(member.__func__)
    if isinstance(member, classmethod):
        return _arguments(member.__func__, is_method=True)
    if inspect.isfunction(member):
        return _arguments(member, is_method=True)
    return ""


def _arguments(function: Callable[..., Any], is_method: bool = False) -> str:
    parameters = list(inspect.signature(function).parameters.values())
    if is_method:
        parameters = parameters[1:]
    plain = [_without_annotation(parameter) for parameter in parameters]
    return str(inspect.Signature(plain))


class _Source(str):
    """Text that a signature shows without quotation marks."""

    def __repr__(self) -> str:
        return str(self)


def _without_annotation(parameter: Parameter) -> Parameter:
    default = parameter.default
    if default is Parameter.empty:
        return parameter.replace(annotation=Parameter.empty)
    if callable(default):  # its repr holds an address in memory
        text = getattr(default, "__name__", type(default).__name__)
    elif isinstance(default, Tensor):  # its repr is rounded, and takes several lines
        text = f"tensor({default.tolist()})"
    elif repr(default) == "<factory>":  # a dataclass's default_factory
        text = "..."
    else:
        text = repr(default)
    return parameter.replace(annotation=Parameter.empty, default=_Source(text))


def keeps_promise(promised: str, current: str) -> bool:
    """Whether everything that was written against the first description works with the second."""
    if promised == "":
        return True
    if not (promised.startswith("(") and current.startswith("(")):
        return promised == current
    old, new = _parse(promised), _parse(current)
    old_defaults, new_defaults = _defaults(old), _defaults(new)

    # 1. The positional arguments keep their places, and none is put in front of *args.
    old_order = [argument.arg for argument in old.args]
    new_order = [argument.arg for argument in new.args]
    if new_order[: len(old_order)] != old_order:
        return False
    if old.vararg and (not new.vararg or new_order != old_order):
        return False
    if old.kwarg and not new.kwarg:
        return False

    # 2. Every argument is still there, with the default that it had.
    for name, default in old_defaults.items():
        if name not in new_defaults:
            return False
        if default is not None and new_defaults[name] != default:
            return False

    # 3. A new argument is optional.
    added = new_defaults.keys() - old_defaults.keys()
    return all(new_defaults[name] is not None for name in added)


def _parse(arguments: str) -> ast.arguments:
    [function] = ast.parse(f"def function{arguments}: ...").body
    assert isinstance(function, ast.FunctionDef)
    return function.args


def _defaults(arguments: ast.arguments) -> dict[str, str | None]:
    """The source of each named argument's default, or None if the argument is required."""
    n_required = len(arguments.args) - len(arguments.defaults)
    defaults = [None] * n_required + [*arguments.defaults, *arguments.kw_defaults]
    return {
        argument.arg: None if default is None else ast.unparse(default)
        for argument, default in zip([*arguments.args, *arguments.kwonlyargs], defaults)
    }


def broken_promises(promised: Surface, current: Surface) -> list[str]:
    broken = []
    for name, details in promised.items():
        if name not in current:
            broken.append(f"{name}{details} is gone.")
        elif not keeps_promise(details, current[name]):
            broken.append(f"{name}{details} has become {name}{current[name]}.")
    return broken


def promised_surface() -> Surface:
    surface = {}
    for line in LIST.read_text("utf-8").splitlines():
        name = line.split("(")[0].split(" = ")[0]
        surface[name] = line.removeprefix(name)
    return surface


def main() -> None:
    promised, current = promised_surface(), current_surface()
    broken = broken_promises(promised, current)
    if broken:
        sys.exit("\n".join([*broken, "The list was not changed."]))
    LIST.write_text("".join(f"{name}{current[name]}\n" for name in sorted(current)), "utf-8")
    for name, details in sorted(current.items() - promised.items()):
        print(f"Added {name}{details}")


if __name__ == "__main__":
    main()
