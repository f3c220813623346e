"""Look at the machine before pip runs: choose a torch that exists, or name a route that works.

The Makefile runs this before anything is installed, perhaps with the Python 3.9 of macOS. So it
uses only the standard library, and no newer syntax. `tools.platforms` checks its verdicts.
"""

from __future__ import annotations

import argparse
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

CONSTRAINTS = Path(__file__).parent.parent / "constraints.txt"
OLDEST_PYTHON = (3, 11)
NEWEST_PYTHON = (3, 14)  # the last one for which the pinned torch is built
OLDEST_MACOS = 12  # for which scikit-learn and SciPy are built on Arm
MACOS_OF_PINNED_TORCH = 14
TORCH_FOR_OLDER_MACOS = "2.11.0"  # the last one that is built for macOS 12 and 13 on Arm

CONDA_ROUTE = """Install conda, for example as Miniforge, and run these in this folder:

    conda env create -f environment.yml
    conda activate transformer-course
    transformer-course"""

INTEL_MAC = f"""pip has no recent torch for Intel Macs, but conda has one, for macOS 12 or newer.
{CONDA_ROUTE}"""

WINDOWS = f"""The Makefile is for Linux and macOS. On Windows, the course installs with conda.
{CONDA_ROUTE}"""

ROSETTA = f"""This Mac has an Arm processor, but this Python runs as an Intel program, in Rosetta.
pip has no recent torch for such a Python. Install a Python for Arm, such as the one from
python.org. Delete the folder .venv if there is one, and name that Python:

    arch -arm64 make lab PYTHON=/path/to/python3

Or use a conda for Arm.
{CONDA_ROUTE}"""

OLD_MACOS = f"""pip has no scikit-learn for this version of macOS.
Update to macOS {OLDEST_MACOS} or newer, which every Mac with an Arm processor can run."""

WRONG_PYTHON = f"""This is Python {{found}}, and `make` needs one from {{oldest}} to {{newest}}.
Delete the folder .venv if there is one, and name another Python:

    make lab PYTHON=python3.13

Or let conda bring its own Python.
{CONDA_ROUTE}"""


class Machine(NamedTuple):
    system: str  # "Linux", "Darwin" or "Windows"
    processor: str  # as this Python sees it, so "x86_64" under Rosetta
    python: tuple[int, int]
    macos: int | None = None
    rosetta: bool = False


def this_machine() -> Machine:
    system, processor = platform.system(), platform.machine()
    python = (sys.version_info.major, sys.version_info.minor)
    if system != "Darwin":
        return Machine(system, processor, python)
    major = platform.mac_ver()[0].partition(".")[0]
    # Rosetta hides the processor, but not the kernel's name, which ends as in RELEASE_ARM64_T8103.
    rosetta = processor == "x86_64" and "ARM64" in platform.version()
    return Machine(system, processor, python, int(major) if major.isdigit() else None, rosetta)


def refusal(machine: Machine) -> str | None:
    """Why `make` cannot install the course here, and what to do. None if it can."""
    # Python's version comes last, because another version would not mend the other faults.
    if machine.system == "Windows":
        return WINDOWS
    if machine.rosetta:
        return ROSETTA
    if machine.system == "Darwin" and machine.processor == "x86_64":
        return INTEL_MAC
    if machine.macos is not None and machine.macos < OLDEST_MACOS:
        return OLD_MACOS
    if not OLDEST_PYTHON <= machine.python <= NEWEST_PYTHON:
        return WRONG_PYTHON.format(
            found=dotted(machine.python), oldest=dotted(OLDEST_PYTHON), newest=dotted(NEWEST_PYTHON)
        )
    return None


def needs_older_torch(machine: Machine) -> bool:
    return machine.macos is not None and machine.macos < MACOS_OF_PINNED_TORCH


def pins(machine: Machine) -> str:
    """The text of constraints.txt, with a torch that exists for this machine."""
    text = CONSTRAINTS.read_text("utf-8")
    if needs_older_torch(machine):
        return re.sub(r"(?m)^torch==.*$", f"torch=={TORCH_FOR_OLDER_MACOS}", text)
    return text


def dotted(version: tuple[int, int]) -> str:
    return f"{version[0]}.{version[1]}"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Say whether pip can install the course here.")
    parser.add_argument("--pins", type=Path, help="write this machine's constraints to this file")
    options = parser.parse_args(arguments)

    machine = this_machine()
    reason = refusal(machine)
    if reason is not None:
        print(f"\n{reason}\n", file=sys.stderr)
        return 1
    if options.pins is not None:
        options.pins.write_text(pins(machine), "utf-8")
        if needs_older_torch(machine):
            print(f"Using torch {TORCH_FOR_OLDER_MACOS}, the last one for macOS {machine.macos}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
