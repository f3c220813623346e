"""The base of every explorer: controls, and a function from their values to charts."""

import html
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ipywidgets
import torch
from IPython.display import display
from matplotlib.figure import Figure

from widgets.charts import Chart
from widgets.charts.board import Board
from widgets.charts.figure import to_figure

MAX_CHARACTERS = 5000

# An explorer is displayed as three outputs: a picture, this caption and the widget. The styles
# show the widget while it is alive, and the other two when it is not, as in a reopened notebook.
_OUTPUT, _LIVE, _STILL = ".jp-OutputArea-child", ":has(.tc-board)", ":has(.tc-still)"
_CAPTION = (
    f"<style>{_OUTPUT}:has(+ * .tc-still):has(+ * + * .tc-board),"
    f"{_OUTPUT}{_STILL}:has(+ * .tc-board),"
    f"{_OUTPUT}{_STILL} + {_OUTPUT}:not({_LIVE}) {{display: none}}</style>"
    '<small class="tc-still">A still picture. Run the cell in JupyterLab to explore it.</small>'
)


@dataclass
class View:
    """What an explorer shows for one setting of its controls."""

    summary: str  # one sentence, with the numbers that matter
    charts: Sequence[Chart] = ()
    key: str = ""  # stands for the summary in stored notebooks, if that varies between machines


class Hint(Exception):
    """Raise this from `view` when the input gives nothing to draw. It says what to try."""


class Explorer:
    """A subclass passes its controls to `__init__`, and writes `view`."""

    title = ""

    def __init__(self, **controls: ipywidgets.Widget) -> None:
        self.controls = controls
        self.current = View("")
        self.notes: list[str] = []
        self.error: Exception | None = None
        self._changing = False
        self.board = Board(layout={"width": "100%"})
        self.board.on_msg(lambda _, click, buffers: self.click(**click))
        for name, control in controls.items():
            if isinstance(control, ipywidgets.Button):
                control.on_click(lambda _, name=name: self._on_change(name))
            else:
                control.observe(lambda _, name=name: self._on_change(name), "value")
        self.widget = self._lay_out()
        with self.changing():
            pass

    def view(self) -> View:
        raise NotImplementedError

    def changed(self, name: str) -> None:
        """Called before `view` when a control moves or a button is pressed."""

    def picked(self, chart: str, row: int, column: int) -> None:
        """Called before `view` when the chart whose `pick` is `chart` is clicked."""

    def __getitem__(self, name: str) -> Any:
        """A control's value."""
        return self.controls[name].value

    def set(self, **values: Any) -> None:
        """Move several controls, and draw once."""
        as_the_learner = not self._changing  # an explorer that moves its own controls knows it
        with self.changing():
            for name, value in values.items():
                before, self.controls[name].value = self[name], value
                if as_the_learner and self[name] != before:
                    self.changed(name)

    def click(self, chart: str, row: int, column: int = 0) -> None:
        with self.changing():
            self.picked(chart, row, column)

    def text(self, name: str, required: bool = True) -> str:
        """A text box's contents, cut to the limit with a note. A hint if it is needed but empty."""
        text = self[name]
        if len(text) > MAX_CHARACTERS:
            self.notes.append(f"The text was truncated to its first {MAX_CHARACTERS:,} characters.")
        if required and not text[:MAX_CHARACTERS].strip():
            raise Hint(f"Type something in “{self.controls[name].description}” and press Enter.")
        return text[:MAX_CHARACTERS]

    def figure(self) -> Figure:
        """What is on view, as a matplotlib figure. Export it with `.savefig("name.svg")`."""
        heading = [text for text in (self.current.summary, *self.notes) if text]
        return to_figure(self.current.charts, heading)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Draw once, at the end, however many controls are moved inside the block."""
        if self._changing:
            yield
            return
        self._changing, self.notes, self.error = True, [], None
        try:
            with torch.no_grad():
                yield
                self.current = self.view()
            self._show("note")
        except Hint as hint:
            self.current = View("")
            self.notes.append(str(hint))
            self._show("note")
        except Exception as error:  # JupyterLab would show nothing of an error in a callback
            self.current, self.error = View(""), error
            self.notes = [f"{type(error).__name__}: {error}"]
            self._show("error")
            raise
        finally:
            self._changing = False

    def _on_change(self, name: str) -> None:
        if not self._changing:
            if isinstance(self.controls[name], ipywidgets.Text | ipywidgets.Dropdown):
                self.board.busy = "Working…"
            with self.changing():
                self.changed(name)

    def _show(self, kind: str) -> None:
        self.notes = list(dict.fromkeys(self.notes))
        summary = [("summary", self.current.summary)] if self.current.summary else []
        self.board.show(self.current.charts, summary + [(kind, note) for note in self.notes])

    def _lay_out(self) -> ipywidgets.Widget:
        if not self.controls:
            return self.board
        heading = ipywidgets.HTML(f'<div class="tc-heading">{html.escape(self.title)}</div>')
        panel = ipywidgets.Box(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        return ipywidgets.VBox([heading, panel, self.board]).add_class("tc-explorer")

    def __repr__(self) -> str:
        said = self.current.key or self.current.summary or " ".join(self.notes)
        return f"{type(self).__name__}: {said}"

    def _ipython_display_(self) -> None:
        display(self.figure())
        display({"text/html": _CAPTION, "text/plain": "(a still picture)"}, raw=True)
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        display(
            {"text/plain": repr(self), "application/vnd.jupyter.widget-view+json": view}, raw=True
        )
