"""Reading a checkpoint's files and settings, with errors that name the file and the field."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from course_utils.errors import SetupError
from course_utils.language import say

Settings = dict[str, Any]
Supported = Mapping[str, Sequence[object]]  # for each field, the values that our code computes
Contents = TypeVar("Contents")

# Fields of config.json that no architecture of ours can honour.
_SUPPORTED_BY_ALL: Supported = {
    "add_cross_attention": [False],
    "auto_map": [None],  # the model needs its author's own code
    "pruned_heads": [{}, None],
    "quantization_config": [None],
}


def is_present(path: Path) -> bool:
    """A broken link counts, so that a file that was lost is reported, and not passed over."""
    return os.path.lexists(path)


def damaged(path: Path, cause: object) -> SetupError:
    return SetupError(
        say(
            "{path} is damaged ({cause}). If it is one of the course's checkpoints, run "
            "`transformer-course download`. If not, replace the file, or if it was downloaded, "
            "delete {resolve} and try again.",
            path=path,
            cause=cause,
            resolve=path.resolve(),
        )
    )


def read_file(path: Path, reader: Callable[[Path], Contents]) -> Contents:
    """`reader(path)`, with a message that names the file if it is missing, locked or damaged."""
    try:
        path.open("rb").close()  # the readers' own errors do not tell these cases apart
    except FileNotFoundError:
        raise SetupError(
            say("The checkpoint has no {name}: looked for {path}.", name=path.name, path=path)
        ) from None
    except OSError as error:
        raise SetupError(
            say(
                "{path} cannot be read ({strerror}). Ask its owner for permission to read it, or "
                "if it was downloaded, set HF_HUB_CACHE to a folder of your own.",
                path=path,
                strerror=error.strerror,
            )
        ) from error
    try:
        return reader(path)
    except Exception as error:  # each reader has errors of its own
        raise damaged(path, error) from error


def read_json(path: Path) -> Settings:
    settings = read_file(path, lambda path: json.loads(path.read_bytes()))
    if not isinstance(settings, dict):
        raise damaged(path, say("it does not hold a JSON object"))
    return settings


def read_optional_json(path: Path) -> Settings:
    return read_json(path) if is_present(path) else {}


def read_config(folder: Path, supported: Supported) -> Settings:
    """The checkpoint's config.json, if it describes a model that ours can compute."""
    stored = read_json(folder / "config.json")
    check_settings("config.json", stored, {**supported, **_SUPPORTED_BY_ALL})
    return stored


def check_settings(filename: str, stored: Settings, supported: Supported) -> None:
    """Refuse a checkpoint that would load, but compute something other than it was trained to."""
    for field, values in supported.items():
        if field in stored and stored[field] not in values:
            raise ValueError(
                say(
                    "The checkpoint's {filename} has {field} = {stored!r}. The course supports "
                    "only these values: {values}.",
                    filename=filename,
                    field=field,
                    stored=stored[field],
                    values=list(values),
                )
            )


def read_fields(folder: Path, stored: Settings, fields: Mapping[str, str]) -> Settings:
    """The numbers of config.json under our names. `fields` is an `{ours: theirs}` table."""
    for theirs in fields.values():
        if not isinstance(stored.get(theirs), int | float):
            raise damaged(
                folder / "config.json", say("it gives no number for {theirs}", theirs=theirs)
            )
    return {ours: stored[theirs] for ours, theirs in fields.items()}
