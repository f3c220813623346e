"""The rules that make a deck from a chapter's cells. They need no built site."""

import base64
import io
import json
import re
from functools import cache
from html import unescape
from pathlib import Path

import pytest
from PIL import Image

from course_utils.language import languages, say
from course_utils.setup.editions import contents_in
from course_utils.syllabus import lesson_numbered, lessons
from tools.language import in_language
from tools.paths import NOTEBOOKS
from tools.site.cells import cut_at_callouts
from tools.site.markup import Markup
from tools.site.recording.plans import SlideChoices, plans_of
from tools.site.slides import deck
from tools.site.slides.blocks import blocks_of, sentences
from tools.site.slides.ideas import ideas_of

each_lesson = pytest.mark.parametrize("number", [lesson.number for lesson in lessons()])
each_language = pytest.mark.parametrize("language", languages())


@pytest.fixture(scope="module")
def slides_of(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")

    @cache
    def made(number, language):
        with in_language(language):
            return deck.slides_of(lesson_numbered(number), language, site)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tools.site.pictures.on_dark_paper", bytes)  # it takes most of the time
        yield made


def cells_of(number, language):
    notebook = Path(lesson_numbered(number).notebook)
    cells = json.loads(contents_in(language, NOTEBOOKS, notebook))["cells"]
    return [cell | {"source": "".join(cell["source"])} for cell in cells]


def text_of(html):
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def cell_of(slide):
    return slide.id.rpartition("-")[0]


def made_from(*sources, terms=(), added=()):
    """A source that starts with >>> stands for a cell of code that printed the rest."""
    cells = [
        {
            "id": f"cell{number}",
            "cell_type": "code" if source.startswith(">>>") else "markdown",
            "metadata": {},
            "source": source,
        }
        for number, source in enumerate(sources)
    ]
    blocks = blocks_of(cells, lambda cell: [f'<pre class="output">{cell["source"][3:]}</pre>'])
    return deck.as_slides(ideas_of(blocks, terms, added), Markup("notebooks/x.ipynb", "en"))


@each_language
@each_lesson
def test_each_prediction_has_one_slide_and_the_next_one_answers_it(slides_of, number, language):
    with in_language(language):
        mark = f"(?m)^{re.escape('**' + say('Predict.'))}"
    cells, slides = cells_of(number, language), slides_of(number, language)
    asking = [cell["id"] for cell in cells for _ in re.findall(mark, cell["source"])]
    places = [place for place, slide in enumerate(slides) if slide.kind == "predict"]
    assert [cell_of(slides[place]) for place in places] == asking
    ids = [cell["id"] for cell in cells]
    for place in places:
        answer = slides[place + 1]
        assert answer.kind in ("answer", "case") and answer.body
        assert ids.index(cell_of(answer)) > ids.index(cell_of(slides[place]))


@each_language
@each_lesson
def test_each_folded_question_is_asked_and_then_answered(slides_of, number, language):
    with in_language(language):  # a question inside a step stays with that step, off the slides
        parts = [cut_at_callouts(cell["source"]) for cell in cells_of(number, language)]
    prose = "\n".join(text for each in parts for kind, text in each if kind != "task")
    questions = [text_of(each) for each in re.findall("<summary>(.*[?.])</summary>", prose)]
    slides = slides_of(number, language)
    places = [place for place, slide in enumerate(slides) if slide.kind == "ask"]
    assert [text_of(slides[place].body) for place in places] == questions
    assert len(questions) >= (7 if lesson_numbered(number).is_review else 0)
    for place, question in zip(places, questions):
        assert slides[place + 1].kind == "answer"
        assert text_of(slides[place + 1].body).removeprefix(question)


@each_language
@each_lesson
def test_every_diagram_explorer_and_displayed_formula_is_there(slides_of, number, language):
    cells, slides = cells_of(number, language), slides_of(number, language)
    prose = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "markdown")
    shown = "".join(slide.body for slide in slides)
    assert re.findall(r"figures/[\w-]+\.svg", shown) == re.findall(r"figures/[\w-]+\.svg", prose)

    explorers = {plan.cell for plan in plans_of(lesson_numbered(number))}
    for cell in cells:
        if cell["cell_type"] == "code" and "ModelExplorer(" in cell["source"]:
            explorers.add(cell["id"])
    assert {cell_of(slide) for slide in slides if slide.kind == "explorer"} == explorers

    with in_language(language):
        blocks = blocks_of(cells, lambda cell: [""])
    n_formulas = sum(block.kind == "formula" for block in blocks)
    assert shown.count('display="block"') >= n_formulas


