"""What a learner does to a working folder, and what a kill leaves of it."""

import json
import os
import shutil

import pytest


def files_in(folder):
    """Without the hidden drafts that a kill leaves, which the next write removes."""
    paths = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".part"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def cell(cell_id, source, kind="code"):
    made = {"cell_type": kind, "id": cell_id, "metadata": {}, "source": source}
    return made | {"execution_count": None, "outputs": []} if kind == "code" else made


def cells_of(path):
    cells = json.loads(path.read_bytes())["cells"]
    return [each | {"source": "".join(each["source"])} for each in cells]


def save(path, cells, minor=5):
    metadata = {"kernelspec": {"name": "mine", "display_name": "Mine"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": minor}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), "utf-8")


def run(path):
    """As Run All and an autosave leave a chapter."""
    cells = cells_of(path)
    for count, each in enumerate(cells):
        each["metadata"]["trusted"] = True
        if each["cell_type"] == "code":
            output = {"output_type": "stream", "name": "stdout", "text": "my run"}
            each.update(execution_count=count, outputs=[output])
    save(path, cells)


def left_by_kills(folder, action, scratch):
    """Runs the action, and gives a copy of the folder from before each of its writes."""
    copies = []

    def after_a_copy(write):
        def copy_and_write(*arguments, **options):
            copies.append(scratch / f"killed-{len(copies)}")
            shutil.copytree(folder, copies[-1], copy_function=os.link)
            return write(*arguments, **options)

        return copy_and_write

    unlink, unlink_after_a_copy = os.unlink, after_a_copy(os.unlink)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "replace", after_a_copy(os.replace))
        patch.setattr(os, "rename", after_a_copy(os.rename))
        patch.setattr(
            os,
            "unlink",
            lambda path: (unlink_after_a_copy if os.path.exists(path) else unlink)(path),
        )
        action()
    return copies
