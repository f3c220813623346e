"""What a part is made of: steps, each with its cases and its known mistakes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from course_utils.language import say

TOLERANCE = 1e-4


class Finding(Exception):
    """A case has seen for itself what is wrong. The message is the hint."""


def require(condition: Any, hint: str) -> None:
    """For use in a case. The hint must be true of all code that breaks the condition."""
    if not condition:
        raise Finding(hint)


def require_error(run: Callable[[], Any], hint: str) -> None:
    """For use in a case. An error of any kind is right."""
    try:
        run()
    except Exception:
        return
    raise Finding(hint)


@dataclass(frozen=True, eq=False)
class Case:
    """`run(module)` is called on the learner's module and on the solution, and both must agree.

    `about` describes the case to the learner. The tolerance is relative to the largest number.
    A case that `isolates` is built so that most faults cannot show in it, and the others cannot
    look alike. A mistake that matches there is named without the support of a second case.
    """

    about: str
    run: Callable[[Any], Any]
    tolerance: float = TOLERANCE
    isolates: bool = False


@dataclass(frozen=True, eq=False)
class Mistake:
    """A wrong answer, given as edits {old: new} of the solution's text, so that mistakes combine.

    Each `old` is replaced wherever it stands in the definitions of the mistake's step.
    """

    hint: str
    edits: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Step:
    """What a learner writes at one sitting."""

    name: str
    chapter: str  # as in the notebook's name: "02", "07b"
    cases: Sequence[Case] = ()  # the smallest first
    mistakes: Sequence[Mistake] = ()
    needs: Sequence[str] = ()  # earlier steps of the same part
    defines: Sequence[str] = ()  # the functions and classes, if they are not just the step's name
    adds: str | None = None  # the new argument, if the step revises what an earlier step defined

    @property
    def definitions(self) -> Sequence[str]:
        return self.defines or (self.name,)


@dataclass(frozen=True, eq=False)
class Part:
    """One file of the learner's package."""

    name: str
    steps: Sequence[Step]

    def step(self, name: str) -> Step:
        for step in self.steps:
            if step.name == name:
                return step
        names = ", ".join(step.name for step in self.steps)
        raise ValueError(
            say(
                "The part {part} has no step {step!r}. Its steps are: {names}.",
                part=self.name,
                step=name,
                names=names,
            )
        )

    def steps_due(self, chapter: str | None) -> list[Step]:
        """The steps up to a chapter, and at least those of the part's own first chapter."""
        if chapter is None:
            return list(self.steps)
        last = max(chapter, self.steps[0].chapter)
        return [step for step in self.steps if step.chapter <= last]
