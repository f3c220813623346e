"""The parts, in the order of the chapters. Each has a file in `solutions/` and one in `checks/`."""

import importlib

from course_utils.language import say
from course_utils.projects.parts import Part

PARTS = (
    "attention",
    "multi_head",
    "norm",
    "blocks",
    "positions",
    "training",
    "translator",
    "wordpiece",
    "bert",
    "pretraining",
    "fine_tuning",
    "decoding",
    "bpe",
    "gpt",
    "llama",
    "inference",
    "lora",
    "preferences",
)
GIVEN = ("checkpoint_files",)  # complete files of the package, which have no steps and no checks


def find_part(name: str) -> Part:
    if name not in PARTS:
        raise ValueError(
            say(
                "There is no part {name!r}. The parts are: {parts}.",
                name=name,
                parts=", ".join(PARTS),
            )
        )
    return importlib.import_module(f"course_utils.projects.checks.{name}").PART
