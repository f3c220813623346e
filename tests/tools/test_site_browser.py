"""The built site in Chromium, under a prefix, with every outside request blocked."""

import json
import re
from functools import partial

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from playwright.sync_api import expect

from course_utils.syllabus import lesson_numbered
from tests.bare_page import LOAD, REPLAY
from tests.firefox import running_firefox
from tests.tools.visiting import (
    CHAPTERS,
    DRAWING,
    LAPTOP,
    PHONE,
    TOO_WIDE,
    after,
    click_cell,
    field,
    live,
    slide_to,
)
from tools.site.recording.plans import plans_of
from tools.site.recording.runs import CHAPTERS as NUMBERS
from tools.site.serving import SITE
from widgets import NormExplorer
from widgets.framework.board import VIEWS, one_module

pytestmark = pytest.mark.site

RECORDINGS = SITE.with_name("recordings")
KEEP_THE_SETTINGS = """addEventListener("tc-live", ({ target, detail }) => {
    const keys = () => Object.entries(detail.chosen()).map(([name, { key }]) => [name, key]);
    target.settings = () => Object.fromEntries(keys());
})"""


def there_and_back(control):
    """The keys that move a control by one place, and back."""
    if control.get_attribute("type") == "checkbox":
        return "Space", "Space"
    if control.get_attribute("type") == "range":
        keys = "ArrowLeft", "ArrowRight"
    else:
        keys = "ArrowUp", "ArrowDown"
    return keys[::-1] if control.input_value() == "0" else keys


@pytest.mark.parametrize("edition", ["", "ko/"])
@pytest.mark.parametrize("address", CHAPTERS)
def test_a_page_is_small_fits_a_phone_and_answers_the_keyboard(visit, edition, address):
    page = visit(edition + address, PHONE)
    page.wait_for_load_state("networkidle")
    sizes = page.evaluate("performance.getEntries().map((entry) => entry.decodedBodySize ?? 0)")
    assert 10_000 < sum(sizes) < 1e6

    page.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
    is_review = address.endswith("_review.html")
    assert (page.locator(".explorer").count() == 0) == is_review
    for explorer in map(live, page.locator(".explorer").all()):
        expect(explorer.locator("img")).to_be_hidden()
        controls = explorer.locator(
            ".tc-explorer > .panel .field:not([data-name='find']) :is(input, select):enabled"
        )
        assert controls.count() > 0
        first_drawing = explorer.locator(".tc-board").evaluate(DRAWING)
        for control in controls.element_handles():
            for key in there_and_back(control):
                after(explorer, partial(control.press, key))
                assert page.evaluate(TOO_WIDE) == 0
        assert explorer.locator(".tc-board").evaluate(DRAWING) == first_drawing
    assert page.evaluate(TOO_WIDE) == 0


@pytest.mark.parametrize("address", ["overview.html", "docs/performance.html", "ko/search.html"])
def test_the_other_pages_fit_a_phone(visit, address):
    assert visit(address, PHONE).evaluate(TOO_WIDE) == 0


@pytest.fixture(scope="module")
def is_as_in_the_notebook(browser):
    """Compares an explorer on the site with a notebook's view, drawn at the same width."""
    bare = browser.new_page(**LAPTOP)
    bare.add_style_tag(path=VIEWS / "board.css")
    bare.evaluate(LOAD, one_module())

    def compare(on_site, record):
        board = on_site.locator(".tc-board")
        on_site.page.mouse.move(0, 0)
        bare.evaluate(REPLAY, [record, board.bounding_box()["width"]])
        assert board.evaluate(DRAWING) == bare.locator(".tc-board").evaluate(DRAWING)

    yield compare
    bare.close()


def take(step, explorer):
    if "press" in step:
        explorer.locator(f"button[data-name='{step['press']}']").click()
    elif "click" in step:
        chart = explorer.locator(".tc-chart").nth(step["click"])
        if chart.get_attribute("data-kind") == "Heatmap":
            click_cell(chart, 0, *step["at"])
        else:
            chart.locator(".tc-row, .tc-token").nth(step["at"][0]).click()
    else:
        control = field(explorer, step["move"])
        match control.get_attribute("type"):
            case "range":
                control.fill(str(step["to"]))
            case "checkbox":
                control.click()
            case _:
                control.select_option(index=step["to"])


