"""List what needs translating, in the chapters, the catalogues and the stored outputs."""

import argparse
import sys

from course_utils.syllabus import lessons
from tools.paths import NOTEBOOKS
from tools.translation import catalogues, outputs, prose

NUMBERED = {lesson.number: NOTEBOOKS / lesson.notebook for lesson in lessons()}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.translation", description=__doc__)
    parser.add_argument("language", help="such as ko")
    parser.add_argument("--chapter", choices=NUMBERED, help="look only at this chapter's prose")
    actions = parser.add_mutually_exclusive_group()
    actions.add_argument("--english", action="store_true", help="print the chapter's English")
    actions.add_argument(
        "--accept", nargs="*", metavar="CELL", help="mark these cells, and new ones, as up to date"
    )
    actions.add_argument("--update", action="store_true", help="put new messages in the catalogues")
    options = parser.parse_args()
    if (options.english or options.accept is not None) and not options.chapter:
        parser.error("give --chapter too")

    if options.english:
        for cell_id, text in prose.english_cells(NUMBERED[options.chapter]).items():
            print(f"<!-- cell: {cell_id} -->\n{text}\n")
        return 0
    if options.accept is not None:
        prose.accept(NUMBERED[options.chapter], options.language, options.accept)
    if options.update:
        for domain in catalogues.DOMAINS:
            catalogues.update(options.language, domain)

    problems: list[str] = []
    for chapter in [NUMBERED[options.chapter]] if options.chapter else prose.CHAPTERS:
        problems += prose.problems_in(chapter, options.language)
    for domain in [] if options.chapter else catalogues.DOMAINS:
        problems += catalogues.problems_in(options.language, domain)
    for chapter in [] if options.chapter else prose.CHAPTERS:
        problems += outputs.problems_in(chapter, options.language)
    print("\n".join(problems) or "Nothing needs translating.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
