"""`transformer-course progress`, which shows how far the learner's package has come."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path

from course_utils.language import say
from course_utils.setup.check_command import packages_work


def progress(folders: Sequence[Path], as_csv: bool, seconds: float) -> int:
    """Fails only if no folder is found. One learner's broken code is a result, not a failure."""
    if not packages_work():
        return 1

    from course_utils.setup import progress_tables
    from course_utils.setup.folder_progress import progress_of_all

    print(
        say("Running the code in each folder, for up to {seconds:g} seconds.", seconds=seconds),
        file=sys.stderr,
    )
    try:
        everyone = progress_of_all(folders, seconds)
    except KeyboardInterrupt:
        print(say("The check was stopped."), file=sys.stderr)
        return 130

    if as_csv:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        sys.stdout.write(progress_tables.csv_table(everyone))
    elif len(everyone) == 1:
        print(progress_tables.learner_table(everyone[0]))
    else:
        print(progress_tables.class_table(everyone))
    return 0 if any(learner.found for learner in everyone) else 1
