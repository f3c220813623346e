"""The arguments of the `transformer-course` command."""

import argparse
import glob
import os
from collections.abc import Sequence
from pathlib import Path

from course_utils.language import (
    OPEN_FOLDER,
    VARIABLE,
    current_language,
    known_language,
    language_of,
    languages,
    say,
)
from course_utils.setup.record import RECORD
from course_utils.syllabus import lessons

DEFAULT_FOLDER = Path("~/my-transformer-course")
HIGHEST_PORT = 65535
TIME_LIMIT = 120  # seconds for one folder of `progress`
LONGEST_TIME_LIMIT = 86_400


def own_folder() -> Path:
    """The learner's copy, for a command that names none."""
    return Path(os.environ.get(OPEN_FOLDER) or DEFAULT_FOLDER)


def folder_in_use() -> Path:
    """The same, but it also finds the copy that the terminal of a hub or an editor stands in."""
    if not os.environ.get(OPEN_FOLDER):
        for folder in [Path.cwd(), *Path.cwd().parents]:
            if os.path.isfile(folder / RECORD):
                return folder
    return own_folder()


def with_wildcards_expanded(folders: Sequence[Path]) -> list[Path]:
    """cmd and PowerShell leave * and ? to the program. What matches nothing stays as it is."""
    expanded = []
    for folder in folders:
        name = os.path.expanduser(folder)
        pattern = name.replace("[", "[[]")  # on Windows, a bracket is an ordinary character
        matches = [] if os.path.lexists(name) else sorted(glob.glob(pattern))
        expanded += [Path(match) for match in matches] or [folder]
    return expanded


def _seconds(text: str) -> float:
    refusal = argparse.ArgumentTypeError(
        say(
            "{text!r} is not a time limit. Give from 1 to {longest_time_limit} seconds.",
            text=text,
            longest_time_limit=LONGEST_TIME_LIMIT,
        )
    )
    try:
        seconds = float(text)
    except ValueError:
        raise refusal from None
    if not 1 <= seconds <= LONGEST_TIME_LIMIT:
        raise refusal
    return seconds


def _chapter(text: str) -> str:
    """7 and 7b mean 07 and 07b."""
    numbers = {lesson.number.lstrip("0"): lesson.number for lesson in lessons()}
    number = numbers.get(text.lower().lstrip("0")) if text else None
    if number is None:
        raise argparse.ArgumentTypeError(
            say(
                "There is no chapter {text!r}. The chapters are: {numbers}.",
                text=text,
                numbers=", ".join(numbers.values()),
            )
        )
    return number


def _port(text: str) -> int:
    refusal = argparse.ArgumentTypeError(
        say(
            "{text!r} is not a port. Give a whole number up to {highest_port}, such as 8888.",
            text=text,
            highest_port=HIGHEST_PORT,
        )
    )
    try:
        port = int(text)
    except ValueError:
        raise refusal from None
    if not 0 <= port <= HIGHEST_PORT:  # 0 asks the system for any free port
        raise refusal
    return port


def _folder(text: str) -> Path:
    if not text.strip():
        raise argparse.ArgumentTypeError(
            say("The name is empty. For the current folder, give a dot.")
        )
    return Path(text)


def command_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="transformer-course",
        description=say("Open your own copy of the course in JupyterLab."),
    )
    _add_folder(parser, default=None)
    parser.add_argument(
        "--port", type=_port, help=say("JupyterLab's port (default: 8888, or the next free)")
    )
    parser.add_argument("--no-browser", action="store_true", help=say("only print the address"))
    _add_language(parser)
    commands = parser.add_subparsers(dest="command", title=say("other commands"))
    _add_update(commands)
    download_parser = commands.add_parser(
        "download", help=say("fetch every model and dataset ahead of time, and repair damaged ones")
    )
    download_parser.add_argument(
        "--required", action="store_true", help=say("leave out the optional models")
    )
    commands.add_parser("check", help=say("say what is wrong with the set-up, and how to mend it"))
    _add_progress(commands)
    _add_package(commands)
    for command in commands.choices.values():
        _add_folder(command, argparse.SUPPRESS)  # a default would replace a --folder before it
        _add_language(command)
    return parser


