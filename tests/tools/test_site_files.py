"""The files of the built site."""

import json
import re
from collections import Counter
from functools import cache
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest

from course_utils.syllabus import lessons
from tests.tools.visiting import CHAPTERS
from tools.paths import NOTEBOOKS
from tools.site.recording.plans import plans_of
from tools.site.serving import SITE

pytestmark = pytest.mark.site

PLANS = [plan for lesson in lessons() for plan in plans_of(lesson)]
FOLDERS_OF_MODELS = {"models", "examples"}


class Elements(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.found = []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


@cache
def elements(path):
    return Elements(path).found


@pytest.fixture(scope="module")
def pages():
    found = sorted(SITE.rglob("*.html"))
    assert len(found) > 2 * len(lessons()), "Run `make site` first."
    return found


def test_the_site_fits_github_pages_and_is_under_200_megabytes_without_the_models(pages):
    sizes = Counter()
    for path in SITE.rglob("*"):
        sizes[path.relative_to(SITE).parts[0]] += path.stat().st_size if path.is_file() else 0
    assert sizes.total() < 1e9
    assert sum(size for name, size in sizes.items() if name not in FOLDERS_OF_MODELS) < 200e6


def test_every_link_leads_somewhere_and_only_a_link_leaves_the_site(pages):
    for page in pages:
        for tag, attributes in elements(page):
            link = urlsplit(next(filter(None, map(attributes.get, ["href", "src", "srcset"])), ""))
            if link.scheme or link.netloc:
                assert tag == "a", (page, link)
                continue
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            assert target.is_file() and target.is_relative_to(SITE.resolve()), (page, link)
            if link.fragment:
                anchors = [each.get("id") for _, each in elements(target)]
                assert unquote(link.fragment) in anchors, (page, link)


def test_every_picture_says_what_it_shows(pages):
    pictures = [each for page in pages for tag, each in elements(page) if tag == "img"]
    assert len(pictures) > 300
    for picture in pictures:
        assert len(picture["alt"].split()) >= 3, picture


def test_no_page_tells_another_site_its_address_and_each_leads_to_the_model(pages):
    for page in pages:
        assert ("meta", {"name": "referrer", "content": "no-referrer"}) in elements(page), page
        header = re.search('(?s)<header class="bar">.*?</header>', page.read_text("utf-8"))
        assert 'model.html"' in header[0], page


@pytest.mark.parametrize(
    "edition, after_a_verdict",
    [("", "The largest difference from PyTorch"), ("ko/", "PyTorch와의 가장 큰 차이")],
)
def test_no_output_is_a_verdict_and_the_rest_of_it_stays(edition, after_a_verdict):
    text = "".join((SITE / edition / address).read_text("utf-8") for address in CHAPTERS)
    outputs = "\n".join(re.findall(r'(?s)<pre class="output".*?</pre>', text))
    assert not re.findall("not attempted|not started|stands in for|has not passed", outputs)
    assert not re.findall("시작 전|모범 답안", outputs)
    assert after_a_verdict in outputs
    assert "not attempted.</b>" not in text and "시작 전.</b>" not in text


@pytest.mark.parametrize("address", CHAPTERS)
def test_a_chapter_keeps_every_cell_and_has_the_same_landmarks_in_each_language(address):
    def landmarks(edition):
        return [
            each.get("class") or tag
            for tag, each in elements(SITE / edition / address)
            if tag in ("h2", "h3", "table", "details")
            or each.get("class") in ("cell", "task", "predict")
        ]

    notebook = (NOTEBOOKS.parent / address).with_suffix(".ipynb").read_text("utf-8")
    found = landmarks("")
    assert found == landmarks("ko")
    assert found.count("cell") == notebook.count('"cell_type": "code"')
    assert found.count("predict") == notebook.count('"**Predict.**')
    assert found.count("task") >= notebook.count('"**Exercise.**') > 0


def test_no_diagram_has_a_theme_of_its_own(pages):
    diagrams = list(SITE.glob("**/figures/*.svg"))
    assert len(diagrams) == 2 * len(list(NOTEBOOKS.glob("figures/*.svg")))
    assert not [path for path in diagrams if b"prefers-color-scheme" in path.read_bytes()]


def test_no_formula_is_left_as_its_source(pages):
    for page in pages:
        prose = re.sub(r"(?s)<(pre|code|script)\b.*?</\1>", "", page.read_text("utf-8"))
        assert not re.search(r"\$[^$\n]+\$|\\[a-z]{3,}", re.sub(r"<[^>]*>", "", prose)), page


@pytest.mark.parametrize("plan", PLANS, ids=lambda plan: plan.name)
def test_the_editions_have_the_same_views_each_in_its_own_language(plan):
    def read(language):
        folder = SITE / "recordings" / plan.name / language
        index = json.loads((folder / "index.json").read_bytes())
        lines = set()
        for number in range(len(index["sizes"])):
            file = json.loads((folder / f"{number}.json").read_bytes())
            for view in file["views"]:
                lines.update(text for _, text in file["pieces"][view["messages"]])
        return index, lines

    (english, english_lines), (korean, korean_lines) = read("en"), read("ko")
    assert (english["nodes"], english["start"]) == (korean["nodes"], korean["start"])
    assert re.search("[가-힣]", korean["title"]) and korean["title"] != english["title"]
    assert not [line for line in korean_lines & english_lines if re.search("[a-z]+ [a-z]+", line)]


def test_a_site_that_knows_its_repository_leads_to_colab(pages):
    links = [each.get("href", "") for _, each in elements(SITE / "index.html")]
    is_on_github = any(link.startswith("https://github.com/") for link in links)
    for lesson in lessons():
        for language, folder in [("en", SITE), ("ko", SITE / "ko")]:
            notebook = f"colab/{language}/{lesson.notebook}"
            chapter = (folder / "notebooks" / lesson.notebook).with_suffix(".html")
            route = f'href="https://colab.research.google.com/github/[^"]+/blob/{notebook}"'
            for page in (chapter, folder / "overview.html"):
                assert bool(re.search(route, page.read_text("utf-8"))) == is_on_github, page
            assert (SITE / notebook).is_file() or not is_on_github
