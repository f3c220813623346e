"""The system's Firefox, which Playwright cannot drive."""

import os
import shutil
import socket
from contextlib import contextmanager

import pytest
from marionette_driver.marionette import Marionette


@contextmanager
def running_firefox(folder):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        reason = "there is no Firefox on PATH"
        pytest.fail(reason) if os.environ.get("COURSE_REQUIRE_BROWSER") else pytest.skip(reason)
    with socket.create_server(("127.0.0.1", 0)) as server:
        free_port = server.getsockname()[1]
    browser = Marionette(
        bin=program, port=free_port, headless=True, workspace=str(folder), gecko_log=str(folder)
    )
    try:
        browser.start_session()
        browser.set_window_rect(width=1280, height=1000)
        browser.timeout.implicit = 120
        yield browser
    finally:
        browser.cleanup()
