"""The words in a chapter's code cell, which are its string literals, in another language."""

import ast
import re
from collections.abc import Iterator

from course_utils.files.starter_text import Translate

Literal = ast.Constant | ast.JoinedStr  # the second is an f-string

WORD = re.compile(r"[A-Za-z]{2}")
NAME_OF_A_FILE_OR_ARGUMENT = re.compile(r"\S*[_/<]\S*")
CALLS_WITHOUT_WORDS = ("check_part", "load_part", "Path", "read_text", "write_text")


def with_literals(code: str, translate: Translate) -> str:
    """`translate` gets each literal as it is written, with its quotes, and gives another."""
    source = code.encode()  # Python counts a line's columns in bytes
    lines = source.splitlines(keepends=True)

    def place(line: int | None, column: int | None) -> int:
        assert line is not None and column is not None
        return len(b"".join(lines[: line - 1])) + column

    spans = sorted(
        (place(each.lineno, each.col_offset), place(each.end_lineno, each.end_col_offset))
        for each in _literals_in(ast.parse(code))
    )
    pieces, done = [], 0
    for start, end in spans:
        pieces += [source[done:start].decode(), translate(source[start:end].decode())]
        done = end
    return "".join([*pieces, source[done:].decode()])


def _literals_in(node: ast.AST) -> Iterator[Literal]:
    if isinstance(node, Literal):
        if any(_has_words(part) or _is_a_column(part) for part in ast.walk(node)):
            yield node
        return
    for child in _children_that_may_be_shown(node):
        yield from _literals_in(child)


def _children_that_may_be_shown(node: ast.AST) -> list[ast.AST]:
    """What code looks up or compares is never translated.

    So a cell that a learner has edited in one language still runs among the cells of another.
    """
    match node:
        case ast.Subscript(value=container, ctx=ast.Load()):
            return [container]
        case ast.Assert(msg=message):
            return [message] if message else []
        case ast.Compare() | ast.Expr(value=ast.Constant()):  # the second is a docstring
            return []
        case ast.Call(func=function) if ast.unparse(function).endswith(CALLS_WITHOUT_WORDS):
            return []
    return list(ast.iter_child_nodes(node))


def _is_a_column(node: ast.AST) -> bool:
    """A field such as {name:12}. Another script's letters may be wider."""
    if not isinstance(node, ast.FormattedValue) or node.format_spec is None:
        return False
    return re.fullmatch(r"f'[<>]?\d+'", ast.unparse(node.format_spec)) is not None


def _has_words(node: ast.AST) -> bool:
    if not isinstance(node, ast.Constant) or not isinstance(node.value, str):
        return False
    return bool(WORD.search(node.value)) and not NAME_OF_A_FILE_OR_ARGUMENT.fullmatch(node.value)
