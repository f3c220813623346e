"""Which package is missing or broken, and a command that mends it."""

import importlib.metadata
import os
import re
import sys
from importlib.machinery import PathFinder
from pathlib import Path

from course_utils.language import say
from course_utils.setup.import_trial import (
    SITE_FOLDERS,
    WORKER,
    Failure,
    first_failure,
    search_path,
)
from course_utils.setup.remedies import install_command, pip_command
from course_utils.setup.requirements import (
    COURSE,
    ROOT,
    Requirement,
    installed_version,
    names_taken_from,
    release,
    requirements,
    standard_name,
    tested_version,
)

# These are tried last. Between them, they import the kernel and the whole course.
PROGRAMS = [
    "ipykernel.kernelapp",
    "course_utils.setup.caches",
    "course_utils.projects",
    "widgets.framework",
]


def version_problems() -> list[str]:
    """Packages that are missing, or of a wrong version. It imports none, so it is quick."""
    missing, problems = [], []
    for requirement in requirements():
        version = installed_version(requirement.name)
        if version is None:
            missing.append(requirement)
        elif not requirement.admits(version):
            problems.append(
                say(
                    "{name} {version} is installed, but the course needs {requirement}. Run: "
                    "{command}",
                    name=requirement.name,
                    version=version,
                    requirement=requirement,
                    command=install_command(requirement),
                )
            )
    if missing:
        problems.append(say("Packages are missing. Run: {command}", command=pip_command(missing)))
    return problems


def import_problem(folder: Path | None = None) -> str | None:
    """The first package that a kernel in this folder could not use."""
    modules = [requirement.module for requirement in requirements() if requirement.module]
    path = search_path(folder)
    failure = first_failure([*modules, *names_taken_from(modules), *PROGRAMS], path)
    if failure is None:
        return None
    return _hiding_file(failure, path) or _bad_variable(failure) or _bad_package(failure, path)


def _hiding_file(failure: Failure, path: list[str]) -> str | None:
    """Such as a learner's regex.py, which Python finds before the package."""
    for file in failure.files:
        folder, top = _place_of(file, path)
        if not folder or Path(folder).name in SITE_FOLDERS or Path(folder) == ROOT:
            continue
        module = top.partition(".")[0]
        hidden = PathFinder.find_spec(module, [entry for entry in path if entry != folder])
        if hidden is not None and module not in sys.stdlib_module_names:
            return say(
                "{path} hides the package {module}, which the course needs. Rename it or move "
                "it away, and then restart the kernel.",
                path=Path(folder, top),
                module=module,
            )
    return None


def _bad_variable(failure: Failure) -> str | None:
    """Some packages read a variable as they are imported, and quote a value that they refuse."""
    if not failure.error.startswith("ValueError"):
        return None
    for variable, value in os.environ.items():
        if variable.startswith(("HF_", "MPL", "TORCH_")) and repr(value) in failure.error:
            return say(
                "{variable} is {value!r}, so {name} cannot be imported. Correct that variable, "
                "or unset it.",
                variable=variable,
                value=value,
                name=_top_module(failure.name),
            )
    return None


def _bad_package(failure: Failure, path: list[str]) -> str:
    # 1. Blame the package in which it failed, which need not be the one that we asked for.
    owners = _owners()
    suspects = [_place_of(file, path)[1] for file in failure.files if file != str(WORKER)]
    suspects = [_top_module(name) for name in [failure.absent or "", *suspects, failure.name]]
    culprit = next((owners[module] for module in suspects if module in owners), None)
    error = " ".join(failure.error.split())[:300]

    # 2. Choose the remedy.
    if failure.absent in sys.stdlib_module_names:
        return say(
            "This Python was built without its module {module}. Install the course with another "
            "Python, such as one from python.org or from conda.",
            module=failure.absent,
        )
    if culprit is None or culprit.name == COURSE:
        return say(
            "{name} cannot be imported ({error}). Reinstall the course.",
            name=failure.name,
            error=error,
        )
    if failure.is_lacking:
        return _lacking_name(culprit, failure.name.replace(":", "."))
    if failure.absent and _top_module(failure.absent) not in owners:
        return say(
            "{name} needs {module}, which is missing. Run: {command}",
            name=culprit.name,
            module=failure.absent,
            command=pip_command([culprit]),
        )
    return say(
        "{name} is installed, but cannot be imported ({error}). If the following command does "
        "not help, install the course in a new environment. Run: {command}",
        name=culprit.name,
        error=error,
        command=install_command(culprit, again=True),
    )


def _lacking_name(package: Requirement, name: str) -> str:
    """Installing the same release again would not help, unless we know that it has the name."""
    version = installed_version(package.name) or "0"
    tested = tested_version(package.name)
    wanted = Requirement(package.name, f"=={tested}" if tested else f"!={version}")
    is_damaged = tested is not None and release(tested) == release(version)
    return say(
        "{package} {version} has no {name}, which the course needs. Run: {command}",
        package=package.name,
        version=version,
        name=name,
        command=install_command(wanted, again=is_damaged),
    )


def _owners() -> dict[str, Requirement]:
    """For each installed module, the package that brought it."""
    owners = {
        module: Requirement(standard_name(packages[0]))
        for module, packages in importlib.metadata.packages_distributions().items()
        if packages[0]  # damaged metadata has no name
    }
    return owners | {each.module: each for each in requirements() if each.module}


def _place_of(file: str, path: list[str]) -> tuple[str, str]:
    """The entry of `path` that holds the file, and the file or package in that entry."""
    holders = [entry for entry in path if Path(file).parent.is_relative_to(entry)]
    if not holders:
        return "", ""
    folder = max(holders, key=len)
    return folder, Path(file).relative_to(folder).parts[0]


def _top_module(name: str) -> str:
    return re.split("[.:]", name)[0]
