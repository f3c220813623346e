"""On the site, a term shows its definition in place."""

import re

import pytest
from playwright.sync_api import expect

from course_utils.syllabus import lesson_numbered
from tests.tools.visiting import LAPTOP, PHONE

pytestmark = pytest.mark.site


def marked(markdown, language="en"):
    from tools.site.definitions import Definitions
    from tools.site.markup import Markup

    definitions = Definitions(language, lesson_numbered("04"))
    html = Markup("notebooks/04_layer_norm.ipynb", language, definitions).render(markdown)
    return re.findall(r'popovertarget="term-([^"]*)">([^<]*)<', html), html


def test_the_first_use_of_the_longest_term_is_marked():
    found, html = marked("Logits < 1 & the logit lens. Then a logit, and multi-head attention.")
    assert found == [
        ("logit", "Logits"),
        ("logit-lens", "logit lens"),
        ("multi-head-attention", "multi-head attention"),
    ]
    assert " &lt; 1 &amp; the " in html


def test_a_korean_term_is_found_before_a_particle_and_not_inside_a_word():
    found, _ = marked("토큰화한 뒤 소프트맥스를 쓰고, 로짓으로 돌아갑니다.", "ko")
    assert found == [("softmax", "소프트맥스"), ("logit", "로짓")]


def test_no_word_with_another_sense_is_marked_and_nothing_in_code_links_or_headings():
    text = (
        "# Softmax\n\nWe mean `softmax`, **softmax**, [softmax](#softmax) and softmax-like heads."
    )
    assert marked(text)[0] == []


@pytest.mark.parametrize("device", [PHONE, LAPTOP], ids=["phone", "laptop"])
@pytest.mark.parametrize("edition, language", [("", "en"), ("ko/", "ko")])
def test_a_term_opens_beside_itself_and_leads_to_its_chapter(visit, device, edition, language):
    page = visit(f"{edition}notebooks/14_sampling.html", device)
    term = page.locator("button[popovertarget='term-softmax']")
    definition = page.locator("#term-softmax")
    expect(definition).to_be_hidden()
    term.scroll_into_view_if_needed()
    term.press("Enter")
    expect(definition).to_contain_text(lesson_numbered("01").terms["softmax"].definition[language])
    expect(definition).to_be_in_viewport(ratio=1)
    word, box = term.bounding_box(), definition.bounding_box()
    gaps = box["y"] - word["y"] - word["height"], word["y"] - box["y"] - box["height"]
    assert 0 <= max(gaps) < 20

    page.keyboard.press("Escape")
    expect(definition).to_be_hidden()
    term.click()
    definition.get_by_role("link").click()
    page.wait_for_url(f"**/{edition}notebooks/01_attention.html")
