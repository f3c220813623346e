"""Shared by the tests and by nbval's run of the notebooks.

There are three suites. The thorough one is every test marked `thorough` or `slow`, the site's is
every test marked `site`, and the ordinary one is all the others. Without `--suite`, all run.
"""

import os

import pytest
from hypothesis import settings

from course_utils.models import hub
from course_utils.models.catalogue import CHECKPOINTS, REQUIRED

THOROUGH_MARKERS = ("thorough", "slow")
OPTIONAL = set(CHECKPOINTS) - set(REQUIRED)
NEEDS_MARKER = (
    "This test asks for {name}, which `make test` does not download. "
    "Mark it with @pytest.mark.thorough."
)

os.environ["COURSE_DATA_OFFLINE"] = "1"
# The stored outputs are from the CPU and in English, and no test may find your own working folder.
for variable in ("COURSE_DEVICE", "COURSE_LANGUAGE", "COURSE_FOLDER"):
    os.environ.pop(variable, None)
os.environ["CUDA_VISIBLE_DEVICES"] = ""  # chapters 21 and 22 would take a GPU by themselves
if os.environ.get("COURSE_DATA_DIR"):  # the notebooks run in another folder
    os.environ["COURSE_DATA_DIR"] = os.path.abspath(
        os.path.expanduser(os.environ["COURSE_DATA_DIR"])
    )

settings.register_profile("course", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("course")


def pytest_addoption(parser):
    suites = ["ordinary", "thorough", "site"]
    parser.addoption("--suite", choices=suites, help="run only this suite")


def suite_of(item):
    if any(item.get_closest_marker(marker) for marker in THOROUGH_MARKERS):
        return "thorough"
    return "site" if item.get_closest_marker("site") else "ordinary"


def pytest_collection_modifyitems(config, items):
    """Keep one suite. The Makefile cannot use `-m` for this: a `-m` in ARGS would replace it."""
    suite = config.getoption("suite")
    asked_for_by_name = config.getoption("markexpr") in THOROUGH_MARKERS
    if suite is None or asked_for_by_name:
        return
    config.hook.pytest_deselected(items=[item for item in items if suite_of(item) != suite])
    items[:] = [item for item in items if suite_of(item) == suite]


def pytest_collection_finish(session):
    """Download first: a progress bar is not among a notebook's stored outputs."""
    has_notebooks = any(item.path.suffix == ".ipynb" for item in session.items)
    if not has_notebooks or session.config.getoption("collectonly"):
        return
    for name in REQUIRED:
        hub.checkpoint_folder(name)
    if all(suite_of(item) == "ordinary" for item in session.items):
        os.environ["HF_HUB_OFFLINE"] = "1"  # kernels that the tests start download nothing more


def refusing_optional_checkpoints(item):
    """The body of a hook. It fails an ordinary test that asks for an optional checkpoint."""
    if suite_of(item) == "thorough":
        return (yield)
    fetch = hub._fetch_pinned
    refused = []

    def fetch_if_required(name, *arguments, **options):
        if name in OPTIONAL:
            refused.append(name)
            raise LookupError(NEEDS_MARKER.format(name=name))
        return fetch(name, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hub, "_fetch_pinned", fetch_if_required)
        try:
            return (yield)
        finally:  # also when an explorer has caught the error and shown it
            if refused:
                message = NEEDS_MARKER.format(name=refused[0])
                raise pytest.fail.Exception(message, pytrace=False) from None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    return (yield from refusing_optional_checkpoints(item))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    return (yield from refusing_optional_checkpoints(item))
