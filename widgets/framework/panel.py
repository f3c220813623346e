"""An explorer's controls on screen, and the settings that they stand for."""

from collections.abc import Mapping
from typing import Any

import ipywidgets

from widgets.framework.binding import menu_entries, to_widget
from widgets.framework.controls import (
    Button,
    Control,
    Menu,
    Remembered,
    Span,
    takes_its_range_from_the_view,
)
from widgets.words import well_formed


class Panel:
    """`settings` has a value for each declared control. A ready-made ipywidget keeps its own."""

    def __init__(self, controls: Mapping[str, Control | ipywidgets.Widget]) -> None:
        self.declared: dict[str, Control] = {}
        self.widgets: dict[str, Any] = {}
        self.settings: dict[str, Any] = {}
        for name, control in controls.items():
            if isinstance(control, ipywidgets.Widget):
                self.widgets[name] = control
                continue
            if not isinstance(control, Remembered):
                self.widgets[name] = to_widget(control)
            if not isinstance(control, Button):
                self.settings[name] = _sendable(control.value)
            self.declared[name] = control

    def value(self, name: str) -> Any:
        if name in self.settings:
            return self.settings[name]
        return self.widgets[name].value

    def check_names(self, names: Mapping[str, Any]) -> None:
        known = [*self.settings]
        known += [name for name, widget in self.widgets.items() if widget.has_trait("value")]
        for name in names:
            if name not in known:
                choices = ", ".join(dict.fromkeys(known))
                raise KeyError(f"There is no setting called {name!r}. Choose from: {choices}.")

    def move(self, name: str, value: Any) -> None:
        """Change a setting through its widget, which refuses or limits a value that is wrong."""
        if name in self.widgets:
            widget = self.widgets[name]
            if takes_its_range_from_the_view(self.declared.get(name)):
                # The next view may allow more than the last one did. If not, `fit` limits it.
                largest = max(value) if isinstance(self.declared[name], Span) else value
                widget.max = max(widget.max, largest)
            widget.value = _sendable(value)
            value = widget.value
        self.remember(name, value)

    def remember(self, name: str, value: Any) -> None:
        """Change a setting alone. Its widget follows in `show`."""
        if name in self.settings:
            self.settings[name] = _sendable(value)

    def fit(self, ranges: Mapping[str, tuple[int, int]]) -> None:
        """Bring the settings inside the ranges that a view gave."""
        for name, (low, high) in ranges.items():
            value = self.settings[name]
            if isinstance(self.declared[name], Span):
                self.settings[name] = tuple(min(max(end, low), high) for end in value)
            else:
                self.settings[name] = min(max(value, low), high)

    def show(self, ranges: Mapping[str, tuple[int, int]]) -> None:
        """Move the widgets to where the settings are."""
        for name, value in list(self.settings.items()):
            if name not in self.widgets:
                continue
            widget, control = self.widgets[name], self.declared[name]
            if takes_its_range_from_the_view(control) and name not in ranges:
                continue  # it stays as it is until a view gives its range
            # The range goes first, by itself: the page would limit a new value to the old range.
            if name in ranges:
                with widget.hold_sync():
                    widget.min, widget.max = ranges[name]
            with widget.hold_sync():
                if isinstance(control, Menu) and widget.label != _chosen_label(widget, control):
                    widget.options = menu_entries(control)  # a download has ended
                widget.value = value
            self.settings[name] = value

    def positions(self) -> dict[str, tuple[str, Any]]:
        """Where each widget stands, in the browser's terms: {its id: (attribute, value)}."""
        positions = {}
        for widget in self.widgets.values():
            attribute = "index" if "index" in widget.keys else "value"
            if widget.comm is None or attribute not in widget.keys:
                continue
            position = getattr(widget, attribute)
            if isinstance(position, int | float | str) or isinstance(widget, _PAIRS):
                positions[widget.model_id] = (attribute, position)
        return positions


_PAIRS = (ipywidgets.IntRangeSlider, ipywidgets.FloatRangeSlider)


def _sendable(value: Any) -> Any:
    return well_formed(value) if isinstance(value, str) else value


def _chosen_label(widget: Any, menu: Menu) -> str:
    """The label that the chosen option should have now."""
    option = menu.options[widget.index]
    if widget.label == option.label:  # it shows no size, so there is no need to look for files
        return option.label
    return menu_entries(menu)[widget.index][0]
