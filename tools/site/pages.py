"""The pages of one language's edition, and the index that its search reads."""

import json
import re
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from course_utils.language import ENGLISH, languages, say
from course_utils.setup.editions import contents_in
from course_utils.syllabus import Lesson, lessons, names
from tools.colab.addresses import colab_route, readme_route
from tools.language import readme_name
from tools.paths import NOTEBOOKS, ROOT
from tools.site.addresses import address_of, deck_address, in_edition, relative
from tools.site.cells import chapter_body, chapter_opening
from tools.site.definitions import Definitions, Entry
from tools.site.markup import Markup, Section, code_block
from tools.site.pictures import without_its_own_theme
from tools.site.slides.deck import slides_of
from tools.syllabus.tables import megabytes, title_of

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
LANGUAGE_NAMES = {"en": "English", "ko": "한국어"}  # each in its own language


@dataclass
class Page:
    source: str  # its file in the repository, or the name of its template
    address: str
    title: str
    body: str = ""
    sections: list[Section] = field(default_factory=list)
    lesson: Lesson | None = None  # if it is a chapter
    opening: str = ""  # a chapter's heading, and its line about time and downloads
    definitions: list[tuple[Entry, str]] = field(default_factory=list)  # each with its HTML


class Edition:
    """Make it, and call `write`, inside `in_language`."""

    def __init__(self, language: str, site: Path, repository: str) -> None:
        self.language, self.site, self.repository = language, site, repository
        self.chapters = [self._chapter(lesson) for lesson in lessons()]
        self.overview = self._markdown(readme_name(language))
        docs = [f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md"))]
        self.docs = [self._markdown(source) for source in [*docs, "CHANGELOG.md"]]

    def write(self, other_editions: list["Edition"]) -> None:
        for page in [*self.chapters, self.overview, *self._starters()]:
            self._write(page, "page.html")
        for page in self.docs if self.language == ENGLISH else []:
            self._write(page, "page.html")
        for path in NOTEBOOKS.glob("figures/*.svg"):
            target = self.site / address_of(f"notebooks/figures/{path.name}", self.language)
            target.parent.mkdir(parents=True, exist_ok=True)
            diagram = contents_in(self.language, NOTEBOOKS, path.relative_to(NOTEBOOKS))
            target.write_bytes(without_its_own_theme(diagram))
        self._write(self._from_template("search.html", say("Search")), "search.html")
        self._write(self._from_template("model.html", say("See a whole model")), "model.html")
        self._write_search_index(other_editions)
        self._write(self._from_template("index.html", ""), "index.html")
        self.write_slides()

    def write_slides(self) -> None:
        self._write(self._from_template("slides/index.html", say("Slides")), "slides/index.html")
        for lesson, chapter in zip(lessons(), self.chapters):
            deck = Page(chapter.source, self.deck_of(chapter), chapter.title, lesson=lesson)
            slides = slides_of(lesson, self.language, self.site)
            self._write(deck, "slides/deck.html", chapter=chapter, slides=slides)

    def deck_of(self, chapter: Page) -> str:
        return deck_address(Path(chapter.source).name, self.language)

    def groups(self) -> list[tuple[str, list[Page]]]:
        """The name of each group of chapters, and its pages."""
        pages = {lesson.number: page for lesson, page in zip(lessons(), self.chapters)}
        return [
            (names().groups[group][self.language], [pages[lesson.number] for lesson in members])
            for group, members in groupby(lessons(), lambda lesson: lesson.group)
        ]

    def neighbours(self, page: Page) -> tuple[Page | None, Page | None]:
        """The chapters before and after this one."""
        chapters = [None, *self.chapters, None]
        place = chapters.index(page)
        return chapters[place - 1], chapters[place + 1]

    def in_colab(self, page: Page) -> str | None:
        """The address at which Colab opens a chapter, if it can."""
        route = colab_route(self.repository)
        if route is None or page.lesson is None:
            return None
        return f"{route}{self.language}/{page.lesson.notebook}"

    def gigabytes(self) -> float:
        """Of all that the chapters download."""
        checkpoints = {name for lesson in lessons() for name in lesson.checkpoints}
        datasets = {name for lesson in lessons() for name in lesson.datasets}
        return megabytes(checkpoints, datasets) / 1000

    def _chapter(self, lesson: Lesson) -> Page:
        source = f"notebooks/{lesson.notebook}"
        terms = Definitions(self.language, lesson)
        address, markup = address_of(source, self.language), Markup(source, self.language, terms)
        notebook = json.loads(contents_in(self.language, NOTEBOOKS, Path(lesson.notebook)))
        opening = chapter_opening(notebook, markup)
        body = chapter_body(notebook, lesson.number, markup, self.site, address, self.language)
        title = markup.sections[0].heading
        definitions = [
            (entry, markup.render_line(entry.term.definition[self.language]))
            for entry in terms.used.values()
        ]
        return Page(source, address, title, body, markup.sections, lesson, opening, definitions)

    def _markdown(self, source: str) -> Page:
        markup = Markup(source, self.language)
        body = markup.render(self._with_links_to_colab((ROOT / source).read_text("utf-8")))
        address = address_of(source, self.language)
        return Page(source, address, markup.sections[0].heading, body, markup.sections)

    def _with_links_to_colab(self, markdown: str) -> str:
        """The README does not know this repository. With no route, a link leads to the manual."""
        route = colab_route(self.repository)
        link = re.escape(readme_route()) + r"([\w/]+\.ipynb)"
        return re.sub(link, rf"{route}\1" if route else "docs/colab.md", markdown)

    def _starters(self) -> list[Page]:
        pages = []
        for path in sorted(NOTEBOOKS.glob("my_transformer/*.py")):
            name = path.relative_to(NOTEBOOKS).as_posix()
            code = contents_in(self.language, NOTEBOOKS, Path(name)).decode()
            body = f"<h1>{name}</h1>{code_block(code, 'python')}"
            source = f"notebooks/{name}"
            pages.append(Page(source, address_of(source, self.language), name, body))
        return pages

    def _from_template(self, name: str, title: str) -> Page:
        return Page(name, in_edition(self.language, name), title)

    def _counterparts(self, page: Page) -> list[dict[str, str]]:
        """The same page in each other language. The docs have none, and lead to its front page."""
        within = page.address.removeprefix(f"{self.language}/")
        # What place.js adds to the link: the reader's place, or the address's query and fragment.
        carries = "address" if within in ("model.html", "search.html") else "place"
        if within.startswith(("docs/", "CHANGELOG")):
            within, carries = "index.html", "nothing"
        return [
            {
                "code": code,
                "name": LANGUAGE_NAMES[code],
                "address": in_edition(code, within),
                "carries": carries,
            }
            for code in languages()
            if code != self.language
        ]

    def _write(self, page: Page, template: str, **more: Any) -> None:
        text = TEMPLATES.get_template(template).render(
            say=say,
            title_of=title_of,
            page=page,
            edition=self,
            head_parts=TEMPLATES.list_templates(filter_func=lambda name: name.startswith("head/")),
            counterparts=self._counterparts(page),
            to=partial(relative, page=page.address),
            own=lambda address: relative(in_edition(self.language, address), page.address),
            **more,
        )
        (self.site / page.address).parent.mkdir(parents=True, exist_ok=True)
        (self.site / page.address).write_text(text, "utf-8")

    def _write_search_index(self, other_editions: list["Edition"]) -> None:
        """A chapter is also found by its title and its terms in another language."""
        address = in_edition(self.language, "search.json")
        entries: list[dict[str, Any]] = []
        for page in [*self.chapters, *self.docs]:
            others = [each for edition in other_editions for each in edition.chapters]
            titles = [page.title, *(each.title for each in others if each.lesson is page.lesson)]
            terms = page.lesson.terms if page.lesson else {}
            entries.append(
                {
                    "address": relative(page.address, address),
                    "titles": titles,
                    "terms": [*terms, *(term.korean for term in terms.values())],
                    "is_chapter": page.lesson is not None,
                    "sections": [(each.anchor, each.heading, each.text) for each in page.sections],
                }
            )
        (self.site / address).write_text(json.dumps(entries, ensure_ascii=False), "utf-8")
