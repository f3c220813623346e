"""What chapter 11's explorers share: a choice of the learner's model or a fully trained one."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, TypeVar

import torch

from course_utils.data import practice_set
from course_utils.models import speed_up
from course_utils.training import Reader
from course_utils.training.task import Task
from widgets.explorers.own_model import (
    insist_on_the_whole_run,
    training_notes,
    without_training_warning,
)
from widgets.framework.controls import Control, Menu, Option
from widgets.framework.explorer import Explorer
from widgets.framework.model_store import fingerprint
from widgets.framework.stopping import stoppable_once
from widgets.words import say

Result = TypeVar("Result")


class TaskExplorer(Explorer):
    """With no model of the learner's, it first tunes BERT-Tiny on a generated practice set."""

    kind: type[Task]
    practice: str
    checkpoint: str

    def __init__(self, task: Task | None, **controls: Control) -> None:
        if task is None:
            self.own = _practised(self.kind, self.practice)
            options = [Option("own", say("Tuned on a generated practice set"))]
        elif isinstance(task, self._accepted()):
            self.own = task
            options = [Option("own", say("Yours"))]
        else:
            raise TypeError(self._refusal(task))
        if self.offers_checkpoint():
            options.append(Option("checkpoint", say("Fully trained"), needs=self.checkpoint))
        models = Menu(say("Model"), "own", options, hidden=len(options) == 1)
        super().__init__(**controls, model=models)

    def _accepted(self) -> tuple[type[Task], ...]:
        return (self.kind,)

    def _refusal(self, task: object) -> str:
        names = {"explorer": type(self).__name__, "given": type(task).__name__}
        kinds = [kind.__name__ for kind in self._accepted()]
        if len(kinds) == 1:
            return say("{explorer} needs a {kind}, not a {given}.", kind=kinds[0], **names)
        first, second = kinds
        return say(
            "{explorer} needs a {first} or a {second}, not a {given}.",
            first=first,
            second=second,
            **names,
        )

    def offers_checkpoint(self) -> bool:
        return True

    def chosen(self) -> Any:
        """The task that the menu names."""
        if self["model"] == "own":
            return self.own
        return self.work(
            _fully_trained,
            self.kind,
            self.checkpoint,
            doing=say("Loading the model…"),
            needs=self.checkpoint,
        )

    def _ask(self, question: Callable[..., Result], *inputs: Hashable) -> Result:
        """`question(task, *inputs)`, as slow work. It runs again if the model has learned more."""
        task = self.chosen()
        version = fingerprint(task.model)
        return self.work(
            _quietly, question, task, version, *inputs, doing=say("Running the model…")
        )

    def _model_notes(self) -> list[str]:
        if self["model"] == "own":
            return training_notes(self.own.model)
        return [say("This is {name}.", name=self.checkpoint)]


def _quietly(question: Callable[..., Result], task: Task, version: int, *inputs: Any) -> Result:
    with without_training_warning():
        return question(task, *inputs)


@cache
def _fully_trained(kind: type[Task], name: str) -> Task:
    task = kind.fully_trained(name)
    speed_up(task.model)
    return task


@cache
@stoppable_once()
@torch.enable_grad()
def _practised(kind: type[Task], practice: str) -> Task:
    data = practice_set(practice, size=1200)
    task = kind.new(() if kind is Reader else data.labels)
    insist_on_the_whole_run(task.fit(data.train, learning_rate=1e-3))
    return task
