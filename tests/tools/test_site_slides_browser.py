"""The built decks in Chromium: on a projector, from the keyboard, and on paper."""

import re

import pytest
from playwright.sync_api import expect

from tests.tools.visiting import CHAPTERS, after, field
from tools.site.serving import SITE

pytestmark = pytest.mark.site

DECKS = [address.replace("notebooks/", "slides/") for address in CHAPTERS]
FIRST = "slides/01_attention.html"
WIDE, SQUARE = (1920, 1080), (1024, 768)
SHOW_ALL = ".reveal .slides > section { display: block !important; }"

# The faults of every slide that is laid out. Its heading, tasks and content each have a box.
OVERFLOWS = """() => [...document.querySelectorAll(".slides > section")].flatMap((section) => {
    const frame = section.querySelector(".slide").getBoundingClientRect();
    const leaves = (inner, outer) => inner.width > 0 && (
        inner.left < outer.left - 2 || inner.right > outer.right + 2
        || inner.top < outer.top - 2 || inner.bottom > outer.bottom + 2);
    const scrolls = (box) => box.scrollHeight > box.clientHeight + 2;
    const faults = frame.height ? [] : ["is not laid out"];
    for (const box of section.querySelectorAll(".slide > *")) {
        const edges = box.getBoundingClientRect();
        if (leaves(edges, frame)) faults.push(`${box.className} leaves the slide`);
        for (const part of box.querySelectorAll("p, li, table, math, pre, img, .tc-board")) {
            const isIn = part.closest(".tc-explorer") && !part.matches(".tc-board");
            if (!isIn && leaves(part.getBoundingClientRect(), edges)) faults.push(part.localName);
        }
    }
    for (const box of section.querySelectorAll(".tc-explorer, .tc-board")) {
        const hasOpenStep = box.matches(".tc-board:has(.tc-inside-heading)");  // too long to fit
        if (scrolls(box) && !hasOpenStep) faults.push(`${box.className} scrolls`);
    }
    for (const text of section.querySelectorAll(".slide :is(p, li, td, pre):not(.tc-explorer *)")) {
        if (parseFloat(getComputedStyle(text).fontSize) < 20) faults.push("small type");
    }
    return faults.map((fault) => `${section.id}: ${fault}`);
})"""


def present(visit, address, size=WIDE, **options):
    page = visit(address, {"viewport": {"width": size[0], "height": size[1]}}, **options)
    page.locator(".reveal.ready").wait_for()
    return page


def on_show(page):
    return page.locator(".slides > .present")


def live_explorer(page):
    explorer = on_show(page).locator(".explorer")
    expect(explorer).to_have_attribute("data-state", "live")
    return explorer


def overflows_once_settled(page, expected=()):
    """An explorer's charts take a few frames to find their size."""
    for _ in range(50):
        if (faults := page.evaluate(OVERFLOWS)) == list(expected):
            break
        page.wait_for_timeout(100)
    return faults


@pytest.mark.parametrize("edition, size", [("", (1280, 720)), ("ko/", SQUARE)], ids=["en", "ko"])
@pytest.mark.parametrize("deck", DECKS)
def test_no_slide_overflows_and_each_explorer_of_the_chapter_is_live(visit, edition, size, deck):
    page = present(visit, edition + deck, size)
    page.add_style_tag(content=SHOW_ALL)
    chapter = (SITE / edition / deck.replace("slides/", "notebooks/")).read_text("utf-8")
    n_explorers = len(re.findall('<div class="(?:explorer|whole-model)[ "]', chapter))
    expect(page.locator("[data-state=live]:is(.explorer, .whole-model)")).to_have_count(
        n_explorers, timeout=30_000
    )
    assert overflows_once_settled(page) == []


def test_an_overflow_would_be_found(visit):
    page = present(visit, FIRST)
    page.add_style_tag(content=f"{SHOW_ALL} #by-hand-1 td {{ height: 300px; }}")
    assert "by-hand-1: table" in page.evaluate(OVERFLOWS)


@pytest.mark.parametrize("height, faults", [(700, []), (2000, ["explorer-1: tc-board scrolls"])])
def test_a_taller_view_shrinks_and_at_last_scrolls_inside_its_slide(visit, height, faults):
    page = present(visit, "slides/04_layer_norm.html#/explorer-1")
    live_explorer(page)
    page.add_style_tag(content=f"{SHOW_ALL} #explorer-1 .tc-charts {{ height: {height}px; }}")
    assert overflows_once_settled(page, faults) == faults


@pytest.mark.parametrize("size", [WIDE, SQUARE])
def test_a_slide_is_as_large_as_the_screen_allows(visit, size):
    box = on_show(present(visit, FIRST, size)).locator(".slide").bounding_box()
    assert box["x"] >= 0 and box["x"] + box["width"] <= size[0] + 1
    assert box["y"] >= 0 and box["y"] + box["height"] <= size[1] + 1
    assert box["width"] > 0.95 * size[0]


def test_the_keys_turn_the_pages_and_the_address_keeps_the_place(visit):
    page = present(visit, f"{FIRST}#/symmetric-1")
    for key, kind in [
        ("ArrowRight", "answer"),
        ("ArrowLeft", "predict"),
        ("Space", "answer"),
        ("PageUp", "predict"),
        ("PageDown", "answer"),
        ("End", "cover"),
    ]:
        page.keyboard.press(key)
        expect(on_show(page)).to_have_attribute("data-kind", kind)
    expect(page).to_have_url(re.compile("#/end$"))
    page.keyboard.press("Home")
    expect(on_show(page)).to_have_id("cover")


