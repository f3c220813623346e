"""The Markdown tables that are made from the lessons, in the current language.

In a page or a cell, such a table is found by its first row. So the text around it needs no marker.
"""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from course_utils.data.downloads import SOURCES
from course_utils.language import ENGLISH, current_language, say
from course_utils.models.catalogue import CHECKPOINTS
from course_utils.syllabus import Lesson, lessons, names
from tools.colab.addresses import readme_route


def title_of(lesson: Lesson) -> str:
    title = lesson.text.title
    return say("{title} (optional)", title=title) if lesson.optional else title


def chapters() -> str:
    route = f"{readme_route()}{current_language()}/"
    rows = []
    for lesson in lessons():
        link = f"[{lesson.number} {title_of(lesson)}](notebooks/{lesson.notebook})"
        minutes = str(lesson.minutes_to_read)
        if lesson.minutes_to_build:
            minutes += f" + {lesson.minutes_to_build}"
        built = lesson.text.you_build or _parts_of(lesson)
        colab = say("[open]({address})", address=route + lesson.notebook)
        rows.append([link, colab, built, lesson.text.your_code, minutes, _new_downloads(lesson)])
    header = say(
        "| Chapter | Colab | You build | Your code then… | Minutes to read + build | Download |"
    )
    return _table(header, rows)


def routes() -> str:
    """Each is the required chapters from the start, up to a last one."""
    required = [lesson for lesson in lessons() if not lesson.optional]
    ends = [
        (say("A weekend"), "08", say("your own Transformer translates Korean")),
        (say("The study of BERT"), "12", say("your own BERT learns from your data")),
        (say("The whole course"), required[-1].number, say("you have a GPT and an assistant")),
    ]
    rows = []
    for name, last, outcome in ends:
        taken = [lesson for lesson in required if lesson.number <= last]
        minutes = sum(lesson.minutes_to_read + lesson.minutes_to_build for lesson in taken)
        rows.append([name, f"{taken[0].number}–{last}", f"{minutes / 60:.0f}", outcome])
    return _table(say("| Route | Chapters | Hours | At the end |"), rows)


def parts() -> str:
    rows = [[_parts_of(each), each.number, each.text.your_code] for each in lessons() if each.parts]
    return _table("| Part | Chapter | Your code then… |", rows)


def glossary() -> str:
    rows = {}
    for lesson in lessons():
        for name, term in lesson.terms.items():
            rows[name.lower()] = [
                f"**{name}**<br>{term.definition['en']}",
                f"**{term.korean}**<br>{term.definition['ko']}",
                f"[{lesson.number}](../notebooks/{lesson.notebook})",
            ]
    return _table("| English | 한국어 | Chapter |", [rows[name] for name in sorted(rows)])


def terms(lesson: Lesson) -> str:
    """A translated term is followed by the English one, which papers and code use."""
    language = current_language()
    rows = [
        [name if language == ENGLISH else f"{term.korean}({name})", term.definition[language]]
        for name, term in lesson.terms.items()
    ]
    return _table(say("| Term | Meaning |"), rows)


def downloads() -> str:
    rows = []
    for lesson in lessons():
        for name in _first_needed_in(lesson)[0]:
            chapter = say("chapter {number}", number=lesson.number)
            rows.append([_title_of_checkpoint(name), f"{megabytes([name], []):.0f} MB", chapter])
    datasets = {name for lesson in lessons() for name in lesson.datasets}
    size = say("{megabytes:.0f} MB in all", megabytes=megabytes([], datasets))
    where = say(
        "chapters {numbers}. Without them, those chapters use generated practice sets",
        numbers=", ".join(lesson.number for lesson in lessons() if lesson.datasets),
    )
    rows.append([say("Datasets"), size, where])
    return _table(say("| What | Size | First needed in |"), rows)


def megabytes(checkpoints: Iterable[str], datasets: Iterable[str]) -> float:
    files = [file for name in datasets for file in SOURCES[name]["files"].values()]
    of_datasets = sum(file["bytes"] for file in files) / 2**20
    return sum(CHECKPOINTS[name].megabytes for name in checkpoints) + of_datasets


def require(table: str, text: str, path: Path) -> None:
    header = table.splitlines()[0]
    if header not in text.splitlines():
        raise ValueError(f"{path} has no place for a table. Give it this line: {header}")


def replaced(table: str, text: str) -> str:
    """The text, with this table in the place of any that has the same first row."""
    header = re.escape(table.splitlines()[0])
    return re.sub(rf"(?m)^{header}$(\n\|.*)*", lambda _: table, text)


def _table(header: str, rows: Iterable[Sequence[str]]) -> str:
    lines = [header, "|---" * (header.count("|") - 1) + "|"]
    for row in rows:
        cells = [" " + cell.replace("|", r"\|") if cell else "" for cell in row]
        lines.append("|" + " |".join(cells) + " |")
    return "\n".join(lines)


def _parts_of(lesson: Lesson) -> str:
    return ", ".join(f"`{part}`" for part in lesson.parts)


def _title_of_checkpoint(name: str) -> str:
    return names().checkpoints[name][current_language()]


def _first_needed_in(lesson: Lesson) -> tuple[list[str], list[str]]:
    """Its new checkpoints and datasets. A reader may have skipped an optional chapter."""
    earlier = [each for each in lessons() if each.number < lesson.number and not each.optional]
    fetched = {name for each in earlier for name in each.checkpoints + each.datasets}
    checkpoints = [name for name in lesson.checkpoints if name not in fetched]
    return checkpoints, [name for name in lesson.datasets if name not in fetched]


def _new_downloads(lesson: Lesson) -> str:
    checkpoints, datasets = _first_needed_in(lesson)
    size = megabytes(checkpoints, datasets)
    models = ", ".join(_title_of_checkpoint(name) for name in checkpoints)
    if checkpoints:
        what = say("{models} and data", models=models) if datasets else models
        return f"{what}, {math.ceil(size)} MB"  # their catalogue has rounded down
    if datasets:
        return say("data, {megabytes} MB", megabytes=round(size) if size >= 1 else round(size, 1))
    return ""
