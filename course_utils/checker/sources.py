"""The text of the solutions, and what is made from it: first versions and starters."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from course_utils.checker.catalogue import GIVEN, PARTS, find_part

SOLUTIONS = Path(__file__).parents[1] / "solutions"
FIRST_VERSIONS = Path(__file__).parents[1] / "lessons" / "first_versions.py"

Definition = ast.FunctionDef | ast.ClassDef

# The only ways in which the parts before chapter 21 speak of a device. See `as_taught`.
DEVICE_LINE = r"^ +(device = .*|(\w+) = \2\.to\([\w.]*device\)|self\.to\([\w.]*device\))\n"
DEVICE_ARGUMENT = r", device=[\w.]+|\.to\([\w.]*device\)"
DEVICE_CODE = re.compile(f"{DEVICE_LINE}|{DEVICE_ARGUMENT}", flags=re.MULTILINE)


def solution_source(name: str, step: str) -> str:
    """The solution of one step, as it stands in that step's chapter, with its private helpers."""
    if moved := find_part(name).step(step).moves:
        return "\n".join(text for part in moved for text in _lines_that_move(part))
    source, names = _source_of_step(name, step)
    texts = [text_of(source, definition) for definition in with_helpers(source, names)]
    return "\n\n".join([*_imports_of_given_files(source, "".join(texts)), *texts])


def _lines_that_move(name: str) -> Iterator[str]:
    """For each definition of a part that speaks of a device, the lines that do."""
    source = final_version(name)
    for definition in definitions(source):
        lines = text_of(source, definition).splitlines(keepends=True)
        if changed := [line.lstrip() for line in lines if DEVICE_CODE.search(line)]:
            yield f"# {name}.py, in {definition}\n{''.join(changed)}"


def _imports_of_given_files(source: str, code: str) -> Iterator[str]:
    """The lines that let this code be pasted into a file that does not import those helpers."""
    used = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and node.module in GIVEN:
            names = sorted(used & {alias.name for alias in node.names})
            if names:
                yield f"from .{node.module} import {', '.join(names)}\n"


def starter_source(name: str, step: str) -> str:
    """What one step asks for: its signatures and docstrings, without the bodies."""
    source, names = _source_of_step(name, step)
    without_bodies = _revision if find_part(name).step(step).adds else stub
    return "\n\n".join(without_bodies(text_of(source, definition)) for definition in names)


def _revision(definition: str) -> str:
    """Only what changes in code that the learner has written, so that nobody pastes over it."""
    text = stub(definition)
    [node] = ast.parse(text).body
    if isinstance(node, ast.ClassDef):  # only `forward` changes
        text = text[text.index("    def forward") :]
    return text.replace(
        "raise NotImplementedError", "# Keep the body that you wrote, and extend it."
    )


def _source_of_step(name: str, step_name: str) -> tuple[str, Sequence[str]]:
    step = find_part(name).step(step_name)
    source = final_version(name) if step.adds else first_version(name)
    return as_taught(name, source), step.definitions


def final_version(name: str) -> str:
    return (SOLUTIONS / f"{name}.py").read_text("utf-8")


def as_taught(name: str, source: str) -> str:
    """A version of a part as its own chapter shows it. Before chapter 21, all is on the CPU."""
    is_earlier = find_part(name).steps[0].chapter < "21"
    return DEVICE_CODE.sub("", source) if is_earlier else source


def first_version(name: str) -> str:
    """The solution without the arguments that a later step adds."""
    source = final_version(name)
    earlier = FIRST_VERSIONS.read_text("utf-8")
    revised = {d for step in find_part(name).steps if step.adds for d in step.definitions}
    for definition in revised:
        source = source.replace(text_of(source, definition), text_of(earlier, definition))
    return source


@lru_cache(maxsize=64)
def definitions(source: str | bytes) -> Mapping[str, Definition]:
    """The functions and classes at the top level of a file, in order."""
    return {node.name: node for node in ast.parse(source).body if isinstance(node, Definition)}


def text_of(source: str, name: str) -> str:
    node = definitions(source)[name]
    first_line = min(part.lineno for part in [node, *node.decorator_list])
    return "".join(source.splitlines(keepends=True)[first_line - 1 : node.end_lineno])


def with_helpers(source: str, names: Iterable[str]) -> list[str]:
    """The names, and the private definitions that they need, in the order of the file."""
    wanted = set()
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        if name in definitions(source) and name not in wanted:
            wanted.add(name)
            waiting += re.findall(r"\b_\w+", text_of(source, name))
    return [name for name in definitions(source) if name in wanted]


def relative_imports(source: str) -> list[str]:
    """The parts that a solution imports."""
    imported = re.findall(r"^from \.(\w+) import", source, flags=re.MULTILINE)
    return [name for name in imported if name in PARTS]


def stub(definition: str) -> str:
    """A function or a class, with `raise NotImplementedError` in the place of every body."""
    [node] = ast.parse(definition).body
    members = node.body if isinstance(node, ast.ClassDef) else [node]
    lines = definition.splitlines(keepends=True)
    for member in reversed(members):  # from the bottom, so that the line numbers stay true
        if isinstance(member, ast.AnnAssign):  # it declares an attribute whose name is free
            del lines[member.lineno - 1 : member.lineno + 1]
        elif isinstance(member, ast.FunctionDef) and re.match("_[a-z]", member.name):
            del lines[member.lineno - 2 : member.end_lineno]
        elif isinstance(member, ast.FunctionDef):
            first = member.body[0]
            kept = first.end_lineno if ast.get_docstring(member) else first.lineno - 1
            lines[kept : member.end_lineno] = [
                " " * first.col_offset + "raise NotImplementedError\n"
            ]
    return "".join(lines)


def is_stub(node: ast.stmt) -> bool:
    """Whether it holds nothing but docstrings and `raise NotImplementedError`."""
    if isinstance(node, Definition):
        return all(is_stub(statement) for statement in node.body)
    if isinstance(node, ast.Raise):
        return "NotImplementedError" in ast.unparse(node)
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Pass)
