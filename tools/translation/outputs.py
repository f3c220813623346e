"""The stored outputs of a translated chapter, which come from running that edition."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from course_utils.files.writing import write_atomically
from course_utils.setup.editions import contents_in, hash_of, outputs_path

Notebook = dict[str, Any]


def write(chapter: Path, language: str, executed: Notebook) -> None:
    """Only the outputs that differ from the English are kept."""
    english = _outputs_of(json.loads(chapter.read_bytes()))
    own = {
        cell_id: outputs
        for cell_id, outputs in _outputs_of(executed).items()
        if outputs != english[cell_id]
    }
    stored = {"made_from": _made_from(chapter, language), "outputs": own}
    text = json.dumps(stored, indent=1, ensure_ascii=False) + "\n"
    write_atomically(outputs_path(chapter.parent, language, chapter), text.encode())


def problems_in(chapter: Path, language: str) -> Iterator[str]:
    path = outputs_path(chapter.parent, language, chapter)
    stored = json.loads(path.read_bytes()) if path.exists() else {}
    if stored.get("made_from") != _made_from(chapter, language):
        number = chapter.name.partition("_")[0]
        yield (
            f"{path.name}: {'stale' if stored else 'missing'}. When all else is translated, run "
            f"`python -m tools.refresh {number} --language {language}`"
        )


def _outputs_of(notebook: Notebook) -> dict[str, list[Any]]:
    return {cell["id"]: cell["outputs"] for cell in notebook["cells"] if "outputs" in cell}


def _made_from(chapter: Path, language: str) -> str:
    """A hash of the edition's code, and of the English outputs, which follow the package."""
    edition = json.loads(contents_in(language, chapter.parent, Path(chapter.name)))
    code = ["".join(cell["source"]) for cell in edition["cells"] if cell["cell_type"] == "code"]
    return hash_of(json.dumps([code, _outputs_of(json.loads(chapter.read_bytes()))]))
