"""A progress bar and a loss curve that move while a training cell runs."""

import time

import ipywidgets
import numpy as np
from IPython.display import DisplayHandle, display

from course_utils.training import History
from widgets.charts import GREY, RED, Lines, Series
from widgets.charts.board import Board
from widgets.showing import Charts


class LossCurve:
    """Pass one to training as `watch=LossCurve()`. When training ends, the chart stays."""

    def __init__(self, title: str = "Training loss") -> None:
        self.title = title
        self._handle: DisplayHandle | None = None
        self._drawn_at = 0.0

    def __call__(self, history: History) -> None:
        if self._handle is None:
            self.bar = ipywidgets.IntProgress(max=history.total_steps, layout={"width": "99%"})
            self.board = Board()
            self._panel = ipywidgets.VBox([self.bar, self.board])
            self._handle = display(self._panel, display_id=True)
        if not history.finished and time.monotonic() - self._drawn_at < 0.25:
            return
        self._drawn_at = time.monotonic()
        self.bar.value, chart, status = len(history.losses), self._chart(history), _status(history)
        self.board.show([chart], [("summary", status)])
        if history.finished:
            if self._handle is not None:  # there is no handle outside a notebook
                self._handle.update({"text/plain": ""}, raw=True)
                display(Charts(chart, summary=status))
            for widget in (self._panel, self.bar, self.board):
                widget.close()
            self._handle = None

    def _chart(self, history: History) -> Lines:
        losses = np.array(history.losses)
        step = np.arange(1, len(losses) + 1)
        total = np.concatenate([[0], losses.cumsum()])
        window = np.minimum(step, 20)
        smooth = (total[step] - total[step - window]) / window
        return Lines(
            [Series("each batch", step, losses, GREY), Series("mean of 20", step, smooth, RED)],
            title=self.title,
            x_label="step",
            y_label="loss",
            x_limits=(0, history.total_steps),
            y_limits=(0, 1.05 * losses.max(initial=0.01)),
            height=150,
        )


def _status(history: History) -> str:
    status = (
        f"Step {len(history.losses):,} of {history.total_steps:,}, "
        f"{history.seconds:.0f} s, loss {history.recent_loss:.3f}."
    )
    return status + " Interrupted: the model keeps what it has learned." * history.interrupted
