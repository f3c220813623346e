"""reveal.js, from npm."""

import shutil
from pathlib import Path

from tools.site.npm import installed

FILES = {
    "dist/reveal.js": "reveal.js",
    "dist/reveal.css": "reveal.css",
    "dist/plugin/notes.js": "notes.js",
    "LICENSE": "LICENSE.txt",
}


def write_library(site: Path) -> None:
    folder = site / "static" / "reveal"
    folder.mkdir(exist_ok=True)
    with installed(Path(__file__).parent) as packages:
        for source, name in FILES.items():
            shutil.copy(packages / "reveal.js" / source, folder / name)
