"""A trained model as one safetensors file, with its config and vocabulary in the header.

Format 2 adds to format 1 a checksum, the tokeniser's settings other than `lowercase`, the step at
which training stopped if it did not finish, Unigram tokenisers, and translators. Format 3 adds
whether the model reads pairs.
"""

import hashlib
import json
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save

from course_utils.files import replacing
from course_utils.language import say
from course_utils.models.checkpoints.names import Weights
from course_utils.training.descriptions import Header, describe, rebuild
from course_utils.training.stopping import set_stopped_at, stopped_at
from course_utils.training.task import Task
from course_utils.training.translation import Translator

FORMAT_VERSION = 3
HEADER_KEY = "transformer-course"
_NEW_IN_FORMAT_2: Header = {  # with the values that a file of format 1 stands for
    "strip_accents": None,
    "tokenize_chinese_chars": True,
    "added_tokens": [],
    "stopped_at": None,
}
_NEW_IN_FORMAT_3: Header = {"reads_pairs": None}


def save_model(task: Task | Translator, path: str | Path, *, overwrite: bool = False) -> None:
    """Write one file, which `load_model` opens.

    An earlier model of that name is kept in the folder `earlier-versions`, unless you pass
    `overwrite`. A file that is not a saved model is never replaced.
    """
    path = Path(os.path.expanduser(path))
    _check_replaceable(path)
    header, model = describe(task)
    header["format_version"] = FORMAT_VERSION
    header["stopped_at"] = stopped_at(task.model)
    header["reads_pairs"] = task.reads_pairs if isinstance(task, Task) else None
    weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    header["sha256"] = _checksum(header, weights)
    with replacing(path, overwrite=overwrite) as draft:
        draft.write_bytes(save(weights, metadata={HEADER_KEY: _to_json(header)}))


def _check_replaceable(path: Path) -> None:
    if path.is_dir():
        raise ValueError(
            say("{path} is a folder. Pass a file name, such as 'my-model.safetensors'.", path=path)
        )
    if not path.exists():
        return
    with path.open("rb") as file:
        start = file.read(100)  # only the start, so that a model that was cut short counts too
    if start and f'"{HEADER_KEY}":'.encode() not in start:
        raise ValueError(
            say(
                "{path} exists, and is not a model that save_model wrote. Choose another name, "
                "such as 'my-model.safetensors'.",
                path=path,
            )
        )


def load_model(path: str | Path) -> Any:
    """The `Classifier`, `Regressor`, `Tagger`, `Reader` or `Translator` that `save_model` wrote."""
    path = _find(path)
    if path.is_dir():
        raise IsADirectoryError(
            say(
                "{path} is a folder, and a saved model is one file. Open an export with "
                "`fully_trained` of its task, such as `Classifier.fully_trained`.",
                path=path,
            )
        )
    header, weights = _read(path)
    task = rebuild(header, weights)
    if header["stopped_at"] is not None:
        step, total_steps = header["stopped_at"]
        set_stopped_at(task.model, (step, total_steps))
    if isinstance(task, Task):
        task.reads_pairs = header["reads_pairs"]
    return task


def _find(path: str | Path) -> Path:
    """`~` is the home folder. Release 1.0 saved into a folder named `~`, so look there second."""
    expanded = Path(os.path.expanduser(path))
    if not expanded.exists() and Path(path).exists():
        return Path(path)
    return expanded


def _read(path: Path) -> tuple[Header, Weights]:
    """The file's header, in the present format, and its weights, if they are intact."""
    contents = path.read_bytes()  # read, not mapped, so that the file can be replaced
    try:
        weights = load(contents)
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[HEADER_KEY])
        version = int(header["format_version"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            say("{path} is damaged, or was not written by save_model.", path=path)
        ) from error

    if version > FORMAT_VERSION:
        raise ValueError(
            say(
                "{path} has format version {version}, and this release reads up to "
                "{format_version}. Update the course to open it.",
                path=path,
                version=version,
                format_version=FORMAT_VERSION,
            )
        )
    if version == 1:
        _check_tail(path, contents, weights)
        return _NEW_IN_FORMAT_2 | _NEW_IN_FORMAT_3 | header, weights
    saved_checksum = header.pop("sha256", None)
    if saved_checksum != _checksum(header, weights):
        raise ValueError(
            say("{path} is damaged: its contents have changed since it was saved.", path=path)
        )
    return _NEW_IN_FORMAT_3 | header, weights


def _check_tail(path: Path, contents: bytes, weights: Weights) -> None:
    """Format 1 has no checksum. But a copy that was cut off often ends in zeros, which do show.

    The file ends with the head's bias and then its weights. Training leaves no run of zeros there.
    """
    n_zeros = len(contents) - len(contents.rstrip(b"\0"))
    if n_zeros < 64:
        return
    weight_bytes = weights["output.weight"].nbytes
    bias_bytes = weights["output.bias"].nbytes
    if n_zeros not in (weight_bytes, bias_bytes + weight_bytes):
        raise ValueError(
            say(
                "{path} is damaged: its last {n_zeros} bytes are zeros.", path=path, n_zeros=n_zeros
            )
        )
    warnings.warn(
        say(
            "The head in {path} is all zeros. Unless you set it to zero, the file is damaged.",
            path=path,
        ),
        stacklevel=4,
    )


def _checksum(header: Header, weights: Weights) -> str:
    digest = hashlib.sha256(_to_json(header).encode())
    for name in sorted(weights):
        tensor = weights[name]
        digest.update(name.encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def _to_json(header: Header) -> str:
    return json.dumps(header, sort_keys=True, default=_plain_number)


def _plain_number(value: object) -> object:
    """NumPy's and torch's numbers as Python's own, which JSON can hold."""
    if isinstance(value, np.generic | torch.Tensor):
        return value.item()
    raise TypeError(
        say("{value!r} cannot be saved. Use strings or numbers as labels.", value=value)
    )
