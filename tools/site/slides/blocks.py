"""Cuts a chapter's cells into blocks, such as a paragraph, a table or a chart, and names each."""

import ast
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from course_utils.language import say
from tools.site.cells import ROLES_IN_A_TASK, checked_by, cut_at_callouts, is_explorer, prose_of

Cell = dict[str, Any]
PARSER = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin)
KINDS = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "math_block": "formula",
    "table_open": "table",
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "blockquote_open": "quote",
    "fence": "listing",
}
# No sentence ends inside code, a formula, emphasis, a link, quotation marks or brackets.
UNBROKEN = r"""`[^`]*`|\$[^$]*\$|\*\*.*?\*\*|\*[^*]+\*|\[[^]]*\]|"[^"]*"|“[^”]*”|\([^()]*\)"""
SENTENCE_END = re.compile(r"""(?<!\bal)(?<!\bMr)[.?!][*"”)]*$""")
SHORTEST_SENTENCE = 12  # characters. A shorter one, such as "No.", is joined to the next


@dataclass(frozen=True)
class Block:
    """Its kind is one of KINDS, or diagram, fold, predict, task, chart, printed or explorer."""

    kind: str
    text: str  # Markdown, or the HTML of an output
    cell: str

    @property
    def is_output(self) -> bool:
        return self.kind in ("chart", "printed")


def blocks_of(
    cells: list[Cell],
    outputs_of: Callable[[Cell], list[str]],
    explorers: Collection[str] = (),
    with_code: Collection[str] = (),
) -> list[Block]:
    """An exercise or a step, with its hints and solution, gives empty blocks of the kind `task`.

    `explorers` has the ids of the cells that have a plan for the site, and `with_code` has
    those whose code is to be shown.
    """
    blocks = []
    for cell in cells:
        if cell["metadata"].get("course", {}).keys() & ROLES_IN_A_TASK or checked_by(cell):
            blocks.append(Block("task", "", cell["id"]))
        elif cell["cell_type"] == "code":
            blocks += [_listing(cell)] if cell["id"] in with_code else []
            blocks += _outputs(cell, outputs_of(cell), explorers)
        else:
            for kind, text in cut_at_callouts(prose_of(cell)):
                is_task = kind == "task"
                blocks += [Block("task", "", cell["id"])] if is_task else cut(text, cell["id"])
    return blocks


def cut(markdown: str, cell: str) -> list[Block]:
    blocks: list[Block] = []
    depth = 0  # of folds
    for kind, text in _parts(markdown, level=0):
        if depth:
            blocks[-1] = Block("fold", f"{blocks[-1].text}\n\n{text}", cell)
        elif text.startswith("<details"):
            blocks.append(Block("fold", text, cell))
        elif text.startswith("!["):
            blocks.append(Block("diagram", text, cell))
        elif text.startswith(f"**{say('Predict.')}**"):
            blocks.append(Block("predict", text.split("**", 2)[2].strip(), cell))
        elif kind in KINDS:
            blocks.append(Block(KINDS[kind], text, cell))
        if kind == "html_block":
            depth += text.count("<details") - text.count("</details>")
    return blocks


def items(a_list: str) -> list[str]:
    return [text for _, text in _parts(a_list, level=1)]


def opened(fold: Block) -> tuple[str, list[Block]]:
    """The HTML of its summary, and what it hides."""
    summary, hidden = fold.text.split("<summary>", 1)[1].split("</summary>", 1)
    return summary, cut(hidden.rsplit("</details>", 1)[0], fold.cell)


def rows(chart: Block, count: int) -> list[Block]:
    """A picture of equally tall charts under each other, as one picture for each."""
    [(size, width, height)] = re.findall(r'(width="(\d+)" height="(\d+)")', chart.text)
    part = int(height) // count
    style = f"width: auto; margin: auto; aspect-ratio: {width} / {part}; object-fit: cover"
    new = f'width="{width}" height="{part}" style="{style}; object-position: 0 {{:.0%}}"'
    places = [row / max(1, count - 1) for row in range(count)]
    return [replace(chart, text=chart.text.replace(size, new.format(each))) for each in places]


def sentences(paragraph: str) -> list[str]:
    found = [""]
    for word in re.findall(rf"(?:{UNBROKEN}|\S)+", paragraph):
        is_whole = SENTENCE_END.search(found[-1]) and len(found[-1]) >= SHORTEST_SENTENCE
        if is_whole and not re.match("[a-z]", word):
            found.append("")
        found[-1] = f"{found[-1]} {word}".lstrip()
    return [sentence for sentence in found if sentence]


def _parts(markdown: str, level: int) -> Iterator[tuple[str, str]]:
    """The type of each token at this level, and the lines that it covers."""
    lines = markdown.split("\n")
    for token in PARSER.parse(markdown):
        if token.level == level and token.map:
            yield token.type, "\n".join(lines[slice(*token.map)]).strip()


def _listing(cell: Cell) -> Block:
    """The class that it defines, or else all its code but the asserts."""
    source = "".join(cell["source"])
    statements = ast.parse(source).body
    shown = [each for each in statements if isinstance(each, ast.ClassDef)] or statements
    lines = [
        line
        for each in shown
        if not isinstance(each, ast.Assert)
        for line in source.split("\n")[each.lineno - 1 : each.end_lineno]
    ]
    return Block("listing", "\n".join(["```python", *lines, "```"]), cell["id"])


def _outputs(cell: Cell, outputs: list[str], explorers: Collection[str]) -> list[Block]:
    if is_explorer(cell, explorers):
        return [Block("explorer", outputs[-1], cell["id"])]
    if cell["metadata"].get("course", {}).get("shows_rows"):  # only a notice of that is stored
        return [Block("printed", "", cell["id"])]
    return [Block("chart" if "<img" in html else "printed", html, cell["id"]) for html in outputs]
