"""A chapter's cells as a page of a book: prose, tasks and figures, with the routine code folded."""

import ast
import base64
import json
import re
from collections.abc import Collection
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

from course_utils.language import say
from course_utils.syllabus import lesson_numbered
from tools.site import whole_model
from tools.site.addresses import relative
from tools.site.markup import Markup, code_block
from tools.site.pictures import stored_chart, without_footnote
from tools.site.recording.plans import plans_of
from tools.site.things_to_try import with_notebook_tasks_marked
from tools.syllabus.chapters import LINKS

Cell = dict[str, Any]
ROLES_IN_A_TASK = {"exercise", "solution", "part_starter", "hints", "part_solution"}


def chapter_opening(notebook: dict[str, Any], markup: Markup) -> str:
    """The heading, and the line about time and downloads. Render this before the body."""
    title = next(cell for cell in notebook["cells"] if cell["id"] == "title")
    return markup.render("\n\n".join(_paragraphs(title)[:2]))


def chapter_body(
    notebook: dict[str, Any], chapter: str, markup: Markup, site: Path, page: str, language: str
) -> str:
    pieces: list[tuple[str, str]] = []  # the kind of each, and its HTML
    for cell in with_notebook_tasks_marked(notebook["cells"], chapter):
        if cell["cell_type"] == "code":
            outputs = "".join(outputs_of(cell, chapter, markup, site, page, language))
            new = [("prose", f'<div class="cell">{_code(cell)}{outputs}</div>\n')]
        else:
            new = [(kind, markup.render(text)) for kind, text in cut_at_callouts(prose_of(cell))]
        if _belongs_to_a_task(cell) and pieces[-1][0] == "task":
            new = [("task", "".join(html for _, html in [pieces.pop(), *new]))]
        pieces += new
    return "".join(
        html if kind == "prose" else f'<div class="{kind}">{html}</div>\n' for kind, html in pieces
    )


def explorer(recording: str, site: Path, page: str, language: str) -> str:
    """Its still picture. player.js puts the live explorer in its place."""
    folder = f"recordings/{recording}/{language}"
    description = json.loads((site / folder / "index.json").read_bytes())["description"]
    still = stored_chart((site / folder / "still.png").read_bytes(), description, site, page)
    return f'<div class="explorer" data-recording="{relative(folder, page)}/">{still}</div>'


def _paragraphs(cell: Cell) -> list[str]:
    return "".join(cell["source"]).split("\n\n")


def prose_of(cell: Cell) -> str:
    """The page has its own opening, and its own links to the neighbours."""
    if cell["id"] == "title":
        return "\n\n".join(each for each in _paragraphs(cell)[2:] if not LINKS.fullmatch(each))
    return "" if cell["id"] == "neighbours" else "".join(cell["source"])


def cut_at_callouts(markdown: str) -> list[tuple[str, str]]:
    """The kind of each piece, and its text. A callout starts with certain words in bold."""
    words = say("Predict."), say("Exercise."), say("Step {number}:", number=0)
    predict, exercise, step = (re.escape(f"**{each}").replace("0", r"\d+") for each in words)
    prose, *callouts = re.split(f"(?m)^(?={predict}|{exercise}|{step})", markdown)
    by_kind = groupby(callouts, lambda text: "predict" if re.match(predict, text) else "task")
    return [("prose", prose), *((kind, "".join(texts)) for kind, texts in by_kind)]


def _belongs_to_a_task(cell: Cell) -> bool:
    roles = cell["metadata"].get("course", {}).keys()
    return bool(roles & ROLES_IN_A_TASK or checked_by(cell))


def checked_by(cell: Cell) -> str:
    """The name of the step or the part, if the cell does nothing but check it."""
    call = re.fullmatch(r'check_part\(.*"(\w+)"\)', "".join(cell["source"]))
    return call[1] if call else ""


def _code(cell: Cell) -> str:
    source = "".join(cell["source"])
    statements = ast.parse(source)
    checks = [
        line
        for node in ast.walk(statements)
        if isinstance(node, ast.Assert | ast.Expr)
        and (isinstance(node, ast.Assert) or _called(node) == "check")
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
    ]
    code = code_block(source, "python", dimmed=checks)
    if cell["id"] in ("imports", "setup"):
        label = say("Show the set-up")
    elif name := checked_by(cell):
        label = say("Show how to check {name}", name=name)
    elif cell["metadata"].get("course", {}).get("folded") or _only_draws(statements):
        label = say("Show the code")
    else:
        return code
    return f'<details class="routine"><summary>{escape(label)}</summary>{code}</details>'


def _called(statement: ast.stmt) -> str:
    """The function whose call is this statement's value, if there is one."""
    value = getattr(statement, "value", None)
    return ast.unparse(value.func) if isinstance(value, ast.Call) else ""


def _only_draws(cell: ast.Module) -> bool:
    """It ends in a chart or makes an explorer, and defines nothing that later cells could call."""
    if any(isinstance(each, ast.FunctionDef | ast.ClassDef) for each in cell.body):
        return False
    calls = [_called(statement) for statement in cell.body]
    return calls[-1:] == ["show"] or any(name.endswith("Explorer") for name in calls)


def outputs_of(
    cell: Cell, chapter: str, markup: Markup, site: Path, page: str, language: str
) -> list[str]:
    recording = f"{chapter}-{cell['id']}"
    is_recorded = (site / "recordings" / recording).exists()
    has_explorer = is_explorer(cell, [plan.cell for plan in plans_of(lesson_numbered(chapter))])
    stored = cell["outputs"][:-1] if has_explorer else cell["outputs"]
    outputs = [_output(output, markup, site, page) for output in stored]
    source = "".join(cell["source"])
    if is_recorded:
        outputs.append(explorer(recording, site, page, language))
    elif has_explorer:
        still = _output(cell["outputs"][-1], markup, site, page, has_footnote=True)
        is_whole = "ModelExplorer(" in source
        outputs.append(whole_model.embedded(source, page, language, still) if is_whole else still)
    return [html for html in outputs if html]


def is_explorer(cell: Cell, planned: Collection[str]) -> bool:
    return cell["id"] in planned or "ModelExplorer(" in "".join(cell["source"])


def without_verdicts(text: str) -> str:
    """The stored run solved nothing, and a reader has no use for the lines that say so."""
    stand_in = say("The course's solution stands in for {groups}.", groups="\0").partition("\0")[0]
    verdict = ": " + say("not attempted") + ". "
    lines = [line for line in text.split("\n") if stand_in not in line and verdict not in line]
    return "\n".join(lines).rstrip()


def _output(
    output: dict[str, Any], markup: Markup, site: Path, page: str, has_footnote: bool = False
) -> str:
    forms = {kind: "".join(form) for kind, form in output.get("data", {}).items()}
    if "image/png" in forms:
        description = output["metadata"]["image/png"].get("alt", "")
        png = base64.b64decode(forms["image/png"])
        return stored_chart(without_footnote(png) if has_footnote else png, description, site, page)
    if "text/markdown" in forms:
        return markup.render(forms["text/markdown"])
    text = without_verdicts(forms.get("text/plain") or "".join(output.get("text", "")))
    if not text:  # a progress bar or a draft also leaves an empty output
        return ""
    return f'<pre class="output" tabindex="0">{escape(text)}</pre>'
