"""How a checkpoint's files get onto this machine."""

import errno
import hashlib
import sys
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.constants import HF_HUB_CACHE
from tqdm import tqdm

from course_utils.errors import SetupError
from course_utils.models.catalogue import CHECKPOINTS, Checkpoint

_CANNOT_WRITE = (errno.EACCES, errno.EROFS, errno.ENOSPC, errno.EDQUOT)
_SHORT_NAMES = {name.split("/")[1]: name for name in CHECKPOINTS}


def cached_path(name: str, filename: str) -> Path | None:
    """Where a file of one of the course's checkpoints is, if it has been downloaded."""
    # The hub's documented layout. Asking the library would import its HTTP client, which is slow.
    repository = Path(HF_HUB_CACHE, "models--" + name.replace("/", "--"))
    path = repository / "snapshots" / CHECKPOINTS[name].revision / filename
    return path if path.is_file() else None


def is_cached(name: str) -> bool:
    return all(cached_path(name, filename) for filename in CHECKPOINTS[name].files)


def damaged_weights(name: str) -> Path | None:
    """The weights' file, if it is here but is not the pinned one. Too slow for every load."""
    if (path := cached_path(name, "model.safetensors")) is None:
        return None
    with path.open("rb") as file:
        intact = hashlib.file_digest(file, "sha256").hexdigest() == CHECKPOINTS[name].sha256
    return None if intact else path


def checkpoint_folder(name: str | Path, repair: bool = False) -> Path:
    """The folder of a checkpoint, having downloaded what is missing, or with `repair`, damaged."""
    if Path(name).is_dir():
        return Path(name)
    if isinstance(name, Path):
        raise SetupError(f"There is no folder {name}.")
    name = _SHORT_NAMES.get(name, name)
    known = CHECKPOINTS.get(name)
    try:
        return _fetch_pinned(name, known, repair) if known else _fetch_latest(name)
    except Exception as error:  # the hub's errors differ between its versions and HTTP clients
        if isinstance(error, OSError) and error.errno in _CANNOT_WRITE:
            raise SetupError(
                f"{name} could not be saved in {HF_HUB_CACHE} ({error.strerror}). Ask the folder's "
                "owner to run `transformer-course download`, or set HF_HUB_CACHE to another folder."
            ) from error
        remedy = "Connect to the internet and try again"
        if known:
            remedy += ", or set HF_HUB_CACHE to a folder filled by `transformer-course download`"
        else:
            remedy = f"There is no such folder either. Check the name. {remedy}"
        raise SetupError(
            f"{name} is not on this machine and could not be downloaded "
            f"({type(error).__name__}). {remedy}."
        ) from error


def _fetch_pinned(name: str, checkpoint: Checkpoint, repair: bool) -> Path:
    damaged = damaged_weights(name) if repair else None
    for filename in checkpoint.files:
        path = cached_path(name, filename)
        if path is None or path == damaged:
            if filename == "model.safetensors":
                print(f"Downloading {name}, {checkpoint.megabytes} MB, once.", file=sys.stderr)
            # A text progress bar: a widget one would leave "model not found" in a saved notebook.
            path = Path(
                huggingface_hub.hf_hub_download(
                    name,
                    filename,
                    revision=checkpoint.revision,
                    force_download=path is not None,
                    tqdm_class=_TextProgress,
                )
            )
    assert path is not None
    return path.parent


def _fetch_latest(name: str) -> Path:
    files = ["config.json", "model.safetensors", "vocab.txt", "tokenizer*.json"]
    return Path(huggingface_hub.snapshot_download(name, allow_patterns=files))


class _TextProgress(tqdm):
    def __init__(self, *args: Any, name: str | None = None, **options: Any) -> None:
        super().__init__(*args, **{**options, "disable": False, "unit_divisor": 1024})