@pytest.mark.parametrize("number", NUMBERS)
def test_after_each_kind_of_change_the_site_shows_what_the_notebook_did(
    visit, is_as_in_the_notebook, number
):
    """tools/site/recording/walk.py took these steps with the notebook's own explorer."""
    lesson = lesson_numbered(number)
    page = visit("LICENSE.txt")
    page.add_init_script(KEEP_THE_SETTINGS)
    page.goto(page.url.replace("LICENSE.txt", f"notebooks/{lesson.notebook[:-6]}.html"))
    for plan in plans_of(lesson):
        steps = json.loads((RECORDINGS / number / f"{plan.name}.json").read_bytes())
        used = {step.get("move") or step.get("press") for step in steps}
        assert {*plan.grid, *plan.buttons} - used <= {"earlier"}  # which never has two choices
        explorer = live(page.locator(f".explorer[data-recording*='/{plan.name}/']"))
        for step in steps:
            after(explorer, partial(take, step, explorer))
            assert explorer.evaluate("(host) => host.settings()") == step["keys"]
            assert explorer.locator(".tc-status").text_content() == ""
            is_as_in_the_notebook(explorer, step["view"])


@pytest.mark.parametrize("number", NUMBERS)
def test_no_recorded_view_says_whose_code_runs(number):
    files = list(SITE.glob(f"recordings/{number}-*/en/*.json"))
    assert files
    for path in files:
        assert not re.search("stands in for|This runs on|not started", path.read_text("utf-8")), (
            path
        )


def chosen(explorer, name):
    return field(explorer, name).locator(":checked")


def test_a_menu_puts_back_what_the_notebook_puts_back(visit):
    """The answers of chapters 10, 15 and 16 depend on it."""
    explorer = live(visit("notebooks/10_bert_pretraining.html").locator(".explorer").nth(1))
    after(explorer, explorer.locator(".tc-token", has_text="france").first.click)
    after(explorer, lambda: field(explorer, "text").select_option(index=1))
    expect(chosen(explorer, "clicked")).to_have_text("none")

    explorer = live(visit("notebooks/15_byte_pairs.html").locator(".explorer").last)
    after(explorer, lambda: field(explorer, "vocabulary").select_option(label="GPT-2's"))
    expect(field(explorer, "n_merges")).to_have_attribute("aria-valuetext", "50,000")
    expect(explorer.locator(".tc-summary")).to_contain_text("Tokens: 21.")

    explorer = live(visit("notebooks/16_your_own_gpt.html").locator(".explorer"))
    slide_to(explorer, "tokens", "4")
    after(explorer, lambda: field(explorer, "text").select_option(index=1))
    expect(explorer.locator(".tc-summary")).to_contain_text("after “␣green” is “␣dog”")


def test_where_the_notebooks_view_was_not_recorded_the_page_says_so(visit):
    explorer = live(visit("notebooks/14_sampling.html").locator(".explorer").first)
    status = explorer.locator(".tc-status")
    slide_to(explorer, "top_k", "40")
    after(explorer, explorer.locator(".tc-row").nth(1).click)
    expect(status).to_contain_text("these controls moved too: “Top-k (0 = off)”.")

    view = explorer.get_attribute("data-view")
    explorer.locator(".tc-row").nth(0).click()  # a second token
    expect(status).to_contain_text("Type the text into “Your own text”")
    assert explorer.get_attribute("data-view") == view
    after(explorer, lambda: explorer.get_by_role("button", name="Undo").press("Enter"))
    expect(status).to_be_empty()


def test_a_number_can_be_typed_beside_a_slider(visit):
    explorer = live(visit("notebooks/15_byte_pairs.html").locator(".explorer").first)
    readout, slider = explorer.locator(".readout"), field(explorer, "n_merges")
    for typed, key, shown in [
        ("1300", "Enter", "1,300"),
        ("<b>x", "Enter", "1,300"),
        ("0", "Escape", "1,300"),
        ("99,999", "Enter", "50,000"),
    ]:
        readout.click()
        explorer.page.keyboard.type(typed)
        explorer.page.keyboard.press(key)
        expect(readout).to_have_text(shown)
        expect(slider).to_have_attribute("aria-valuetext", shown)
        expect(slider).to_be_focused()


def test_each_of_several_quick_presses_counts(visit):
    explorer = live(visit("notebooks/15_byte_pairs.html").locator(".explorer").first)
    explorer.locator("[data-name=undo]").evaluate("(undo) => [1, 2, 3].map(() => undo.click())")
    expect(field(explorer, "n_merges")).to_have_attribute("aria-valuetext", "1,269")


def test_on_a_phone_the_tree_shows_its_latest_step(visit):
    explorer = live(visit("notebooks/13_beam_search.html", PHONE).locator(".explorer"))
    after(explorer, lambda: field(explorer, "model").select_option(index=1))
    for key in ["End", "ArrowLeft", "Home"]:
        after(explorer, partial(field(explorer, "step").press, key))
        box = explorer.locator(".tc-node").last.bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] < PHONE["viewport"]["width"]


