"""The site's packages from npm."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def installed(folder: Path) -> Iterator[Path]:
    """Gives a temporary `node_modules`, with the packages that the lock file in `folder` pins."""
    npm = shutil.which("npm")
    if npm is None:
        raise SystemExit("The site needs npm, which comes with Node.js. Install it, and try again.")
    with TemporaryDirectory() as project:
        for name in ("package.json", "package-lock.json"):
            shutil.copy(folder / name, project)
        quietly = ["--no-audit", "--no-fund", "--loglevel=error"]
        if subprocess.run([npm, "ci", "--ignore-scripts", *quietly], cwd=project).returncode:
            raise SystemExit("npm could not install the site's libraries. The cause is above.")
        yield Path(project, "node_modules")