@each_language
@each_lesson
def test_a_deck_has_its_question_and_no_hint_solution_or_empty_slide(slides_of, number, language):
    slides = slides_of(number, language)
    kept_off = {
        cell["id"]
        for cell in cells_of(number, language)
        if cell["metadata"].get("course", {}).keys() & {"hints", "solution", "part_solution"}
    }
    assert kept_off and not kept_off & set(map(cell_of, slides))
    assert all(text_of(slide.body) or "<img" in slide.body for slide in slides)
    assert len({slide.id for slide in slides}) == len(slides)
    assert number == "00" or "question" in [slide.kind for slide in slides[:3]]
    assert not [slide.id for slide in slides if "arxiv.org" in slide.body]  # the sources


def test_a_hand_calculation_is_whole_and_other_prose_is_for_the_speaker():
    first, by_hand = made_from(
        "## Sums\n\nThis section adds.\n\nA remark in passing.",
        "We start with two. Then $2 + 3 = 5$. That is the total.",
    )
    assert text_of(first.body) == "This section adds."
    assert text_of(first.notes) == "A remark in passing."
    assert by_hand.heading == "By hand" and by_hand.body.count('class="point"') == 3


def test_a_remark_to_the_reader_does_not_take_the_place_of_the_opening():
    [slide] = made_from("## Sums\n\n*Take a break here.*\n\nThis section *adds*.")
    assert text_of(slide.body) == "This section adds."


@each_language
def test_a_review_shows_what_its_probe_printed_and_nothing_of_the_learners(slides_of, language):
    texts = [text_of(slide.body) for slide in slides_of("03r", language)]
    [probe] = [text for text in texts if "tensor([6., 6., 6.])" in text]
    assert "[3.0], [6.0], [9.0]" in probe
    assert "my_diagnosis" not in "".join(texts)


@pytest.mark.parametrize(
    "number, words, shown",
    [
        ("00", "The module below", "self.offset ="),
        ("01", "the first row of", "w_q = torch.tensor("),
        ("02", "Here are three small scores", "[1.0, 0.0, 2.0]"),
        ("02", "Here are three small scores", "0.67"),
        ("03", "We return to that", "half of all the weight goes to [SEP]"),
        ("07b", "exactly one of these five faults", "The answers are not shifted"),
        ("19", "SmolLM2's gives:", "<|im_start|>"),
    ],
)
def test_a_slide_shows_what_its_words_point_at(slides_of, number, words, shown):
    texts = [text_of(slide.body) for slide in slides_of(number, "en")]
    [text] = [text for text in texts if words in text]
    assert shown in text and "assert" not in text


@each_language
def test_each_broken_run_is_shown_with_the_faults_before_its_diagnosis(slides_of, language):
    slides = slides_of("07b", language)
    places = [place for place, slide in enumerate(slides) if slide.kind == "case"]
    for place, row in zip(places, ["0%", "50%", "100%"], strict=True):
        case, answer = slides[place : place + 2]
        assert case.body.count("<li>") == 5 and answer.kind == "answer"
        assert all(f"object-position: 0 {row}" in slide.body for slide in (case, answer))
        assert int(re.findall(r'height="(\d+)"', case.body)[0]) > 200  # each run has a whole row


@each_language
@each_lesson
def test_each_explorer_has_things_to_try_or_a_task(slides_of, number, language):
    explorers = [slide for slide in slides_of(number, language) if slide.kind == "explorer"]
    assert all(slide.things_to_try or slide.task for slide in explorers)


def test_a_still_explorer_loses_the_line_that_says_to_run_cells(slides_of):
    [cell] = [cell for cell in cells_of("02", "en") if cell["id"] == "explorer"]
    png = base64.b64decode("".join(cell["outputs"][-1]["data"]["image/png"]))
    stored = Image.open(io.BytesIO(png))
    [slide] = [slide for slide in slides_of("02", "en") if slide.kind == "explorer"]
    [(width, height)] = re.findall(r'width="(\d+)" height="(\d+)"', slide.body)
    assert stored.height * int(width) / stored.width - int(height) == pytest.approx(17, abs=1)


def test_a_printed_table_is_cut_between_its_rows_and_keeps_its_footnote(slides_of):
    bodies = [slide.body for slide in slides_of("12", "en")]
    assert sum("Published †" in body for body in bodies) > 1
    assert any("Not directly comparable" in body for body in bodies)


def test_printed_text_takes_no_sentence_from_a_hand_calculation_after_it():
    _, by_hand = made_from(">>>42", "We take two. We add three. So $2 + 3 = 5$.", added=["cell0"])
    assert by_hand.body.count('class="point"') == 3


def test_a_table_takes_the_sentence_before_it_to_the_next_slide():
    paragraph = " ".join(f"Sentence {n} is a long one." for n in range(5))
    _, second = made_from(f"{paragraph}\n\n| Head |\n|---|\n" + "| 1 |\n" * 6)
    assert text_of(second.body).startswith("Sentence") and "<table" in second.body


def test_an_answer_starts_with_its_verdict_and_then_shows_the_output():
    _, answer = made_from("**Predict.** Is it odd?", ">>>42", "No, it is even. Halve it to see.")
    assert text_of(answer.body) == "No, it is even. 42Halve it to see."


def test_a_prediction_with_nothing_to_answer_it_stops_the_build():
    with pytest.raises(ValueError, match="cell0 has no output"):
        made_from("**Predict.** Is it odd?", "## Another section")


def test_printed_text_that_answers_nothing_is_shown_only_if_its_cell_is_added():
    assert made_from(">>>42") == []
    assert [text_of(slide.body) for slide in made_from(">>>42", added=["cell0"])] == ["42"]


def test_a_long_paragraph_is_split_evenly_and_loses_no_sentence():
    written = [f"Sentence {n} is about a **token**." for n in range(14)]
    slides = made_from(" ".join(written), terms=["token"])
    assert [slide.body.count('class="point"') for slide in slides] == [5, 5, 4]
    assert " ".join(text_of(slide.body) for slide in slides) == " ".join(written).replace("*", "")


def test_a_long_table_is_cut_between_its_rows_and_each_part_has_the_head():
    slides = made_from("| Head |\n|---|\n" + "".join(f"| {n} |\n" for n in range(20)))
    assert len(slides) > 1 and all("<th>Head</th>" in slide.body for slide in slides)
    rows = [row for slide in slides for row in re.findall(r"<td>(\d+)", slide.body)]
    assert rows == [str(n) for n in range(20)]


def test_no_sentence_ends_inside_code_a_quotation_or_a_name():
    written = ['Type `A dull. Film` or "It is. Good" here.', "Vaswani et al. Showed it."]
    assert sentences(" ".join(written)) == written


def test_a_choice_that_names_no_cell_stops_the_build(monkeypatch, tmp_path):
    monkeypatch.setattr(deck, "slide_choices_of", lambda _: SlideChoices(drop=["no-such-cell"]))
    with pytest.raises(ValueError, match="no-such-cell"):
        deck.slides_of(lesson_numbered("01"), "en", tmp_path)