def test_the_other_language_opens_at_the_same_slide(visit):
    page = present(visit, f"{FIRST}#/symmetric-1")
    page.get_by_role("link", name="한국어").click()
    expect(on_show(page)).to_contain_text("예측")
    expect(on_show(page)).to_have_id("symmetric-1")


def test_a_slider_keeps_the_arrows_until_escape_and_never_the_keys_of_a_remote(visit):
    page = present(visit, f"{FIRST}#/explorer-1")
    explorer, slide = live_explorer(page), on_show(page)
    page.keyboard.press("Tab")
    expect(explorer.locator("select")).to_be_focused()
    page.keyboard.press("Tab")
    slider = field(explorer, "stretch")
    expect(slider).to_be_focused()
    start = int(slider.input_value())
    after(explorer, lambda: page.keyboard.press("ArrowRight"))
    expect(slider).to_have_value(str(start + 1))
    expect(slide.locator(".current-fragment")).to_have_count(0)

    page.keyboard.press("Escape")
    expect(page.locator(".reveal.overview")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(slide.locator(".current-fragment")).to_contain_text("Drag Turn")
    slider.focus()
    page.keyboard.press("PageDown")
    expect(slide.locator(".current-fragment")).to_contain_text("Set Stretch")
    expect(slider).to_have_value(str(start + 1))
    expect(slide).to_have_id("explorer-1")


def test_one_tab_reaches_the_controls_wherever_the_focus_was(visit):
    page = present(visit, f"{FIRST}#/explorer-1")
    explorer = live_explorer(page)
    for last in [page.locator(".bar .name"), explorer.locator("input").last]:
        last.focus()
        last.blur()  # the browser would go on from here
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Tab")
        expect(explorer.locator("select")).to_be_focused()
    page.locator(".navigate-right").click()
    page.keyboard.press("Tab")
    expect(explorer.locator("select")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    expect(page.locator(".bar :focus")).to_have_count(1)


@pytest.mark.parametrize("deck, step", [("03_multi_head", "weights"), ("04_layer_norm", "norm_1")])
def test_the_whole_model_shows_its_task_and_the_step_that_the_chapter_opens(visit, deck, step):
    page = present(visit, f"slides/{deck}.html#/cover")
    page.evaluate("location.hash = '/whole-model-1'")
    slide = on_show(page)
    expect(slide.locator("h2")).to_have_text("Where you are")
    expect(slide.locator(".tasks")).to_contain_text("This is all of BERT")
    expect(slide.locator(f".tc-working[data-step={step}]")).to_be_in_viewport(
        ratio=0.9, timeout=15_000
    )
    page.keyboard.press("Tab")
    expect(slide.locator(".tc-explorer :focus")).to_have_count(1)


def test_the_tab_key_never_reaches_a_slide_that_is_not_on_show(visit):
    page = present(visit, f"{FIRST}#/explorer-1")
    live_explorer(page)
    page.keyboard.press("ArrowLeft")
    expect(on_show(page)).to_have_attribute("data-kind", "try")
    for _ in range(12):
        page.keyboard.press("Tab")
        expect(page.locator("section:not(.present) :focus")).to_have_count(0)


def test_a_click_finds_its_cell_in_an_enlarged_chart(visit):
    explorer = live_explorer(present(visit, "slides/04_layer_norm.html#/explorer-1"))
    assert explorer.page.evaluate("Reveal.getScale()") > 1.4
    explorer.page.wait_for_timeout(500)  # until the charts have found their size
    box = explorer.locator("canvas").first.bounding_box()
    after(explorer, lambda: explorer.page.mouse.click(box["x"] + box["width"] - 9, box["y"] + 9))
    expect(field(explorer, "cell").locator(":checked")).to_have_text("A: 나는, feature 3")


def test_the_speaker_sees_the_prose_that_the_slide_leaves_out(visit):
    page = present(visit, f"{FIRST}#/softmax-1")
    expect(page.get_by_text("has a second meaning")).to_be_hidden()
    with page.expect_popup() as opened:
        page.keyboard.press("s")
    expect(opened.value.locator(".speaker-controls-notes")).to_contain_text("has a second meaning")
    for view in ["current", "upcoming"]:
        frame = opened.value.frame_locator(f"#{view}-slide iframe")
        expect(frame.locator(".bar")).to_have_attribute("hidden", "", timeout=15_000)


@pytest.mark.parametrize("edition, theme", [("", "light"), ("ko/", "dark")])
def test_each_slide_is_printed_on_one_light_page_with_its_pictures(visit, edition, theme):
    page = present(visit, f"{edition}{FIRST}#/explorer-1", color_scheme=theme)
    explorer = live_explorer(page)
    page.evaluate("void (window.print = () => (document.body.dataset.printed = true))")
    page.locator(".bar .print").click()
    expect(page.locator("body")).to_have_attribute("data-printed", "true")
    pdf = page.pdf(prefer_css_page_size=True)
    assert len(re.findall(rb"/Type\s*/Page\b", pdf)) == page.locator(".slides > section").count()

    page.emulate_media(media="print")
    expect(explorer.locator("img")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.wait_for_function("[...document.images].every((image) => image.naturalWidth > 0)")
    assert page.evaluate(OVERFLOWS) == []


@pytest.mark.parametrize("edition", ["", "ko/"])
def test_the_list_and_each_chapter_lead_to_the_deck(edition):
    listed = (SITE / edition / "slides/index.html").read_text("utf-8")
    for chapter, deck in zip(CHAPTERS, DECKS):
        assert f'href="../{deck}"' in (SITE / edition / chapter).read_text("utf-8")
        assert f'href="{deck.removeprefix("slides/")}"' in listed


def test_the_library_is_served_with_its_licence():
    assert "Hakim El Hattab" in (SITE / "static/reveal/LICENSE.txt").read_text("utf-8")
