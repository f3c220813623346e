"""`transformer-course` with no other command, which opens the learner's copy in JupyterLab."""

import os
import sys
import sysconfig
from pathlib import Path

from course_utils.language import OPEN_FOLDER, VARIABLE
from course_utils.setup.threads import share_processor
from course_utils.setup.update_command import FIRST_CHAPTER, deliver

FOLDER_VARIABLES = ("COURSE_DATA_DIR", "HF_HUB_CACHE", "HF_HOME")


def open_course(folder: Path, port: int | None, browser: bool) -> int:
    # 1. Bring the learner's copy up to date.
    copy = deliver(folder)
    if copy is None:
        return 1

    # 2. Prepare the environment, which every kernel and terminal inherits.
    share_processor()
    _make_folder_variables_absolute()
    _put_command_on_path()
    os.environ[OPEN_FOLDER] = str(copy)
    os.environ.pop(VARIABLE, None)  # the folder says its language, which may be changed later
    os.chdir(copy)

    # 3. Run JupyterLab until the learner stops it.
    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(_jupyter_options(port, browser))
    return 0


def _put_command_on_path() -> None:
    """`make lab` activates no environment, so a terminal would not find the command.

    It is added even if it is there: a new shell with conda takes one such entry out again.
    """
    scripts = sysconfig.get_path("scripts")
    os.environ["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])


def _make_folder_variables_absolute() -> None:
    """Kernels run in another folder, and must still find what `download` has saved."""
    for variable in FOLDER_VARIABLES:
        folder = os.environ.get(variable)
        if folder:
            expanded = os.path.expanduser(os.path.expandvars(folder))
            os.environ[variable] = os.path.abspath(expanded)


def _jupyter_options(port: int | None, browser: bool) -> list[str]:
    options = [
        "--ip=127.0.0.1",
        "--ServerApp.root_dir=.",
        f"--LabApp.default_url=/lab/tree/{FIRST_CHAPTER}",
    ]
    if port is not None:
        options.append(f"--port={port}")
    if not browser:
        options.append("--no-browser")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        options.append("--allow-root")
    if os.name == "posix" and not sys.stdout.isatty():
        # Jupyter would then give each terminal a login shell, which sets PATH anew.
        shell = {"shell_command": [os.environ.get("SHELL") or "sh"]}
        options.append(f"--ServerApp.terminado_settings={shell!r}")
    return options
