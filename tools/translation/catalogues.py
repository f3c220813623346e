"""Finds the English messages, and compares gettext's catalogues with them."""

import ast
import json
import re
import string
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from babel.messages import Catalog, Message, pofile
from babel.messages.extract import extract_from_file

from course_utils.files.cell_text import with_literals
from course_utils.files.starter_text import with_explanations
from course_utils.language import catalogue_path, languages
from course_utils.setup.editions import (
    context_of,
    diagram_path,
    generated_cell,
    has_own_code,
    is_generated,
    with_labels,
)
from tools.paths import NOTEBOOKS, ROOT
from tools.translation.prose import CHAPTERS

KEYWORDS = {"say": (1,), "say_count": (1, 2), "sayCount": (1, 2)}
SPEAKERS = {  # the files that call `say`, and how Babel reads them
    "course_utils/**/*.py": "python",
    "widgets/**/*.py": "python",
    "tools/**/*.py": "python",
    "tools/site/templates/**/*.html": "jinja2.ext:babel_extract",
    "tools/site/static/own/*.js": "javascript",
}
HEADER = "# Translations of transformer-course. docs/translating.md says how to change them."


def english_messages() -> Catalog:
    template = Catalog()
    for pattern, method in SPEAKERS.items():
        for path in sorted(ROOT.glob(pattern)):
            options = {"silent": "false"}  # or a page with a mistake would have no messages
            for _, text, _, _ in extract_from_file(method, path, KEYWORDS, options=options):
                template.add(text, locations=[(_name(path), 0)], flags=["python-brace-format"])
    return template


def english_starters() -> Catalog:
    template = Catalog()
    for path in sorted(NOTEBOOKS.glob("my_transformer/*.py")):
        with_explanations(path.read_text("utf-8"), _collector(template, path))
    for path in CHAPTERS:
        for cell in filter(is_generated, json.loads(path.read_bytes())["cells"]):
            generated_cell("".join(cell["source"]), _collector(template, path))
    return template


def english_figures() -> Catalog:
    template = Catalog()
    for path in sorted(NOTEBOOKS.glob("figures/*.svg")):
        if diagram_path(NOTEBOOKS, languages()[-1], path).exists():
            continue
        with_labels(path.read_text("utf-8"), _collector(template, path, context=path.stem))
    return template


def english_cells() -> Catalog:
    template = Catalog()
    for path in CHAPTERS:
        for cell in filter(has_own_code, json.loads(path.read_bytes())["cells"]):
            collect = _collector(template, path, context_of(path, cell))
            with_literals("".join(cell["source"]), collect)
    return template


DOMAINS = {
    "messages": english_messages,
    "starters": english_starters,
    "figures": english_figures,
    "cells": english_cells,
}


def _name(path: Path) -> str:
    return path.relative_to(ROOT).as_posix()


def _collector(template: Catalog, path: Path, context: str | None = None) -> Callable[[str], str]:
    """Stands in for a translation, and notes what it is asked for."""

    def collect(text: str) -> str:
        template.add(text, locations=[(_name(path), 0)], context=context)
        return text

    return collect


def read(language: str, domain: str) -> Catalog:
    path = catalogue_path(language, domain)
    if not path.exists():
        return Catalog(language, domain, HEADER, project="transformer-course", fuzzy=False)
    with path.open("rb") as file:
        return pofile.read_po(file)


def write(catalogue: Catalog, language: str, domain: str) -> None:
    path = catalogue_path(language, domain)
    path.parent.mkdir(parents=True, exist_ok=True)
    catalogue.msgid_bugs_address = ""  # the header of the file says where corrections go
    with path.open("wb") as file:
        pofile.write_po(file, catalogue, width=100, ignore_obsolete=True, include_lineno=False)


def update(language: str, domain: str) -> None:
    """Add the new messages, and drop the old. One whose English has changed is marked fuzzy."""
    catalogue = read(language, domain)
    catalogue.update(DOMAINS[domain](), update_creation_date=False)
    write(catalogue, language, domain)


def problems_in(language: str, domain: str) -> Iterator[str]:
    catalogue, template = read(language, domain), DOMAINS[domain]()
    for english in filter(lambda message: message.id, template):
        message = catalogue.get(english.id, english.context)
        problem = "missing" if message is None else problem_of(message, domain)
        if problem:
            yield f"{domain}.po, {english.locations[0][0]}: {problem}: {english.id!r}"
    for message in catalogue:
        if message.id and template.get(message.id, message.context) is None:
            yield f"{domain}.po: orphaned: {message.id!r}"


def forms_of(text: str | tuple[str, ...] | list[str] | None) -> list[str]:
    """A message that counts has several forms."""
    return list(text) if isinstance(text, tuple | list) else [text or ""]


def problem_of(message: Message, domain: str) -> str:
    english = forms_of(message.id)[-1]
    if message.fuzzy:
        return "stale"
    for translated in forms_of(message.string):
        if not translated:
            return "missing"
        if domain == "messages" and fields_of(translated) != fields_of(english):
            return "its {fields} differ"
        if domain == "cells" and values_of(translated) != values_of(english):
            return "it is no Python string with the same {values}"
        if _code_spans(translated) != _code_spans(english):
            return "its code spans differ"
        if domain == "figures" and not _is_xml(translated):
            return "it is not XML: write &lt; and &amp;"
        if domain == "starters" and ('"""' in translated or translated.endswith('"')):
            return "its quotes would end the docstring"
    return ""


def fields_of(template: str) -> set[tuple[str | None, ...]] | None:
    try:
        parts = list(string.Formatter().parse(template))
    except ValueError:
        return None
    return {(name, spec, conversion) for _, name, spec, conversion in parts if name is not None}


def values_of(literal: str) -> list[tuple[str, int, str]] | None:
    """What a literal computes, and with how many digits. Words and widths of columns may differ."""
    try:
        tree = ast.parse(f"({literal})", mode="eval").body
    except SyntaxError:
        return None
    if isinstance(tree, ast.Constant) and isinstance(tree.value, str):
        return []
    if not isinstance(tree, ast.JoinedStr):
        return None
    values = []
    for field in tree.values:
        if isinstance(field, ast.FormattedValue) and not isinstance(field.value, ast.Constant):
            code = re.sub(r"(?<!\[)'[^']*'(?!\])", "''", ast.unparse(field.value))
            form = ast.unparse(field.format_spec)[2:-1] if field.format_spec else ""
            values.append((code, field.conversion, re.sub(r"^[<>^]?(\+?)\d*", r"\1", form)))
    return sorted(values)


def _code_spans(text: str) -> set[str]:
    return {" ".join(span.split()) for span in re.findall("`[^`]+`", text)}


def _is_xml(label: str) -> bool:
    try:
        ElementTree.fromstring(f"<text>{label}</text>")
    except ElementTree.ParseError:
        return False
    return True
