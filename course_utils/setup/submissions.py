"""Finds each learner's package in what a class has handed in: folders and zips, in any nesting."""

from dataclasses import dataclass
from pathlib import Path

from course_utils.checker.catalogue import PARTS
from course_utils.language import say
from course_utils.setup.workspace import STARTERS
from course_utils.setup.zip_files import RefusedZip, Unpacker, is_clutter

DEEPEST = 10  # folders and zips, one inside another
RECEIPTS = (".txt", ".html", ".csv", ".yml", ".ini", ".db")  # a platform or a system adds these


@dataclass(frozen=True)
class Submission:
    name: Path  # as it was given, and then the way to it inside that folder or zip
    package: Path | None = None
    problem: str = ""  # why there is no package


def own_submission(folder: Path) -> Submission:
    """The learner's own working folder, which is not searched."""
    return submissions_in(folder, unpacker=None)[0]


def submissions_in(given: Path, unpacker: Unpacker | None) -> list[Submission]:
    """There is always one at least, so that every name that was given keeps a row."""
    try:
        place = given.expanduser().resolve()
        if not place.exists():
            return [Submission(given, problem=say("There is no such folder."))]
        if unpacker is not None:
            return _search(place, given, unpacker, DEEPEST, is_top=True) or [_empty(given)]
        if package := _package_in(place):
            return [Submission(given, package)]
    except (OSError, RuntimeError) as error:  # RuntimeError is for ~name with an unknown name
        return [_unreadable(given, error)]
    problem = say("It has no my_transformer folder. Opening it with `transformer-course` adds one.")
    return [Submission(given, problem=problem)]


def _search(
    place: Path, name: Path, unpacker: Unpacker, depth: int, is_top: bool
) -> list[Submission]:
    """The top is the first level that has several entries. In a class, those are the learners."""
    try:
        if _is_zip(place):
            place = unpacker.unpack(place)
        if not place.is_dir():
            return []
        package = _package_in(place)
        if package and (depth == 0 or _is_one_learners(place)):
            return [Submission(name, package)]
        entries = [entry for entry in sorted(place.iterdir()) if _may_be_work(entry)]
    except RefusedZip as refusal:
        return [Submission(name, problem=str(refusal))]
    except OSError as error:
        return [_unreadable(name, error)]
    if depth == 0:
        return []

    if len(entries) == 1 and not package:  # it is only wrapped around something else
        inner_name = name / entries[0].name if is_top else name
        return _search(entries[0], inner_name, unpacker, depth - 1, is_top)

    found = {
        entry: _search(entry, name / entry.name, unpacker, depth - 1, is_top=False)
        for entry in entries
    }
    return _rows_of(place, name, found, is_top)


def _rows_of(
    folder: Path, name: Path, found: dict[Path, list[Submission]], is_top: bool
) -> list[Submission]:
    """`found` has the submissions inside each entry of the folder."""
    rows = []
    if _has_a_part(folder):  # loose files are one package, which must not hide those beside it
        rows.append(Submission(name, folder))
        found = {entry: inside for entry, inside in found.items() if entry.suffix != ".py"}

    n_with_work = len(rows) + sum(1 for inside in found.values() if inside)
    if n_with_work == 0:
        return []
    package = _package_in(folder)
    if package and n_with_work == 1:
        return [Submission(name, package)]

    for entry, inside in found.items():
        is_a_learner = n_with_work > 1 or (is_top and (entry.is_dir() or _is_zip(entry)))
        if inside:
            rows += inside
        elif is_a_learner:  # one who handed in the wrong thing keeps a row
            rows.append(_empty(name / entry.name))
    return rows


def _package_in(folder: Path) -> Path | None:
    """`folder` is a working folder, or the package itself under any name."""
    return next(filter(_has_a_part, (folder / STARTERS, folder)), None)


def _has_a_part(folder: Path) -> bool:
    return any((folder / f"{part}.py").is_file() for part in PARTS)


def _is_one_learners(folder: Path) -> bool:
    """A package under its own name, or a working folder. Anything else in it is no submission."""
    is_a_working_folder = (folder / STARTERS).is_dir() and (folder / "figures").is_dir()
    return folder.name == STARTERS or is_a_working_folder


def _may_be_work(entry: Path) -> bool:
    is_receipt = entry.suffix.lower() in RECEIPTS and entry.is_file()
    return not (is_clutter(entry.name) or is_receipt or entry.is_symlink())


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _empty(name: Path) -> Submission:
    problem = say(
        "It has no my_transformer folder with a part in it, and no zip of one. Hand in that folder "
        "as a .zip file, and keep the names of its files, such as attention.py."
    )
    return Submission(name, problem=problem)


def _unreadable(name: Path, error: Exception) -> Submission:
    return Submission(name, problem=say("The folder cannot be read ({error}).", error=error))
