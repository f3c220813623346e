"""The limit on the time of one case, with a clock that the checked code moves."""

from types import SimpleNamespace

import pytest

from course_utils.checker import guard
from course_utils.checker.guard import EndlessLoop, run_guarded


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(guard, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_one_long_wait_is_no_endless_loop(clock):
    """The first optimiser of a process imports much of torch, which a busy machine does slowly."""

    def answer():
        clock.now += 10 * guard.MAX_SECONDS
        return "right"

    assert run_guarded(answer).value == "right"


def test_a_loop_of_slow_lines_is_ended_after_the_limit(clock):
    def answer():
        while True:
            clock.now += 0.5

    assert isinstance(run_guarded(answer).error, EndlessLoop)
    assert guard.MAX_SECONDS < clock.now < guard.MAX_SECONDS + 1
