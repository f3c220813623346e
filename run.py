"""Install the course into .venv, and run it or its tests. It needs no `make`.

    python run.py [ARGUMENTS]         transformer-course, which opens the course in JupyterLab
    python run.py test [ARGUMENTS]    pytest, on the ordinary suite
    python run.py install [EXTRA]     only install, perhaps with an extra of pyproject.toml

The Makefile calls it too. Like tools/machine.py, it must start on a Python that is too old.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).absolute().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = VENV / "constraints.txt"  # constraints.txt, with a torch that exists for this machine
# Two processes with one thread each get more from two cores than one process with two threads.
# On Windows, pytest-xdist can start them only from a folder whose path is ASCII.
WORKERS = "0" if os.name == "nt" and not str(ROOT).isascii() else "2"
PYTEST = ["-m", "pytest", "-n", WORKERS, "--dist=loadfile", "--nbval", "--suite=ordinary"]


def install(extra: str = "") -> None:
    """It does nothing if the requirements have not changed since it last succeeded."""
    stamp = VENV / (f".installed-{extra}" if extra else ".installed")
    changed = max((ROOT / name).stat().st_mtime for name in ["pyproject.toml", "constraints.txt"])
    if not PYTHON.exists():
        step(sys.executable, "tools/machine.py")
        step(sys.executable, "-m", "venv", VENV)
    if not stamp.exists() or stamp.stat().st_mtime < changed:
        step(PYTHON, "tools/machine.py", "--pins", PINS)
        step(PYTHON, "-m", "pip", "install", "-c", PINS, "-e", f".[{extra}]" if extra else ".")
        stamp.touch()


def step(*command: str | Path) -> None:
    """A step that fails has said why."""
    if exit_code := subprocess.call(command, cwd=ROOT):
        sys.exit(exit_code)


def hand_over(arguments: Sequence[str]) -> int:
    """Run the Python of .venv, which alone answers Ctrl+C. Windows cannot replace a process."""
    command = [str(PYTHON), *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    return subprocess.call(command)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["install"]:
        install(",".join(arguments[1:]))
        return 0
    if arguments[:1] == ["test"]:
        install("test")
        os.chdir(ROOT)
        os.environ["OMP_NUM_THREADS"] = "1"
        return hand_over([*PYTEST, *arguments[1:]])
    install()
    return hand_over(["-P", "-m", "course_utils.cli", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
