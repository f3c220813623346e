"""Cuts a chapter's cells into blocks, such as a paragraph, a table or a chart, and names each."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from course_utils.language import say
from tools.site.cells import ROLES_IN_A_TASK, checked_by, cut_at_callouts, prose_of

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


def blocks_of(cells: list[Cell], outputs_of: Callable[[Cell], list[str]]) -> list[Block]:
    """An exercise or a step is a block of the kind `task`, which has no text."""
    blocks = []
    for cell in cells:
        if cell["metadata"].get("course", {}).keys() & ROLES_IN_A_TASK or checked_by(cell):
            blocks.append(Block("task", "", cell["id"]))
        elif cell["cell_type"] == "code":
            blocks += [Block(_output_kind(html), html, cell["id"]) for html in outputs_of(cell)]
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


def sentences(paragraph: str) -> list[str]:
    found = [""]
    for word in re.findall(rf"(?:{UNBROKEN}|\S)+", paragraph):
        is_whole = SENTENCE_END.search(found[-1]) and len(found[-1]) >= SHORTEST_SENTENCE
        if is_whole and not re.match("[a-z]", word):
            found.append("")
        found[-1] = f"{found[-1]} {word}".lstrip()
    return found


def _parts(markdown: str, level: int) -> Iterator[tuple[str, str]]:
    """The type of each token at this level, and the lines that it covers."""
    lines = markdown.split("\n")
    for token in PARSER.parse(markdown):
        if token.level == level and token.map:
            yield token.type, "\n".join(lines[slice(*token.map)]).strip()


def _output_kind(html: str) -> str:
    if html.startswith(('<div class="explorer"', '<div class="whole-model')):
        return "explorer"
    return "chart" if html.startswith('<a class="picture"') else "printed"
