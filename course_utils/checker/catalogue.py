"""Collects the steps from the lessons' folders.

`exercises.py` has a chapter's EXERCISES. For each part that `lesson.toml` names, `PART_checks` has
the STEPS that the chapter adds to it.
"""

import importlib
from dataclasses import replace
from functools import cache
from typing import Any

from course_utils.checker.kernel_state import own_state
from course_utils.checker.steps import Part, Step
from course_utils.language import say
from course_utils.syllabus import Lesson, lessons

PARTS = tuple(dict.fromkeys(part for lesson in lessons() for part in lesson.parts))
# The parts that are written from a blank file. They import nothing from the package.
CHALLENGES = tuple(part for lesson in lessons() if lesson.is_review for part in lesson.parts)
# Complete files of the package, which have no steps and no checks.
GIVEN = (
    "__main__",
    "commands",
    "checkpoint_files",
    "device_trial",
    "assistant_files",
    "chat_helpers",
    "gguf_files",
    "preparing",
    "run_curves",
    "run_files",
    "run_folder",
    "run_optimiser",
    "run_processes",
    "run_settings",
    "text_files",
    "token_files",
    "train_command",
)


@cache
def find_part(name: str) -> Part:
    if name not in PARTS:
        raise ValueError(
            say(
                "There is no part {name!r}. The parts are: {parts}.",
                name=name,
                parts=", ".join(PARTS),
            )
        )
    steps = []
    for lesson in lessons():
        if name in lesson.parts:
            for step in _module(lesson, f"{name}_checks").STEPS:
                steps.append(replace(step, part=name, chapter=lesson.number))
    return Part(name, steps)


@cache
def all_exercises() -> dict[str, Step]:
    """By the name of the function."""
    exercises = {}
    for lesson in lessons():
        if (lesson.folder / "exercises.py").is_file():
            for step in _module(lesson, "exercises").EXERCISES:
                exercises[step.name] = replace(step, chapter=lesson.number)
    return exercises


@own_state()  # a lesson makes tensors as it is imported
def _module(lesson: Lesson, name: str) -> Any:
    return importlib.import_module(f"course_utils.lessons.{lesson.folder.name}.{name}")
