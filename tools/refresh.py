"""Write all that is generated, run the notebooks, and store them without anything volatile."""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from course_utils.files.writing import write_atomically
from course_utils.language import ENGLISH, current_language, languages, say
from course_utils.setup.editions import contents_in
from course_utils.setup.saved_notebooks import WIDGET
from course_utils.setup.workspace import update_workspace
from course_utils.syllabus import lessons
from tools import starters
from tools.language import in_language
from tools.mirrors import sync
from tools.paths import NOTEBOOKS
from tools.syllabus.files import write_files
from tools.translation import outputs

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def client_for(notebook: NotebookNode) -> NotebookClient:
    return NotebookClient(
        notebook,
        timeout=600,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(NOTEBOOKS)}},
    )


def run_for_the_first_time(client: NotebookClient) -> None:
    """In a new working folder, because a chapter that finds its saved run does not train again."""
    with tempfile.TemporaryDirectory() as folder:
        update_workspace(Path(folder), NOTEBOOKS, current_language())
        client.resources = {"metadata": {"path": folder}}
        client.execute()


def normalise(notebook: NotebookNode) -> None:
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        cell.metadata = {
            key: cell.metadata[key] for key in ("course", "tags") if key in cell.metadata
        }
        if cell.metadata.get("course", {}).get("folded"):
            cell.metadata["jupyter"] = {"source_hidden": True}
        if cell.metadata.get("course", {}).get("shows_rows"):
            text = say("Run this cell to see its output. It quotes a dataset, so it is not stored.")
            cell.outputs = [nbformat.v4.new_output("stream", text=text + "\n")]
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET, None)  # it would reopen as "model not found"


def refresh(path: Path, language: str) -> None:
    """The English chapter is stored whole. Of a translation, only the outputs are stored."""
    edition = contents_in(language, NOTEBOOKS, Path(path.name))
    notebook = nbformat.reads(edition.decode(), as_version=4)
    if language == ENGLISH:
        sync(notebook)
    with in_language(language):
        run_for_the_first_time(client_for(notebook))
        normalise(notebook)
    text = nbformat.writes(notebook) + "\n"
    if language == ENGLISH:
        write_atomically(path, text.encode())
    else:
        outputs.write(path, language, json.loads(text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapters", nargs="*", help="such as 01 or 11b; by default, all")
    parser.add_argument("--language", choices=languages(), default=ENGLISH)
    options = parser.parse_args()
    chosen = options.chapters
    paths = {lesson.number: NOTEBOOKS / lesson.notebook for lesson in lessons()}
    if unknown := set(chosen) - set(paths):
        parser.error(f"no chapter {', '.join(unknown)}. Choose from {', '.join(paths)}")
    os.environ["COURSE_DEVICE"] = "cpu"  # also on a machine with a GPU
    if options.language == ENGLISH:
        write_files()
        starters.main()
    for path in [paths[number] for number in chosen or paths]:
        started = time.perf_counter()
        refresh(path, options.language)
        print(f"{path.name}: {time.perf_counter() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()
