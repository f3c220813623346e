"""What stays compatible. The rules for imports are in pyproject.toml, for `make lint`."""

import re
import subprocess
import sys
from typing import NamedTuple

import pytest

from tools import public_names
from tools.paths import ROOT

RELEASED_IMPORTS = ROOT / "tests" / "released_imports.txt"
SECTIONS = RELEASED_IMPORTS.read_text("utf-8").split("\n\n")[1:]


def test_the_views_load_nothing_from_outside():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "widgets/charts/views").iterdir())
    assert re.findall(r"https?://[^\"]+", source) == ["http://www.w3.org/2000/svg"]
    assert "innerHTML" not in source


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.splitlines()[0][2:])
def test_the_released_imports_still_run(section):
    names = {}
    exec(section, names)
    assert names.keys() - {"__builtins__"}


def test_the_command_runs_as_a_module():
    usage = subprocess.check_output([sys.executable, "-m", "course_utils.cli", "--help"], text=True)
    for word in ["--folder", "--port", "--no-browser", "download", "check"]:
        assert word in usage


def test_every_promised_name_argument_and_default_is_kept():
    promised, current = public_names.promised_surface(), public_names.current_surface()
    broken = public_names.broken_promises(promised, current)
    assert not broken, "\n".join(broken)


def test_every_public_name_is_promised():
    unlisted = public_names.current_surface().items() - public_names.promised_surface().items()
    assert not unlisted, "Make these private, or run: python -m tools.public_names"


@pytest.mark.parametrize(
    "promised, current, kept",
    [
        ("(a, b=1)", "(a, b=1, c=2)", True),
        ("(a, b=1)", "(a=0, b=1, *, c=2)", True),
        ("(a, *, b=1)", "(a, b=1)", True),
        ("(a, **options)", "(a, *, b=1, **options)", True),
        ("(a, b=1)", "(a, c=2, b=1)", False),
        ("(a, b)", "(b, a)", False),
        ("(a, b=1)", "(a, b=2)", False),
        ("(a, b=None)", "(a, b)", False),
        ("(a, b=1)", "(a, *, b=1)", False),
        ("(a, *, b=1)", "(a)", False),
        ("(a)", "(a, b)", False),
        ("(a)", "(a, *, b)", False),
        ("(*charts)", "(title='', *charts)", False),
        ("(a, **options)", "(a)", False),
        ("(a)", "", False),
        (" = -100", " = -1", False),
    ],
)
def test_which_changes_break_a_promise(promised, current, kept):
    assert public_names.keeps_promise(promised, current) == kept


class Span(NamedTuple):
    start: int
    end: int


class Sample:
    limit = 3

    def __init__(self, text, width=2):
        self.text = text
        self._hidden = width

    @classmethod
    def new(cls, *, pick=max):
        return cls(pick("ab"))

    def spans(self, n=5) -> list[Span]:
        return [Span(0, n)]


def test_the_list_holds_methods_attributes_and_defaults():
    assert public_names.describe("Sample", Sample) == {
        "Sample": "(text, width=2)",
        "Sample.limit": "",
        "Sample.new": "(*, pick=max)",
        "Sample.spans": "(n=5)",
        "Sample.spans.returns": "(start, end)",
        "Sample.text": "",
    }
    assert public_names.broken_promises({"Sample.text": ""}, {}) == ["Sample.text is gone."]
