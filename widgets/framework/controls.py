"""Controls, as plain data. `binding.py` turns them into ipywidgets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Slider:
    """Of whole numbers if `step` is a whole number. With no `high`, the view gives the range."""

    label: str
    value: float
    low: float
    high: float | None = None
    step: float = 1
    on_release: bool = False  # for slow work: it acts only when it is let go


@dataclass(frozen=True)
class Span:
    """A first and a last whole number. The view gives the range."""

    label: str
    value: tuple[int, int]


@dataclass(frozen=True)
class Steps:
    """A slider that stops only at the given values."""

    label: str
    value: Any
    options: Sequence[Any]


class Option(NamedTuple):
    value: Any  # what the code reads. It is the same in every language
    label: str  # what the learner reads
    needs: str = ""  # a checkpoint. Until it is downloaded, the label shows its size


@dataclass(frozen=True)
class Menu:
    label: str
    value: Any
    options: Sequence[Option]
    hidden: bool = False


@dataclass(frozen=True)
class TickBox:
    label: str
    value: bool = False


@dataclass(frozen=True)
class TextBox:
    """Acts on Enter, so that a model runs once for each sentence and not for each key."""

    label: str
    value: str
    optional: bool = False
    lines: int = 1  # with more than one, it acts on Ctrl+Enter, or when it loses the focus


@dataclass(frozen=True)
class MessageBox(TextBox):
    """Its draft stays in the page until Enter or a `SendButton` sends it. The page then empties it.

    The explorer's `after_change` takes the text, and sets it back to "". The kernel must not write
    to the box, because the learner may already be typing the next message.
    """


@dataclass(frozen=True)
class Button:
    """It has no value. The explorer's `after_change` says what a press does."""

    label: str


@dataclass(frozen=True)
class SendButton(Button):
    """Does what Enter does in the explorer's `MessageBox`."""


@dataclass(frozen=True)
class Remembered:
    """A setting with nothing on screen, such as the cell that was clicked. Never mutate it."""

    value: Any


Control = Slider | Span | Steps | Menu | TickBox | TextBox | Button | Remembered


def takes_its_range_from_the_view(control: object) -> bool:
    return isinstance(control, Span) or (isinstance(control, Slider) and control.high is None)
