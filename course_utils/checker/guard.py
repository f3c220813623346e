"""Runs a learner's code so that it ends, prints little, and leaves the kernel as it was."""

import builtins
import dis
import io
import site
import sys
import sysconfig
import time
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any
from unittest.mock import patch

from IPython.utils.capture import capture_output

from course_utils.checker.kernel_state import own_state
from course_utils.language import say

MAX_LINES = 1_000_000  # in one case. Lines are counted so that a slow laptop gets the same verdict
MAX_SECONDS = 20.0  # for one case, which is reached first only if every line is slow
MAX_SECONDS_OF_A_LINE = 1.0  # that count. One line may wait long for an import or a busy machine
MAX_PRINTED = 800  # characters that are kept

_NOT_THE_LEARNERS = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[1]),
    "<frozen ",
)


@dataclass
class Outcome:
    """What a call returned or raised, and the start of what it printed."""

    value: Any = None
    error: BaseException | None = None
    printed: str = ""
    borrowed: set[str] = field(default_factory=set)  # see `borrowing.py`


class EndlessLoop(BaseException):
    """Not an `Exception`, so that an `except Exception` inside the loop does not catch it."""


def is_learners(file: str) -> bool:
    """True for any notebook cell or file that is not part of Python, a package or the course."""
    return not file.startswith(_NOT_THE_LEARNERS)


def run_guarded(function: Callable[[], Any], max_lines: int = MAX_LINES) -> Outcome:
    """Call the function with seeded random numbers. Only a KeyboardInterrupt gets out."""
    outcome = Outcome()
    output = _StartOfOutput()
    with (
        capture_output(stdout=False, stderr=False) as displayed,
        redirect_stdout(output),
        redirect_stderr(output),
        warnings.catch_warnings(action="ignore"),  # they would crowd out a hint that says it better
        _safe_built_ins(),
    ):
        try:
            with own_state(), _line_limit(max_lines):
                outcome.value = function()
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            outcome.error = error
    for shown in displayed.outputs[:MAX_PRINTED]:
        print(shown.data.get("text/plain", ""), file=output)
    outcome.printed = output.getvalue()
    return outcome


class _StartOfOutput(io.StringIO):
    def write(self, text: str) -> int:
        room = MAX_PRINTED - self.tell()
        if room >= 0:
            super().write(text if len(text) <= room else text[:room] + "…")
        return len(text)


class _LineCounter:
    """A trace function that raises `EndlessLoop` when the learner's code has run for too long."""

    def __init__(self, lines: int) -> None:
        self.lines = lines
        self.seconds = MAX_SECONDS
        self.line_started = time.monotonic()
        self.active = True

    def on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code.co_filename.startswith(_NOT_THE_LEARNERS):
            return None
        frame.f_trace_opcodes = _jumps_to_itself(frame.f_code)
        return self.on_line

    def on_line(self, frame: FrameType, event: str, _: Any) -> Any:
        if event in ("line", "opcode") and self.active:
            self.lines -= 1
            now = time.monotonic()
            self.seconds -= min(now - self.line_started, MAX_SECONDS_OF_A_LINE)
            self.line_started = now
            if self.lines < 0 or self.seconds < 0:
                raise self._error()
        return self.on_line

    def _error(self) -> EndlessLoop:
        # Python stops tracing when a trace function raises. A bare `except:` in the loop would
        # then let it run for ever, so tracing starts again when the error is thrown away.
        error = EndlessLoop()
        weakref.finalize(error, self._resume)
        return error

    def _resume(self) -> None:
        if self.active:
            sys._getframe(2).f_trace = self.on_line  # the frame that caught the error
            sys.settrace(self.on_call)


@lru_cache
def _jumps_to_itself(code: CodeType) -> bool:
    """`while True: pass` on one line is a single instruction, and never starts a new line."""
    return any(
        step.opname == "JUMP_BACKWARD" and step.argval == step.offset
        for step in dis.get_instructions(code)
    )


_counters: list[_LineCounter] = []  # a case may import another part, which is then checked too


@contextmanager
def _line_limit(lines: int) -> Iterator[None]:
    earlier_tracer = sys.gettrace()
    is_debugging = earlier_tracer is not None and not _counters
    counter = _LineCounter(lines)
    if not is_debugging:
        _counters.append(counter)
        sys.settrace(counter.on_call)
    try:
        yield
    finally:
        counter.active = False
        sys.settrace(earlier_tracer)
        if not is_debugging:
            _counters.pop()


def _no_input(*_: object) -> str:
    raise RuntimeError(say("Checked code cannot wait for input, as input() and breakpoint() do."))


def _open(
    file: Any, mode: str = "r", buffering: int = -1, encoding: Any = None, *more: Any, **named: Any
) -> Any:
    if "b" not in mode:
        encoding = _text_encoding(encoding)
    return _real_open(file, mode, buffering, encoding, *more, **named)


def _text_encoding(encoding: str | None, stacklevel: int = 2) -> str:
    """In a check, a file with no `encoding=` is ASCII: machines agree on nothing more."""
    caller: FrameType | None = sys._getframe(2)
    while caller and caller.f_globals.get("__name__", "").startswith("pathlib"):
        caller = caller.f_back
    if encoding is None and _counters and caller and is_learners(caller.f_code.co_filename):
        return "ascii"
    return _real_text_encoding(encoding)


_real_open = open
_real_text_encoding = io.text_encoding


@contextmanager
def _safe_built_ins() -> Iterator[None]:
    """Python's own exit and quit would also close the standard input."""
    safe = {"input": _no_input, "breakpoint": _no_input, "exit": sys.exit, "quit": sys.exit}
    with (
        patch.multiple(builtins, create=True, open=_open, **safe),  # type: ignore[call-overload]
        patch.multiple(io, open=_open, text_encoding=_text_encoding),
    ):
        yield
