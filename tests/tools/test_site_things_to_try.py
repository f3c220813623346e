"""A reader of the site is asked only what its explorers can do."""

import json
import re
from pathlib import Path

import pytest

from course_utils.language import ENGLISH, languages
from course_utils.setup.editions import contents_in
from course_utils.syllabus import lesson_numbered, lessons
from tools.language import in_language
from tools.paths import NOTEBOOKS
from tools.site.addresses import address_of
from tools.site.recording.plans import plans_of
from tools.site.serving import SITE
from tools.site.things_to_try import (
    lines_of,
    numbered_lines,
    prose_before,
    with_notebook_tasks_marked,
)

MARKED = re.compile(r'<span class="notebook-only"><small>.*?</small> (.*)</span>')
each_lesson = pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.number)
each_language = pytest.mark.parametrize("language", languages())
# The site has these once the reader asks for a text of their own.
WITH_OWN_TEXT = {"03-explorer": {"your own sentence"}, "14-explorer": {"Draw a token", "토큰 뽑기"}}


def marked_cells(lesson, language):
    cells = json.loads(contents_in(language, NOTEBOOKS, Path(lesson.notebook)))["cells"]
    with in_language(language):
        return with_notebook_tasks_marked(cells, lesson.number)


def marked_texts(number, language):
    cells = marked_cells(lesson_numbered(number), language)
    return [text for cell in cells for text in MARKED.findall("".join(cell["source"]))]


def test_a_thing_to_try_is_marked_with_its_answer():
    task, answer = marked_texts("09", "en")
    assert task.startswith("Replace **Text A** with `나는") and task.endswith("for text A?")
    assert answer.startswith("The English model needs 17 pieces.")


def test_a_last_sentence_can_be_marked_alone():
    assert marked_texts("13", "en") == [
        "Then try your own *prompt*, the text that the model continues."
    ]
    [korean] = marked_texts("13", "ko")
    assert "프롬프트" in korean and "GPT-2" not in korean


@each_lesson
def test_every_language_has_as_many_marks(lesson):
    assert len({len(marked_texts(lesson.number, language)) for language in languages()}) == 1


def what_the_site_lacks(task, recording, is_english):
    """The controls, values, texts and downloads that a thing to try names, and the site lacks."""
    offered = {
        control["label"]: {choice["label"] for choice in control["choices"]}
        for control in recording["controls"]
    }
    lacks = set(re.findall(r"\*\*(.+?)\*\*", task)) & set(recording["missing"])
    if not is_english:  # a translation has the numbers and the code of the English
        return lacks
    for label, words in re.findall(r"\*\*([^*]+)\*\*((?:[^*.?]|\.\d)*)", task):
        numbers = re.findall(r"\b(?:to|at|from) (-?\d+(?:[.,]\d+)*)", words.replace("−", "-"))
        if label in offered:
            values = {re.split("[ :]", each.replace(",", ""))[0] for each in offered[label]}
            lacks |= {f"{label} {each}" for each in numbers if each.replace(",", "") not in values}
    texts = re.findall(r"`(.+?)`", task) + re.findall(r'\b(?:to|send|then) "(.+?)"', task)
    options = [button["options"] for button in recording["buttons"]]
    lacks |= set(texts).difference(*offered.values(), *options)
    return lacks | set(
        re.findall(r"download of|multilingual|your own (?!merges)\S+\w|of your own", task)
    )


def test_what_the_site_lacks_is_found():
    recording = {
        "controls": [{"label": "Step", "choices": [{"label": "1"}, {"label": "2.5"}]}],
        "buttons": [],
        "missing": ["Model"],
    }
    task = "Drag **Step** from 1 to 2.5, and then to 3. Type `hi`. Change **Model**."
    assert what_the_site_lacks(task, recording, True) == {"Step 3", "hi", "Model"}


@pytest.mark.site
@each_lesson
@each_language
def test_the_things_to_try_name_nothing_that_the_site_lacks(lesson, language):
    """If one does, record it, or put its number in the plan's `notebook_only`."""
    cells = marked_cells(lesson, language)
    for plan in plans_of(lesson):
        index = SITE / "recordings" / plan.name / language / "index.json"
        recording = json.loads(index.read_bytes())
        lines = lines_of(
            cells[prose_before(cells, [cell["id"] for cell in cells].index(plan.cell))]
        )
        tasks = numbered_lines(lines)
        for line in [tasks[number] for number in tasks if number > 0] or tasks.values():
            lacks = what_the_site_lacks(MARKED.sub("", lines[line]), recording, language == ENGLISH)
            assert lacks <= WITH_OWN_TEXT.get(plan.name, set()), lines[line]

    page = (SITE / address_of(f"notebooks/{lesson.notebook}", language)).read_text("utf-8")
    assert page.count('class="notebook-only"') == len(marked_texts(lesson.number, language))
