"""What the descriptions of all steps have in common."""

from typing import Any

import regex

from course_utils.language import say

Step = dict[str, Any]  # a JSON object of tokenizer.json


class UnsupportedStep(ValueError):
    """A step or a setting that we do not compute. To ignore it would give other ids."""


def unsupported(stage: str, field: str, value: object) -> UnsupportedStep:
    return UnsupportedStep(
        say(
            "The {stage} in tokenizer.json has {field} = {value!r}, which the course does not "
            "support.",
            stage=stage,
            field=field,
            value=value,
        )
    )


def steps_of(stage: Step | None) -> list[Step]:
    """A stage is absent, or one step, or a sequence of steps that may hold further sequences."""
    if stage is None:
        return []
    if stage["type"] != "Sequence":
        return [stage]
    [members] = [value for value in stage.values() if isinstance(value, list)]
    steps = []
    for member in members:
        steps += steps_of(member)
    return steps


def pattern_of(step: Step) -> regex.Pattern[str]:
    """A step gives its pattern as literal text, or as a regular expression."""
    pattern = step["pattern"]
    source = regex.escape(pattern["String"]) if "String" in pattern else pattern["Regex"]
    return regex.compile(source, regex.MULTILINE)


def prepend_scheme(metaspace: Step) -> str:
    """Where ▁ is put before a text: "always", "first" or "never". Older files have a boolean."""
    if metaspace.get("add_prefix_space") is False:
        return "never"
    return metaspace.get("prepend_scheme", "always")
