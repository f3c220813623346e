"""`transformer-course download`. Importing this file needs only the standard library."""

from course_utils.language import say
from course_utils.setup.check_command import packages_work


def download(required_only: bool) -> int:
    if not packages_work():
        return 1

    from course_utils.setup.caches import download_all

    failures = download_all(required_only)
    if failures:
        print(say("{failures} could not be fetched.", failures=failures))
        return 1
    print(say("The chapters now run offline."))
    return 0
