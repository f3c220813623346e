"""A process that tries imports, so that a package which crashes Python ends only this one.

It is run as a script, and reads JSON: `path`, for `sys.path`, and `names`, each "module" or
"module:attribute". It stops at the first that fails. The last line that it prints is JSON too:
`name` is the one that it was trying, or null if all of them worked.
"""

import json
import os
import sys
import traceback
from typing import Any


def failure_of(name: str) -> dict[str, Any] | None:
    module_name, _, attribute = name.partition(":")
    try:
        module = __import__(module_name, fromlist=[attribute] if attribute else [])
        if attribute and not hasattr(module, attribute):
            return {"is_lacking": True, "files": files_of(module_name)}
    except BaseException as error:  # a broken package can raise anything, even SystemExit
        absent = error.name if isinstance(error, ModuleNotFoundError) else None
        frames = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
        is_a_part = absent is not None and "." in absent
        return {
            "is_lacking": is_a_part and f"{module_name}.".startswith(f"{absent}."),
            "absent": absent,
            "error": f"{type(error).__name__}: {error}",
            "files": files_named_by(error) + frames[::-1],
        }
    return None


def files_named_by(error: BaseException) -> list[str]:
    """These errors are raised outside the file that is at fault."""
    if isinstance(error, SyntaxError) and error.filename:
        return [error.filename]
    if isinstance(error, ImportError) and error.name:
        return files_of(error.name)
    if isinstance(error, AttributeError):
        return files_of(getattr(error.obj, "__name__", ""))
    return []


def files_of(module_name: str) -> list[str]:
    module = sys.modules.get(module_name.partition(".")[0])
    file = getattr(module, "__file__", None)
    return [file] if file else []


def main() -> None:
    job = json.load(sys.stdin)
    reports = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(2, 1)  # what a package prints must not be mistaken for a report
    sys.path[:] = job["path"]
    for name in job["names"]:
        print(json.dumps({"name": name}), file=reports)  # in case of a crash
        failure = failure_of(name)
        if failure is not None:
            print(json.dumps({"name": name, **failure}), file=reports)
            return
    print(json.dumps({"name": None}), file=reports)


if __name__ == "__main__":
    main()
    os._exit(0)  # an ordinary exit would wait for any thread that a package has started
