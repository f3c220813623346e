"""Records the chapters side by side, and keeps each recording until what it came from changes."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from course_utils.syllabus import lesson_numbered, lessons
from tools.paths import ROOT
from tools.site.recording.chapter import code_cells

CHAPTERS = [lesson.number for lesson in lessons() if not lesson.is_review]
SOURCES = [
    "constraints.txt",
    "course_utils/**/*.py",
    "course_utils/locale/**/*.po",
    "widgets/**/*.py",
    "tools/site/recording/*.py",
]


def record_chapters(chapters: Sequence[str], cache: Path, workers: int) -> None:
    """`cache/CHAPTER/` gets a folder for each of the chapter's explorers."""
    sources = hashlib.sha256(os.environ.get("COURSE_DATA_DIR", "").encode())
    for path in sorted(path for pattern in SOURCES for path in ROOT.glob(pattern)):
        sources.update(path.read_bytes())

    failed = []

    def record(chapter: str) -> None:
        code = [cell["source"] for cell in code_cells(chapter).values()]
        plans = (lesson_numbered(chapter).folder / "site.toml").read_bytes()
        wanted = hashlib.sha256(sources.digest() + plans + repr(code).encode()).hexdigest()
        stamp = cache / chapter / wanted
        if stamp.exists():
            return
        shutil.rmtree(stamp.parent, ignore_errors=True)
        command = [sys.executable, "-m", "tools.site.recording.chapter", chapter, str(stamp.parent)]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "COURSE_DEVICE": "cpu"}
        if subprocess.run(command, cwd=ROOT, env=one_thread).returncode == 0:
            stamp.touch()
        else:
            failed.append(chapter)

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(record, reversed(chapters)))  # the later chapters take longest
    if failed:
        raise SystemExit(f"Could not record chapter {', '.join(failed)}. The causes are above.")