def _add_update(commands: argparse._SubParsersAction) -> None:
    commands.add_parser(
        "update",
        help=say("make or update your copy, and do not start JupyterLab"),
        description=say(
            "Make or update your copy of the course, for your own editor or a hub. Your "
            "answers, notes and other edits are kept."
        ),
    )


def _add_progress(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "progress",
        help=say("run the code in my_transformer, and show which parts pass"),
        description=say(
            "Show which parts of my_transformer pass, the marks, and the next step. Each step "
            "that passes earns one mark. A class gives one table. This runs the code in those "
            "folders and zips, with your permissions, so give it only what you trust."
        ),
    )
    parser.add_argument(
        "folders",
        nargs="*",
        type=_folder,
        metavar="FOLDER",
        help=say("a folder or a zip, of one learner or of a class (default: the open folder)"),
    )
    parser.add_argument(
        "--from",
        dest="start",
        type=_chapter,
        metavar="CHAPTER",
        help=say("leave out the steps before this chapter, such as 07"),
    )
    parser.add_argument(
        "--through",
        type=_chapter,
        metavar="CHAPTER",
        help=say("mark only the steps up to the end of this chapter, such as 07b"),
    )
    parser.add_argument("--why", action="store_true", help=say("also say why each step fails"))
    parser.add_argument(
        "--gradescope",
        type=_folder,
        metavar="FILE",
        help=say("also write one learner's marks to this file, for Gradescope"),
    )
    parser.add_argument("--csv", action="store_true", help=say("print the table for a spreadsheet"))
    parser.add_argument(
        "--time-limit",
        type=_seconds,
        default=TIME_LIMIT,
        metavar="SECONDS",
        help=say("how long each folder may take (default: %(default)s)"),
    )


def _add_package(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "package",
        help=say("write my_transformer as a project of your own, which pip installs"),
        description=say(
            "Write my_transformer as a project of your own, with a README, tests, and commands to "
            "train, write and chat. It needs no course. The course's solution stands in for each "
            "part that does not pass."
        ),
    )
    parser.add_argument(
        "destination", type=_folder, metavar="DESTINATION", help=say("a new or empty folder")
    )


def _add_folder(parser: argparse.ArgumentParser, default: str | None) -> None:
    usual = str(own_folder()).replace("%", "%%")  # argparse reads % in a help text
    parser.add_argument(
        "--folder",
        type=_folder,
        default=default,
        help=say("where your copy is kept (default: {default_folder})", default_folder=usual),
    )


def _add_language(parser: argparse.ArgumentParser) -> None:
    """Only for the help: `choose_language` has read it already."""
    parser.add_argument(
        "--language",
        metavar="{" + ",".join(languages()) + "}",
        help=say("the language of the chapters and of all messages. Your copy remembers it"),
    )


def choose_language(arguments: Sequence[str] | None) -> None:
    """--language, or else COURSE_LANGUAGE, or else that of the learner's copy.

    It comes before the other arguments, whose help and errors are in that language. It is put in
    the environment, where the messages find it.
    """
    early = argparse.ArgumentParser(prog="transformer-course", add_help=False)
    early.add_argument("--language")
    early.add_argument("--folder")
    options, others = early.parse_known_args(arguments)
    reads_the_package = "progress" in others or "package" in others
    folder = options.folder or (folder_in_use() if reads_the_package else own_folder())
    if options.language is not None:
        os.environ[VARIABLE] = known_language(options.language, "--language")
    elif os.environ.get(VARIABLE):
        os.environ[VARIABLE] = known_language(os.environ[VARIABLE], VARIABLE)
    elif remembered := language_of(Path(os.path.expanduser(folder))):
        os.environ[VARIABLE] = remembered
    current_language()  # a damaged choice in the current folder is reported now
