"""`transformer-course progress`, which shows how far a learner or a class has come."""

import io
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from course_utils.language import say
from course_utils.setup.check_command import packages_work
from course_utils.syllabus import required_parts


def progress(
    given: Sequence[Path],
    own_folder: Path,
    *,
    as_csv: bool,
    seconds: float,
    through: str | None,
    start: str,
    why: bool,
    gradescope_file: Path | None,
) -> int:
    """Fails only if no package is found. One learner's broken code is a result, not a failure."""
    if not packages_work():
        return 1

    from course_utils.projects.checking import steps_through
    from course_utils.setup import gradescope, progress_tables
    from course_utils.setup.folder_progress import Marking, progress_of_all
    from course_utils.setup.submissions import own_submission, submissions_in
    from course_utils.setup.zip_files import Unpacker

    if not steps_through(through, start).keys() & required_parts():
        print(say("The chapters that you have chosen have no step to mark."), file=sys.stderr)
        return 2
    print(
        say("Running the code in each folder, for up to {seconds:g} seconds.", seconds=seconds),
        file=sys.stderr,
    )
    marking = Marking(seconds, through, start, explains=why or gradescope_file is not None)
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            unpacker = Unpacker(Path(scratch))
            submissions = [each for path in given for each in submissions_in(path, unpacker)]
            submissions = submissions or [own_submission(own_folder)]
            if gradescope_file is not None:
                submissions = [gradescope.only_submission(submissions)]
            everyone = progress_of_all(submissions, marking)
    except KeyboardInterrupt:
        print(say("The check was stopped."), file=sys.stderr)
        return 130

    if as_csv:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        sys.stdout.write(progress_tables.csv_table(everyone, why))
    elif len(everyone) == 1:
        print(progress_tables.learner_table(everyone[0]))
    else:
        print(progress_tables.class_table(everyone))
    if why and not as_csv:
        print(progress_tables.verdicts_of_all(everyone), end="")

    if gradescope_file is None:
        return 0 if any(learner.found for learner in everyone) else 1
    try:
        gradescope.write_results(everyone[0], gradescope_file)
    except (OSError, ValueError) as error:
        print(say("The results cannot be written ({error}).", error=error), file=sys.stderr)
        return 1
    return 0  # the file tells a learner who handed in the wrong thing what to do