def test_a_touch_selects_a_cell_and_shows_its_value(visit, is_as_in_the_notebook):
    page = visit("notebooks/04_layer_norm.html", PHONE)
    on_site = live(page.locator(".explorer"))
    canvas = on_site.locator("canvas").first
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    touch = partial(page.touchscreen.tap, box["x"] + box["width"] - 10, box["y"] + 10)
    after(on_site, touch)
    expect(field(on_site, "cell").locator(":checked")).to_have_text("A: 나는, feature 3")
    touch()  # the first touch drew the chart again, which removed its tooltip
    expect(on_site.locator(".tc-tip")).to_contain_text("A: 나는")
    assert page.evaluate(TOO_WIDE) == 0
    in_notebook = NormExplorer()
    in_notebook.click("cell", 0, 3)
    is_as_in_the_notebook(on_site, in_notebook.current.record())


def test_on_a_phone_the_last_slider_stays_in_view_beside_the_last_chart(visit):
    explorer = live(visit("notebooks/03_multi_head.html", PHONE).locator(".explorer"))
    last_chart = explorer.locator(".tc-chart").last
    for name, other in [("head", "layer"), ("layer", "head")]:
        after(explorer, partial(field(explorer, name).press, "ArrowRight"))
        last_chart.evaluate("(chart) => chart.scrollIntoView({ block: 'end' })")
        expect(field(explorer, name)).to_be_in_viewport(ratio=1)
        expect(field(explorer, other)).not_to_be_in_viewport()
    box = field(explorer, "layer").bounding_box()
    after(
        explorer, lambda: explorer.page.touchscreen.tap(box["x"] + box["width"] - 4, box["y"] + 18)
    )
    expect(last_chart).to_contain_text("Layer 11, head 1")
    expect(last_chart).to_be_in_viewport(ratio=0.9)


def test_firefox_shows_formulas_and_moves_a_slider(site, tmp_path):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    with running_firefox(tmp_path) as firefox:
        firefox.navigate(f"{site}ko/notebooks/07_masking.html")
        assert find("math[display=block]").rect["height"] > 20
        firefox.execute_script("document.querySelector('.explorer').scrollIntoView()")
        assert "16" in find(".explorer[data-state=live] .tc-summary").text
        find("[data-name=length] input").send_keys(Keys.ARROW_RIGHT)
        Wait(firefox, timeout=30).until(lambda _: "25" in find(".tc-summary").text)
        assert len(firefox.find_elements(By.CSS_SELECTOR, ".tc-chart canvas")) == 4
        assert firefox.execute_script(f"return {TOO_WIDE}") == 0


def test_without_javascript_the_still_picture_and_the_formulas_show(visit):
    page = visit("notebooks/01_attention.html", java_script_enabled=False)
    still = page.locator(".explorer img")
    expect(still).to_be_visible()
    assert still.evaluate("(image) => image.naturalWidth") > 900
    expect(page.locator("math[display=block]").first).to_be_visible()


def test_with_no_connection_the_last_view_stays_with_the_controls_and_the_focus(visit):
    page = visit("notebooks/03_multi_head.html")
    explorer = live(page.locator(".explorer"))
    board, layer = explorer.locator(".tc-board"), field(explorer, "layer")
    status, drawing = explorer.locator(".tc-status"), board.evaluate(DRAWING)
    page.route("**/*.json", lambda route: route.abort())
    layer.press("End")
    expect(status).to_contain_text("could not be loaded")
    expect(layer).to_be_focused()
    assert board.evaluate(DRAWING) == drawing
    layer.fill("2")  # this view is here already
    expect(status).to_be_empty()

    layer.press("End")
    again = status.get_by_role("button", name="Try again")
    expect(again).to_be_visible()
    with page.expect_event("requestfailed"):
        again.press("Enter")  # too early
    page.unroute("**/*.json")
    after(explorer, lambda: again.press("Enter"))
    expect(explorer.locator(".tc-summary")).to_contain_text("11")
    expect(status).to_be_empty()
    expect(layer).to_be_focused()


@pytest.mark.parametrize("remedy", ["the button", "none"])
def test_scrolling_on_with_no_connection_shows_no_broken_picture(visit, remedy):
    page = visit("notebooks/03_multi_head.html", PHONE)
    page.wait_for_load_state("networkidle")
    if remedy == "none":  # the browser says when the connection is back
        page.context.set_offline(True)
    else:
        page.route("**/*", lambda route: route.abort())
    explorer = page.locator(".explorer")
    explorer.scroll_into_view_if_needed()
    expect(explorer.get_by_role("alert")).to_contain_text("could not be loaded")
    expect(explorer).to_contain_text(explorer.locator("img").get_attribute("alt"))
    expect(explorer.locator("img")).to_be_hidden()
    chart = page.locator("img.stored").last
    chart.evaluate("(image) => image.closest('.cell').scrollIntoView()")
    expect(chart).to_be_hidden()

    if remedy == "none":
        page.context.set_offline(False)
    else:
        page.unroute("**/*")
        explorer.get_by_role("button", name="Try again").press("Enter")
        expect(field(explorer, "text")).to_be_focused()
    expect(live(explorer).locator("img")).to_be_hidden()
    expect(chart).to_be_visible()
    expect(page.locator(".failure")).to_have_count(0)
