"""Writes the learner's package as a project of their own, which pip installs without the course."""

import ast
import json
import shutil
import sys
from collections.abc import Iterator
from importlib.metadata import packages_distributions
from pathlib import Path
from string import Template

from course_utils.checker.catalogue import CHALLENGES, GIVEN, PARTS
from course_utils.checker.importer import COURSE, PACKAGE_NAME
from course_utils.checker.kernel_state import own_state
from course_utils.checker.sources import final_version
from course_utils.files.writing import EARLIER, replacing
from course_utils.language import current_language, say
from course_utils.projects.judge import Judge
from course_utils.projects.loading import WhoseCode, reason_in_words

TEMPLATE = Path(__file__).with_name("template")
NOT_COPIED = shutil.ignore_patterns(".*", "__pycache__", EARLIER)
# What the solutions need. Any other library that the learner's code imports is added.
REQUIREMENTS = {
    "filelock": "",
    "gguf": ">=0.17.1",
    "numpy": ">=1.26",
    "regex": ">=2024.4.16",
    "safetensors": ">=0.4",
    "torch": ">=2.5",
}


def write_package(destination: str | Path, folder: str | Path = "my_transformer") -> WhoseCode:
    """Write the project into a new or empty folder, and return whose code is in it.

    A part is the learner's if it passes all its steps. Otherwise the project gets the course's
    solution, but a challenge is left out. Nothing in `folder` changes, and after an error there
    is no project.
    """
    destination = Path(destination).expanduser().resolve()
    folder = Path(folder).expanduser().resolve()
    _check_places(destination, folder)
    whose_code = _judge(folder)

    with replacing(destination) as draft:
        # 1. The tests, and the package with the learner's other files.
        shutil.copytree(TEMPLATE / "tests", draft / "tests", ignore=NOT_COPIED)
        package = draft / PACKAGE_NAME
        shutil.copytree(folder, package, ignore=NOT_COPIED, copy_function=shutil.copyfile)
        absent = [name for name in ("__init__", *GIVEN) if not (package / f"{name}.py").exists()]
        for name in [*absent, *(stand_in.part for stand_in in whose_code.stand_ins)]:
            _write(package / f"{name}.py", final_version(name))
        for name in set(CHALLENGES) - set(_parts_in(whose_code)):
            (package / f"{name}.py").unlink(missing_ok=True)

        # 2. What describes it.
        requirements = json.dumps(_requirements(package), indent=4)
        _write(draft / "pyproject.toml", _filled("pyproject.txt", requirements=requirements))
        _write(draft / "README.md", _filled(_readme(), parts=_rows_of_parts(whose_code)))
        _write(draft / ".gitignore", _filled("gitignore.txt"))
        _write(draft / "LICENSE", _filled("LICENSE.txt"))
        _check_places(destination, folder)  # the checks took time
    return whose_code


def _check_places(destination: Path, folder: Path) -> None:
    if not any((folder / f"{name}.py").is_file() for name in PARTS):
        raise ValueError(say("The folder {folder} has no part of my_transformer.", folder=folder))
    if destination.is_relative_to(folder):
        raise ValueError(
            say("{path} is inside the package itself. Name another folder.", path=destination)
        )
    if destination.is_file() or (destination.is_dir() and any(destination.iterdir())):
        raise ValueError(
            say(
                "{path} already exists, and nothing is overwritten. Name a new or empty folder.",
                path=destination,
            )
        )


@own_state()
def _judge(folder: Path) -> WhoseCode:
    judge = Judge(folder, chapter=None)
    try:
        for name in PARTS:
            if name not in CHALLENGES:
                judge.module(name)
        needed = set(judge.modules)  # with any challenge that one of the learner's parts imports
        for name in CHALLENGES:
            judge.module(name)
    finally:
        judge.importer.close()
    replaced = needed & judge.stand_ins.keys()
    return WhoseCode(
        yours=tuple(name for name in PARTS if name not in judge.stand_ins),
        stand_ins=tuple(judge.stand_ins[name] for name in PARTS if name in replaced),
    )


def _parts_in(whose_code: WhoseCode) -> list[str]:
    included = {*whose_code.yours, *(stand_in.part for stand_in in whose_code.stand_ins)}
    return [name for name in PARTS if name in included]


def _requirements(package: Path) -> list[str]:
    """Only an installed library has a known name. A guess could install the wrong one."""
    own_modules = {path.stem for path in package.rglob("*")}
    not_libraries = {*sys.stdlib_module_names, *own_modules, PACKAGE_NAME, COURSE, "widgets"}
    libraries_of = packages_distributions()
    names = set(REQUIREMENTS)
    for path in package.rglob("*.py"):
        for module in set(_imported_in(path)) - not_libraries:
            names.update(libraries_of.get(module, [])[:1])
    return [name + REQUIREMENTS.get(name, "") for name in sorted(names)]


def _imported_in(path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # a draft, which no part that passes can import
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0 and node.module:
            yield node.module.partition(".")[0]


def _rows_of_parts(whose_code: WhoseCode) -> str:
    origin_of = dict.fromkeys(whose_code.yours, say("written by me"))
    for stand_in in whose_code.stand_ins:
        reason = reason_in_words(stand_in)
        origin_of[stand_in.part] = say("the course's solution ({reason})", reason=reason)
    return "\n".join(f"| `{name}.py` | {origin_of[name]} |" for name in _parts_in(whose_code))


def _readme() -> str:
    translated = f"README.{current_language()}.txt"
    return translated if (TEMPLATE / translated).exists() else "README.en.txt"


def _filled(name: str, **values: str) -> str:
    return Template((TEMPLATE / name).read_text("utf-8")).substitute(values)


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")
