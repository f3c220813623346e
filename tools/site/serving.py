"""Serves the built site under a prefix, as GitHub Pages does. For the tests and the benchmark."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tools.paths import ROOT

SITE = ROOT / "build" / "site"


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def serving() -> Iterator[str]:
    """Gives the site's address, which ends in /site/."""
    if not (SITE / "index.html").exists():
        raise FileNotFoundError("The site has not been built. Run `make site` first.")
    handler = partial(_QuietHandler, directory=SITE.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/site/"
        finally:
            server.shutdown()
