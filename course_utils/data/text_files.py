"""Opening a learner's own file."""

import re
from pathlib import Path

from course_utils.language import say

MAX_BYTES = 20_000_000
HALF_A_CHARACTER = re.compile("[\\ud800-\\udfff]")  # JSON can hold one, and UTF-8 cannot


def within_limit(path: str | Path, max_bytes: int = MAX_BYTES) -> Path:
    """The path of a file that exists, and is small enough to read."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(
            say(
                "There is no file {path}. A name without a folder is looked for in {cwd}.",
                path=path,
                cwd=Path.cwd(),
            )
        )
    size = path.stat().st_size
    if size > max_bytes:
        raise ValueError(
            say(
                "{path} is {size:.1f} MB, and the limit is {max_bytes} MB. Save a sample of it: a "
                "few thousand rows are plenty.",
                path=path,
                size=size / 1000000.0,
                max_bytes=max_bytes // 10**6,
            )
        )
    return path


def read_text(path: str | Path, encoding: str, max_bytes: int = MAX_BYTES) -> str:
    path = within_limit(path, max_bytes)
    try:
        return path.read_text(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise ValueError(
            say(
                "{path} is not {encoding} text. Pass the encoding that it was saved in: "
                'encoding="cp949" for Korean Windows, encoding="cp1252" for Western Windows, '
                'encoding="utf-16" for Excel\'s "Unicode Text", or encoding="utf-8" for most '
                "other files.",
                path=path,
                encoding=encoding,
            )
        ) from error
