"""What stays compatible. The rules for imports are in pyproject.toml, for `make lint`."""

import re
import subprocess
import sys

import pytest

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
