"""Writing files so that nothing is lost.

An interruption leaves the old contents or the new, never a part. `replacing` also keeps the old
contents, so it is for every place where a user's work may be.
"""

import filecmp
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from course_utils.language import say

EARLIER = "earlier-versions"  # the folder, beside a file, that keeps what the file held before
_DRAFTS = "." + "[0-9a-f]" * 32 + ".part"  # the pattern of the names that `_write_once` makes


def write_atomically(path: Path, contents: bytes) -> None:
    """Write a draft beside the file, then rename it.

    A process that is killed leaves its draft behind, so each write first removes the drafts in
    its folder. If one of them was still being written, its writer starts again.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    for draft in path.parent.glob(_DRAFTS):
        with suppress(OSError):  # it is gone already, or is not ours to remove
            draft.unlink()
    written = False
    while not written:
        written = _write_once(path, contents)


def _write_once(path: Path, contents: bytes) -> bool:
    """False if another writer removed the draft before it could be renamed."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        try:
            draft.replace(path)
        except FileNotFoundError:
            if draft.exists():  # then the fault lies in `path`, and would happen again
                raise
            return False
        return True
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: str | Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Gives a draft's path. The file or folder that you make there then takes the place of `path`.

    If that would lose anything, the earlier one moves to the folder `earlier-versions` beside it,
    and a line says so. With `overwrite`, it is deleted. After an error, nothing has changed.
    """
    path = Path(path).expanduser()
    if Path.cwd().is_relative_to(path.resolve()):
        raise ValueError(
            say("{folder} is the folder that you are working in. Name a new folder.", folder=path)
        )
    with _scratch_folder(path) as scratch:
        draft = scratch / path.name
        yield draft
        _flush(draft)
        if not path.exists():
            draft.replace(path)
        elif path.is_dir() != draft.is_dir():
            raise ValueError(
                say("A file and a folder cannot both be {path}. Choose another name.", path=path)
            )
        else:
            _exchange(draft, path, keep=not overwrite and not _holds_all_of(draft, path))


@contextmanager
def _scratch_folder(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`. Any that a killed process left there is removed first."""
    prefix = f".{path.name}.part-"
    path.parent.mkdir(parents=True, exist_ok=True)
    for neighbour in path.parent.iterdir():
        if neighbour.name.startswith(prefix):
            shutil.rmtree(neighbour, ignore_errors=True)
    scratch = path.with_name(prefix + uuid.uuid4().hex[:8])
    scratch.mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _flush(draft: Path) -> None:
    """Wait until the draft is on the disk, so that a power cut cannot leave it empty."""
    for path in [draft, *draft.rglob("*")]:
        if path.is_file() and not path.is_symlink() and os.access(path, os.W_OK):
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _holds_all_of(new: Path, old: Path) -> bool:
    if old.is_symlink():
        return new.is_symlink() and new.readlink() == old.readlink()
    if old.is_dir():
        return all(_holds_all_of(new / inner.name, inner) for inner in old.iterdir())
    return new.is_file() and (old.stat().st_size == 0 or filecmp.cmp(old, new, shallow=False))


def _exchange(draft: Path, path: Path, keep: bool) -> None:
    """A kill between the two renames leaves the earlier one whole, in `earlier-versions`."""
    if draft.is_file() and not keep:
        draft.replace(path)
        return
    earlier = _earlier_name(path)
    earlier.parent.mkdir(exist_ok=True)
    try:
        path.rename(earlier)
        draft.rename(path)
        if not keep:
            earlier.rename(draft)  # it is removed with the scratch folder
    finally:
        if not path.exists():
            earlier.rename(path)
        with suppress(OSError):  # it is not empty
            earlier.parent.rmdir()
    if keep:
        message = say(
            "{path} already existed, with other contents. They are kept as {earlier}.",
            path=path,
            earlier=earlier,
        )
        print(message, file=sys.stderr)


def _earlier_name(path: Path) -> Path:
    """`a.csv` gives `earlier-versions/a.1.csv`, or the first number after 1 that is free."""
    number = 1
    while True:
        earlier = path.parent / EARLIER / f"{path.stem}.{number}{path.suffix}"
        if not os.path.lexists(earlier):
            return earlier
        number += 1
