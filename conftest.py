"""Shared by the tests and by nbval's run of the notebooks."""

import os

from hypothesis import settings

os.environ["COURSE_DATA_OFFLINE"] = "1"
if os.environ.get("COURSE_DATA_DIR"):  # the notebooks run in another folder
    os.environ["COURSE_DATA_DIR"] = os.path.abspath(os.environ["COURSE_DATA_DIR"])

settings.register_profile("course", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("course")


def pytest_collection_finish(session):
    """Download first: a progress bar is not among a notebook's stored outputs."""
    if any(item.path.suffix == ".ipynb" for item in session.items):
        from course_utils.models.catalogue import REQUIRED
        from course_utils.models.hub import checkpoint_folder

        for name in REQUIRED:
            checkpoint_folder(name)
