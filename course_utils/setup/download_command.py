"""`transformer-course download`. Importing this file needs only the standard library."""

import sys

from course_utils.language import say
from course_utils.setup.check_command import packages_work


def download(required_only: bool) -> int:
    try:
        if not packages_work(needed=None):
            return 1

        from course_utils.setup.caches import download_all

        failures = download_all(required_only)
    except KeyboardInterrupt:
        print(say("The download was stopped. The files that are whole are kept."), file=sys.stderr)
        return 130
    if failures:
        print(say("{failures} could not be fetched.", failures=failures))
        return 1
    print(say("The chapters now run offline."))
    return 0
