"""What Jupyter's ■ does to a widget's work inside a cell. `scheduler.py` has the work between."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from course_utils.training.stopping import in_jupyter_kernel
from widgets.words import say


class CellStopped(KeyboardInterrupt):
    """Ends the cell with one sentence."""

    def __str__(self) -> str:
        return say("Stopped before it had finished. To start it again, run this cell again.")

    def _render_traceback_(self) -> list[str]:
        # IPython shows these lines in place of a traceback.
        return [str(self)]


@contextmanager
def stoppable_once(is_stopped: bool = False) -> Iterator[None]:
    """The first ■ ends the cell. Later ones do nothing, so that the block can tidy up.

    With `is_stopped`, the first ■ came before the block, and all of it is tidying up.
    """
    if not _is_in_a_cell():
        yield
        return
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN if is_stopped else _stop_once)
        yield
    except KeyboardInterrupt:
        raise CellStopped from None
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _is_in_a_cell() -> bool:
    """Not between cells, where a kernel ignores ■, nor in a block that already handles it."""
    return (
        in_jupyter_kernel()
        and threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )


def _stop_once(*_: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt
