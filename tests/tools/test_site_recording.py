"""Recording an explorer, and turning chapters into HTML. None of this needs the built site."""

import base64
import json
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from course_utils import syllabus
from course_utils.syllabus import lessons
from tools.site.addresses import link_on_the_site
from tools.site.formulas import as_mathml
from tools.site.markup import Markup
from tools.site.recording import files
from tools.site.recording.chapter import code_cells
from tools.site.recording.grid import EVERY, Plan, key_of
from tools.site.recording.plans import plans_of
from tools.site.recording.recorder import record
from widgets import Explorer, View
from widgets.charts import Bars
from widgets.explorers.own_parts import whose_part
from widgets.framework.controls import Button, Remembered, Slider, TextBox, TickBox


class Letters(Explorer):
    def __init__(self):
        super().__init__(
            text=TextBox("Text", "abc"),
            place=Slider("Place", 1, 0),
            scale=Slider("Scale", 1.0, 0.5, 1.5, 0.5),
            loud=TickBox("Loud"),
            count=Button("Count"),
            presses=Remembered(0),
        )

    def after_change(self, name):
        if name == "text":
            return {"place": 0, "loud": False}
        return {"presses": self["presses"] + 1} if name == "count" else {}

    def after_click(self, chart, row, column):
        return {"place": row}

    def view(self):
        text = self["text"]
        values = [self["scale"] * ord(letter) for letter in text]
        bars = Bars(list(text), values, title="Codes", pick="letter")
        return View(text[self["place"] % len(text)], [bars], ranges={"place": (0, len(text) - 1)})


def recorded(folder, buttons=(), **grid):
    record(Letters(), Plan("00", "letters", grid, buttons=buttons), folder)
    return json.loads((folder / "en" / "index.json").read_bytes())


def paths(index, node=None, level=0):
    branches = index["nodes"][index["root"] if node is None else node]
    if not branches:
        yield []
    for choice, below in branches:
        label = index["controls"][level]["choices"][choice]["label"]
        yield from ([label, *rest] for rest in paths(index, below, level + 1))


def views(folder, index):
    for number in range(len(index["sizes"])):
        file = json.loads((folder / "en" / f"{number}.json").read_bytes())
        for view in file["views"]:
            yield view, file["pieces"]


@pytest.mark.parametrize("large_bytes", [0, files.LARGE_BYTES])
def test_each_path_leads_to_the_view_that_the_notebook_shows(tmp_path, monkeypatch, large_bytes):
    monkeypatch.setattr(files, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(files, "LARGE_BYTES", large_bytes)
    index = recorded(tmp_path, text=["abc", "<b>나"], place=EVERY, scale=EVERY)
    assert sum(index["sizes"]) == (3 + 4) * 3 and len(index["sizes"]) > 1

    explorer = Letters()
    for path, (view, pieces) in zip(paths(index), views(tmp_path, index), strict=True):
        explorer.set(text=path[0], place=int(path[1]), scale=float(path[2]))
        expected = json.loads(json.dumps(explorer.current.record()))
        assert pieces[view["messages"]] == expected["messages"]
        assert [pieces[place] for place in view["specs"]] == expected["specs"]
        [numbers] = [pieces[place] for place in view["numbers"]]
        if large_bytes == 0:
            buffer = (tmp_path / "numbers" / numbers["file"]).read_bytes()
            numbers = {"base64": base64.b64encode(buffer).decode()}
        assert [numbers["base64"]] == expected["numbers"]


def test_an_action_that_leaves_the_grid_is_marked_and_what_is_left_out_is_listed(tmp_path):
    index = recorded(tmp_path, buttons=["count"], place=EVERY)
    view, pieces = next(views(tmp_path, index))
    actions = pieces[view["actions"]]
    assert actions["clicks"] == {"letter": [[[[0, key_of(row)]]] for row in range(3)]}
    assert actions["buttons"] == [[None]]
    assert index["fixed_texts"] == [["Text", "abc"]]
    assert index["missing"] == ["Scale", "Loud"]
    assert index["fixed"] == {"scale": "1.0", "loud": "False"}
    assert index["kind"] == "Letters"


def test_a_choice_that_moves_other_controls_is_recorded_with_those_moves(tmp_path):
    index = recorded(tmp_path, text=["abc", "xy"], place=EVERY)
    to_xy, to_abc = [[0, 1, [[1, key_of(0)]]]], [[0, 0, [[1, key_of(0)]]]]
    assert index["effects"] == {"1": to_xy, "2": to_xy, "4": to_abc}


def test_a_note_on_whose_code_runs_is_left_out(tmp_path):
    class WithNotes(Letters):
        def view(self):
            part = SimpleNamespace(whose_code="The solution stands in.")
            return replace(super().view(), notes=["The text was cut.", whose_part(part)])

    explorer = WithNotes()
    assert explorer.notes == ["The text was cut.", "The solution stands in."]
    record(explorer, Plan("00", "letters", {"place": EVERY}), tmp_path)
    for name in ["index.json", "0.json"]:
        text = (tmp_path / "en" / name).read_text("utf-8")
        assert "The text was cut." in text and "stands in" not in text


@pytest.mark.parametrize(
    "scales, cause", [([0.5, 1.5], "not in its grid"), ([1.0, 2.0], "does not reach 2.0")]
)
def test_a_grid_that_the_notebook_could_not_show_is_refused(tmp_path, scales, cause):
    with pytest.raises(ValueError, match=cause):
        recorded(tmp_path, scale=scales)


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.number)
def test_every_explorer_of_a_chapter_has_a_plan(lesson):
    """But for `ModelExplorer`, which the site runs, and does not replay."""
    cells = code_cells(lesson.number)
    makes_one = re.compile(r"\b(?!ModelExplorer)\w+Explorer\(")
    explorers = {name for name, cell in cells.items() if makes_one.search("".join(cell["source"]))}
    plans = plans_of(lesson)
    assert explorers or lesson.is_review
    assert explorers == {plan.cell for plan in plans}
    assert {name for plan in plans for name in plan.needs} <= cells.keys()


