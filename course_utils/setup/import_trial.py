"""Trying imports in a process of their own: the other side of `import_worker.py`."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from course_utils.language import say

WORKER = Path(__file__).with_name("import_worker.py")
TIME_LIMIT = 300  # seconds. The first import after an install compiles thousands of files
SITE_FOLDERS = ("site-packages", "dist-packages")


@dataclass(frozen=True)
class Failure:
    name: str  # "module" or "module:attribute"
    error: str = ""
    files: list[str] = field(default_factory=list)  # that may be at fault, the likeliest first
    is_lacking: bool = False  # the package was imported, but does not have the name
    absent: str | None = None  # a module that was not found


def search_path(folder: Path | None) -> list[str]:
    """`sys.path` as a kernel in the folder has it. IPython puts the folder before the packages."""
    path = [os.path.abspath(entry) for entry in sys.path]
    if folder is not None:
        sites = [i for i, entry in enumerate(path) if Path(entry).name in SITE_FOLDERS]
        path.insert(min(sites, default=0), os.path.abspath(os.path.expanduser(folder)))
    return path


def first_failure(names: list[str], path: list[str]) -> Failure | None:
    """The first of the names that cannot be imported."""
    names = [name for name in names if not _is_imported(name)]
    if not names:
        return None
    job = json.dumps({"names": names, "path": path}).encode()
    # With faulthandler, a crash still tells us which file was running.
    command = [sys.executable, "-P", "-X", "faulthandler", str(WORKER)]
    try:
        result = subprocess.run(command, input=job, capture_output=True, timeout=TIME_LIMIT)
        reports, errors = result.stdout, result.stderr
        ending = say("Python ended with exit code {code}", code=result.returncode)
    except subprocess.TimeoutExpired as timeout:
        reports, errors = timeout.stdout or b"", b""
        ending = say("it did not finish in {seconds} seconds", seconds=TIME_LIMIT)

    report = json.loads(reports.splitlines()[-1]) if reports else {"name": names[0]}
    if report["name"] is None:
        return None
    if "files" in report:
        return Failure(**report)
    return Failure(report["name"], ending, _files_in(errors.decode(errors="replace")))


def _files_in(crash_report: str) -> list[str]:
    """The innermost is first. Python writes each letter that is not ASCII as its code."""
    code = r"\\(x[0-9a-f]{2}|u[0-9a-f]{4})"
    text = re.sub(code, lambda match: chr(int(match[1][1:], 16)), crash_report)
    return re.findall(r'File "(.*)", line \d+ in', text)


def _is_imported(name: str) -> bool:
    module_name, _, attribute = name.partition(":")
    module = sys.modules.get(module_name)
    return module is not None and (not attribute or attribute in vars(module))
