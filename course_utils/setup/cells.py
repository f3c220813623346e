"""Bringing a learner's chapter up to date, cell by cell.

Three versions of the chapter meet here: the learner's, the new one, and the *base*, which is the
one that the learner's was made from. Of the base, only its outline is known.
"""

import ast
import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any
from uuid import uuid4

from course_utils.language import say

Cell = dict[str, Any]
Outline = dict[str, str]  # the id and the digest of each cell, in the chapter's order

TOP = ""  # stands for an id, above the first cell
NOTE_DIGITS = 8  # of a note's own digest, with which its id ends


def read_cells(contents: bytes) -> list[Cell]:
    """Raises ValueError if this is no notebook."""
    try:
        cells = list(json.loads(contents)["cells"])
        for cell in cells:
            digest_of(cell)
    except (KeyError, TypeError) as error:
        raise ValueError("not a notebook") from error
    return cells


def with_cells(contents: bytes, cells: list[Cell]) -> bytes:
    """The same notebook with other cells, written as Jupyter writes it."""
    notebook = json.loads(contents)
    notebook["cells"] = cells
    notebook["nbformat_minor"] = max(5, notebook.get("nbformat_minor", 0))  # cells have ids from 5
    text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")  # an output may hold half a surrogate pair


def digest_of(cell: Cell) -> str:
    """Outputs, counts and metadata are left out, because running a cell is no edit."""
    text = json.dumps([cell["cell_type"], "".join(cell["source"])])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def outline_of(cells: list[Cell]) -> Outline:
    return {cell["id"]: digest_of(cell) for cell in cells}


def base_of(cells: list[Cell], outlines: Iterable[Outline]) -> Outline:
    """The outline that has the most of these cells. Of equals, the first.

    That need not be the last one delivered: an open browser tab can save an older chapter again.
    """
    digests = {digest_of(cell) for cell in cells}
    base = max(outlines, key=lambda outline: len(digests & set(outline.values())), default={})
    is_related = any(cell["id"] in base for cell in _with_ids(cells, base))
    return base if is_related else {}


def has_own_cells(cells: list[Cell], base: Outline) -> bool:
    """An empty cell does not count: Jupyter adds one when the last cell is run."""
    written = [cell for cell in cells if "".join(cell["source"]).strip()]
    return any(digest_of(cell) not in base.values() for cell in written)


def _is_note(cell: Cell) -> bool:
    """True for a note that an update added, unless the learner has written in it."""
    return str(cell.get("id")).endswith(f"-{digest_of(cell)[:NOTE_DIGITS]}")


def noted_ids(cells: list[Cell]) -> set[str]:
    """The ids of the cells that have a note."""
    return {cell["id"].rpartition("-")[0] for cell in cells if _is_note(cell)}


def merged(cells: list[Cell], base: Outline, new_cells: list[Cell]) -> list[Cell]:
    """The new chapter, with every cell that the learner has changed or added."""
    new = {cell["id"]: cell for cell in new_cells}
    if list(base.items()) == list(outline_of(new_cells).items()):
        return cells
    noted = noted_ids(cells)
    cells = _with_ids([cell for cell in cells if not _is_note(cell)], base)
    own = {cell["id"]: cell for cell in cells}

    def cells_for(cell_id: str) -> list[Cell]:
        return _merged_cell(own.get(cell_id), base.get(cell_id), new.get(cell_id), cell_id in noted)

    # 1. Any cell that the new chapter lacks stays under the chapter's cell that is above it.
    followers: dict[str, list[str]] = {TOP: []}
    above = TOP
    for cell_id in own:
        if cell_id in new:
            above = cell_id
            followers[above] = []
        else:
            followers[above].append(cell_id)

    # 2. Put the chapter's cells in order, each with its followers.
    result = []
    for cell_id in _order(list(followers), list(base), list(new)):
        for member in [cell_id, *followers.get(cell_id, [])]:
            result.extend(cells_for(member))
    return _with_ids(result, {})


def _merged_cell(own: Cell | None, base: str | None, new: Cell | None, noted: bool) -> list[Cell]:
    """What stands in the place of one cell. None means that a version does not have the cell."""
    own_digest = digest_of(own) if own else None
    new_digest = digest_of(new) if new else None
    kept = [own] if own else []
    if own_digest == new_digest:
        return kept  # with the learner's outputs
    if own_digest == base:
        own_metadata = own.get("metadata", {}) if own else {}  # such as their tags
        return [new | {"metadata": own_metadata | new["metadata"]}] if new else []
    if new_digest == base and not noted:
        return kept
    if new:
        return [*kept, _note(new["id"], _new_version(new)), *_missing_imports(own, new)]
    removed = say(
        "**The cell above is no longer part of this chapter.** You had changed it, so it was "
        "kept. You may delete it, and this note."
    )
    return [*kept, _note(kept[0]["id"], f"> {removed}")]


def _order(own: list[str], base: list[str], new: list[str]) -> list[str]:
    """The learner's order, unless the course has moved cells itself."""
    shared = set(base) & set(new)
    if [name for name in base if name in shared] != [name for name in new if name in shared]:
        return [TOP, *new]
    order = list(own)
    for above, cell_id in zip([TOP, *new], new):
        if cell_id not in order:
            order.insert(order.index(above) + 1, cell_id)
    return order


def _with_ids(cells: list[Cell], base: Outline) -> list[Cell]:
    """Each cell gets an id that no other has. If an editor replaced an id, it is given back."""
    present = {cell.get("id") for cell in cells}
    lost = {digest: cell_id for cell_id, digest in base.items() if cell_id not in present}
    by_id: dict[str, Cell] = {}
    for cell in cells:
        cell_id = cell.get("id")
        if cell_id not in base:
            cell_id = lost.pop(digest_of(cell), cell_id)
        if not cell_id or cell_id in by_id:
            cell_id = uuid4().hex
        by_id[cell_id] = cell | {"id": cell_id}
    return list(by_id.values())


def _new_version(cell: Cell) -> str:
    """New code is shown, and does not run. It would undo the learner's answer, or their setting."""
    source = "".join(cell["source"])
    if cell["cell_type"] == "code":
        fence = "```" + max(re.findall("`+", source), key=len, default="")
        source = f"{fence}python\n{source}\n{fence}"
    heading = say(
        "**The course has a new version of a cell that you changed or removed.** Your change was "
        "kept, and the new version stands below. Copy what you need from it, and then delete "
        "this note."
    )
    return f"> {heading}\n\n{source}"


def _missing_imports(own: Cell | None, new: Cell) -> list[Cell]:
    """These lines of the new version do run, because the updated cells below may need them."""
    if new["cell_type"] != "code":
        return []
    source = "".join(new["source"])
    own_lines = "".join(own["source"]).splitlines() if own else []
    missing = []
    for statement in ast.parse(source).body:
        lines = source.splitlines()[statement.lineno - 1 : statement.end_lineno]
        if isinstance(statement, ast.Import | ast.ImportFrom) and set(lines) - set(own_lines):
            missing.extend(lines)
    if not missing:
        return []
    comment = say("The new version has these imports, which later cells may need. Keep them.")
    return [_note(new["id"], "\n".join([f"# {comment}", *missing]), "code")]


def _note(about: str, text: str, kind: str = "markdown") -> Cell:
    note: Cell = {"cell_type": kind, "metadata": {}, "source": text.splitlines(keepends=True)}
    if kind == "code":
        note |= {"execution_count": None, "outputs": []}
    return note | {"id": f"{about}-{digest_of(note)[:NOTE_DIGITS]}"}
