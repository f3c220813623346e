"""What chapter 11's explorers share: a choice of the learner's model or a fully trained one."""

from functools import cache
from typing import Any

import ipywidgets

from course_utils.data import practice_set
from course_utils.training import Reader
from course_utils.training.task import Task
from widgets.controls import menu
from widgets.explorer import Explorer
from widgets.shared_models import announce_download, with_size


@cache
def _fully_trained(kind: type[Task], name: str) -> Task:
    return kind.fully_trained(name)


@cache
def _practised(kind: type[Task], practice: str) -> Task:
    data = practice_set(practice, size=1200)
    task = kind.new(() if kind is Reader else data.labels)
    task.fit(data.train, learning_rate=1e-3)
    return task


class TaskExplorer(Explorer):
    """With no model of the learner's, it first tunes BERT-Tiny on a generated practice set."""

    kind: type[Task]
    practice: str
    checkpoint: str

    def __init__(self, task: Task | None, **controls: ipywidgets.Widget) -> None:
        if task is not None and not (isinstance(task, Task) and task.head is self.kind.head):
            raise TypeError(f"Pass a {self.kind.__name__}, not a {type(task).__name__}.")
        self.own = task or _practised(self.kind, self.practice)
        options = {"Yours" if task else f"Tuned on generated {self.practice}": "own"}
        if self.offers_checkpoint():
            options[with_size("Fully trained", self.checkpoint)] = "checkpoint"
        models = menu("Model", options)
        models.layout.display = None if len(options) > 1 else "none"
        super().__init__(**controls, model=models)

    def offers_checkpoint(self) -> bool:
        return True

    def chosen(self) -> Any:
        if self["model"] == "own":
            return self.own
        announce_download(self, self.checkpoint)
        self.notes.append(f"This is {self.checkpoint}.")
        return _fully_trained(self.kind, self.checkpoint)
