"""The entry point of `transformer-course` and `python -m course_utils.cli`.

Each command imports its slow packages itself. So opening the course does not wait for torch, and
`check` can report a package that is missing or broken.
"""

import io
import os
import sys
from collections.abc import Sequence

from course_utils.errors import SetupError
from course_utils.setup.arguments import (
    choose_language,
    command_parser,
    folder_in_use,
    own_folder,
    with_wildcards_expanded,
)
from course_utils.setup.check_command import check
from course_utils.setup.download_command import download
from course_utils.setup.launcher import open_course
from course_utils.setup.package_command import package
from course_utils.setup.progress_command import progress
from course_utils.setup.update_command import update


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            _keep_hangul(stream)
    try:
        choose_language(arguments)
    except SetupError as error:
        print(error, file=sys.stderr)
        return 2
    options = command_parser().parse_args(arguments)
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")  # our kernel, before any other python3
    if options.command == "update":
        return update(options.folder or own_folder())
    if options.command == "download":
        return download(options.required)
    if options.command == "check":
        return check(options.folder or folder_in_use())
    if options.command == "package":
        return package(options.destination, options.folder or folder_in_use())
    if options.command == "progress":
        return progress(
            with_wildcards_expanded(options.folders),
            options.folder or folder_in_use(),
            as_csv=options.csv,
            seconds=options.time_limit,
            through=options.through,
            start=options.start or "",
            why=options.why,
            gradescope_file=options.gradescope,
        )
    return open_course(options.folder or own_folder(), options.port, browser=not options.no_browser)


def _keep_hangul(stream: io.TextIOWrapper) -> None:
    """Windows gives a pipe or a file its code page. If that has no Hangul, UTF-8 is used instead.

    The Korean code page stays, because PowerShell and `more` expect it there.
    """
    is_usable = stream.isatty() or "한".encode(stream.encoding, errors="ignore")
    stream.reconfigure(encoding=None if is_usable else "utf-8", errors="backslashreplace")


if __name__ == "__main__":
    sys.exit(main())
