"""The training and validation curves of the learner's own training loop, drawn as it runs."""

import time
from types import TracebackType
from typing import Any, Self

from torch import nn

from course_utils.training.stopping import TrainingStopped, set_stopped_at
from widgets.framework.stopping import stoppable_once
from widgets.live_curve import LiveCurve, progress_status
from widgets.words import say

TITLE = say("Loss")


class LearningCurve:
    """Use it as `with LearningCurve(model, steps) as curve: train(…, on_step=curve)`.

    When the block ends, the chart stays. If Stop or an error ends it, the model is marked as
    unfinished, so that its scores cannot pass as a result.
    """

    def __init__(self, model: nn.Module, total_steps: int, title: str = TITLE) -> None:
        self._model, self._total_steps, self._title = model, total_steps, title

    def __enter__(self) -> Self:
        self._history: Any = None
        self._started = time.monotonic()
        self._curve = LiveCurve(self._title, self._total_steps)
        return self

    def __call__(self, history: Any) -> None:
        """`history.losses` has a loss for each step, and `history.validation` some by step."""
        self._history = history
        if self._curve.is_due():
            self._curve.draw(history, self._status(is_cut=False))

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with stoppable_once(is_stopped=error is not None):
            stop = None if error is None else (self._step(), self._total_steps)
            set_stopped_at(self._model, stop)
            status = "" if self._history is None else self._status(is_cut=error is not None)
            self._curve.finish(self._history, status)
        if isinstance(error, KeyboardInterrupt):
            raise TrainingStopped(self._step(), self._total_steps) from None

    def _step(self) -> int:
        return 0 if self._history is None else len(self._history.losses)

    def _status(self, is_cut: bool) -> str:
        seconds = time.monotonic() - self._started
        if not is_cut:
            return progress_status(self._history, self._total_steps, seconds)
        return say(
            "Stopped at step {step:,} of {total:,}, after {seconds:.0f} s.",
            step=self._step(),
            total=self._total_steps,
            seconds=seconds,
        )
