"""A term in a chapter's prose is a button, which shows its definition. This needs no script."""

import re
from dataclasses import dataclass
from html import escape

from markdown_it.token import Token

from course_utils.language import ENGLISH
from course_utils.syllabus import Lesson, Term, lessons

# What may follow a term that stands as a whole word: a plural, or a Korean particle or ending.
ENDINGS = r"(?:s|[은는이가을를의에와과도만로란]|으로|에서|에는|이란|이?라고|입니다|처럼|보다|마다)?"
# A bold term is being defined there, and a link cannot hold a button.
NO_BUTTON_IN = ("strong", "a")


@dataclass(frozen=True)
class Entry:
    id: str  # of its element in a page
    name: str  # in the page's language
    english: str
    term: Term
    lesson: Lesson


class Definitions:
    """Of one chapter's page. A term is marked at its first use."""

    def __init__(self, language: str, own: Lesson) -> None:
        self.used: dict[str, Entry] = {}
        self._entries: dict[str, Entry] = {}
        for lesson in [*lessons(), own]:  # if two terms share a Korean name, the page's own wins
            for english, term in lesson.terms.items():
                name = english if language == ENGLISH else term.korean
                element = "term-" + re.sub(r"\W+", "-", english.lower())
                self._entries[name.lower()] = Entry(element, name, english, term, lesson)
        longest_first = sorted(self._entries, key=len, reverse=True)
        names = "|".join(map(re.escape, longest_first))
        self._pattern = re.compile(rf"(?<![\w-])({names})(?={ENDINGS}(?![\w-]))(s?)", re.I)

    def mark_in_prose(self, inline: Token) -> None:
        depth = 0
        for child in inline.children or []:
            depth += child.nesting if child.tag in NO_BUTTON_IN else 0
            if child.type == "text" and depth == 0:
                pieces, end = [], 0
                for match in self._pattern.finditer(child.content):
                    entry = self._entries[match[1].lower()]
                    if entry.id not in self.used and not entry.term.has_other_senses:
                        pieces += [escape(child.content[end : match.start()], quote=False)]
                        pieces += [self._button(entry, match[0])]
                        end = match.end()
                if pieces:
                    rest = escape(child.content[end:], quote=False)
                    child.type, child.content = "html_inline", "".join([*pieces, rest])

    def _button(self, entry: Entry, text: str) -> str:
        self.used[entry.id] = entry
        return f'<button class="term" popovertarget="{entry.id}">{escape(text)}</button>'
