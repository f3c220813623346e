"""`transformer-course check`. Importing this file needs only the standard library."""

import sys

from course_utils.setup import diagnosis


def check() -> int:
    findings = list(diagnosis.software_findings())
    if diagnosis.packages_finding().status == diagnosis.OK:
        from course_utils.setup.caches import download_findings

        findings.extend(download_findings())
    for finding in findings:
        print(finding)
    has_problems = any(finding.status == diagnosis.PROBLEM for finding in findings)
    return 1 if has_problems else 0


def packages_work() -> bool:
    """For a command that needs the packages. If one does not work, this prints the remedy."""
    packages = diagnosis.packages_finding()
    if packages.status != diagnosis.OK:
        print(packages.text, file=sys.stderr)
    return packages.status == diagnosis.OK