@pytest.fixture
def plan_from(tmp_path, monkeypatch):
    lesson = lessons()[0]
    monkeypatch.setattr(syllabus, "LESSONS", tmp_path)
    lesson.folder.mkdir()

    def read(*lines):
        text = "\n".join(["[[explorers]]", 'cell = "letters"', *lines])
        (lesson.folder / "site.toml").write_text(text, "utf-8")
        [plan] = plans_of(lesson)
        return plan

    return read


def test_a_plan_keeps_its_branches_to_the_settings_that_it_names(plan_from, tmp_path):
    plan = plan_from(
        'grid.text.also = ["xy"]',
        'grid.loud = { values = "every", if_unchanged = ["text"] }',
        "grid.scale = { values = [0.5], if_set = { loud = true }, otherwise = [1.0, 1.5] }",
    )
    index = recorded(tmp_path, **plan.grid)
    assert [" ".join(path) for path in paths(index)] == [
        "abc False 1",
        "abc False 1.5",
        "abc True 0.5",
        "xy False 1",
        "xy False 1.5",
    ]


@pytest.mark.parametrize(
    "line, cause",
    [
        ("", "`explorers.grid` is missing"),
        ("button = []", "`explorers.button` is no key"),
        (
            'grid.a = "every"\nactions_depend_on = "a"',
            "`explorers.actions_depend_on` must be a list",
        ),
        ('grid.a = "all"', '`explorers.grid.a` must be "every"'),
        ('grid.a = { values = "all" }', "`explorers.grid.a` needs either"),
        ("grid.a = { also = [1], if_set = { b = 1 } }", "`explorers.grid.a.if_set` names 'b'"),
        ('grid.a.function = "draws"', "`explorers.grid.a.function` names 'draws'"),
        ('grid.a.function = "random_draws"', "`explorers.grid.a.arguments` do not fit.*seeds"),
    ],
)
def test_a_fault_in_a_plan_names_the_file_and_the_key(plan_from, line, cause):
    with pytest.raises(ValueError, match=f"site.toml: .*{cause}"):
        plan_from(line)


@pytest.mark.parametrize(
    "link, source, language, expected",
    [
        ("02_scaling.ipynb#top", "notebooks/01_a.ipynb", "ko", "02_scaling.html#top"),
        ("../docs/data.md", "notebooks/01_a.ipynb", "ko", "../../docs/data.html"),
        ("my_transformer/bpe.py", "notebooks/15_b.ipynb", "en", "my_transformer/bpe.html"),
        ("README.ko.md", "README.md", "en", "ko/overview.html"),
        ("README.md", "README.ko.md", "ko", "../overview.html"),
        ("https://arxiv.org/a.md", "README.md", "en", "https://arxiv.org/a.md"),
    ],
)
def test_links(link, source, language, expected):
    assert link_on_the_site(link, source, language) == expected


def test_text_stays_text_and_a_picture_needs_alt_text():
    markup, link = Markup("notebooks/01_a.ipynb", "en"), "figures/attention-shapes.svg"
    page = markup.render(f'# A `<b>`\n\n$a < b$ !["x" <y]({link})\n\n```\n<script>\n```')
    assert "<b>" not in page and "<script>" not in page and "&lt;</mo>" in page
    assert 'alt="&quot;x&quot; &lt;y"' in page
    with pytest.raises(ValueError, match="no alt text"):
        markup.render(f"![]({link})")


def test_formulas():
    assert "𝟏" in as_mathml(r"\mathbf{1}", False)
    assert ">50,257<" in as_mathml("50{,}257", False)
    assert '<mo lspace="0" rspace="0.17em">ln</mo>' in as_mathml(r"\ln p", False)
    assert as_mathml("a = b", False).count("<math") == 2 and "<wbr>" not in as_mathml("a = b", True)
    with pytest.raises(ValueError, match="cannot draw"):
        as_mathml(r"\nosuchcommand", False)
