"""The `transformer-course` command."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from course_utils import diagnosis
from course_utils.errors import SetupError
from course_utils.workspace import chapters_folder, update_workspace

FIRST_CHAPTER = "00_start_here.ipynb"


def open_course(folder: Path, port: int | None, browser: bool) -> int:
    folder = folder.expanduser().resolve()
    try:
        revised = update_workspace(folder, chapters_folder())
    except OSError as error:
        print(f"Cannot write the chapters to {folder}: {error}. Try --folder.", file=sys.stderr)
        return 1
    for path in revised:
        print(f"Your edits are kept. The revised version is beside them: {path.name}")
    print(f"Your copy of the course is in {folder}", flush=True)

    from jupyterlab.labapp import LabApp

    os.chdir(folder)
    options = [
        "--ip=127.0.0.1",
        "--ServerApp.root_dir=.",
        f"--LabApp.default_url=/lab/tree/{FIRST_CHAPTER}",
    ]
    options += [f"--port={port}"] * (port is not None) + ["--no-browser"] * (not browser)
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        options.append("--allow-root")
    LabApp.launch_instance(options)
    return 0


def download(required_only: bool) -> int:
    from course_utils.data.downloads import SOURCES, fetch
    from course_utils.models.catalogue import CHECKPOINTS, REQUIRED
    from course_utils.models.hub import checkpoint_folder

    def fetch_dataset(name: str) -> None:
        for filename in SOURCES[name]["files"]:
            fetch(name, filename)

    jobs: list[tuple[str, float, Callable[[], object]]] = [
        (name, CHECKPOINTS[name].megabytes, partial(checkpoint_folder, name, repair=True))
        for name in (REQUIRED if required_only else CHECKPOINTS)
    ]
    for name, source in SOURCES.items():
        size = sum(file["bytes"] for file in source["files"].values()) / 2**20
        jobs.append((source["title"], size, partial(fetch_dataset, name)))
    print(f"{len(jobs)} downloads, {sum(job[1] for job in jobs):,.0f} MB if none is here yet.")
    failures = 0
    for number, (title, size, job) in enumerate(jobs, 1):
        print(f"[{number}/{len(jobs)}] {title}, {size:.1f} MB", flush=True)
        try:
            job()
        except SetupError as error:  # one dead link must not hold up the rest
            print(f"    {error}", file=sys.stderr)
            failures += 1
    print(f"{failures} could not be fetched." if failures else "The chapters now run offline.")
    return int(failures > 0)


def check() -> int:
    findings = list(diagnosis.software_findings())
    if findings[0].status == diagnosis.OK:  # looking at downloads needs the packages
        findings += diagnosis.download_findings()
    print(*findings, sep="\n")
    return int(any(finding.status == diagnosis.PROBLEM for finding in findings))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="transformer-course", description="Open your own copy of the course in JupyterLab."
    )
    parser.add_argument(
        "--folder",
        type=Path,
        default=Path("~/my-transformer-course"),
        help="where your copy is kept (default: %(default)s)",
    )
    parser.add_argument(
        "--port", type=int, help="JupyterLab's port (default: 8888, or the next free)"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    commands = parser.add_subparsers(dest="command", title="other commands")
    fetcher = commands.add_parser("download", help="fetch every model and dataset ahead of time")
    fetcher.add_argument("--required", action="store_true", help="leave out the optional models")
    commands.add_parser("check", help="say what is wrong with the set-up, and how to mend it")
    options = parser.parse_args(arguments)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a folder's name may not fit the locale
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")  # our kernel, before any other python3
    if options.command == "download":
        return download(options.required)
    if options.command == "check":
        return check()
    return open_course(options.folder, options.port, not options.no_browser)


if __name__ == "__main__":
    sys.exit(main())
