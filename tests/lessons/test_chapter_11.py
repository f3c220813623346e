"""What chapter 11 says that a learner should have seen, on doing what it asks."""

import csv
import shutil

import nbformat
import pytest

from course_utils.data import practice_set
from tools.paths import NOTEBOOKS

CHAPTER = nbformat.read(NOTEBOOKS / "11_transfer_learning.ipynb", 4)
CELLS = {cell.id: cell.source for cell in CHAPTER.cells if cell.cell_type == "code"}


def run(names, *cell_ids):
    for cell_id in cell_ids:
        exec(CELLS[cell_id], names)


def explorer_of(names, cell_id):
    *preparation, last_line = CELLS[cell_id].splitlines()
    exec("\n".join(preparation), names)
    return eval(last_line, names)


@pytest.fixture
def chapter(tmp_path, monkeypatch):
    """The chapter's names in a new working folder, with the parts loaded and nothing trained."""
    shutil.copytree(NOTEBOOKS / "my_transformer", tmp_path / "my_transformer")
    monkeypatch.chdir(tmp_path)
    names = {}
    run(names, "imports", "reviews")
    loading, _ = CELLS["sentiment"].split("torch.manual_seed")
    exec(loading, names)
    return names


@pytest.mark.thorough
def test_the_three_explorers_on_the_chapters_own_models(chapter, real_data):
    for name in ("sst2", "mnli", "stsb"):
        real_data(name)
    run(chapter, "sentiment", "sentiment-score", "for-explorer")
    explorer = explorer_of(chapter, "sentiment-explorer")
    assert "“positive”" in explorer.current.summary
    for text in ("A dull and stupid film.", "not bad at all"):
        explorer.set(text=text)
        assert "“negative”" in explorer.current.summary
    explorer.set(model="checkpoint")
    assert "“positive”" in explorer.current.summary.lower()

    run(chapter, "inference")
    explorer = explorer_of(chapter, "pair-explorer")
    assert "“contradiction”" in explorer.current.summary
    explorer.set(pair="I never skip school.")
    assert "“contradiction”" in explorer.current.summary

    run(chapter, "similarity")
    explorer = explorer_of(chapter, "similarity-explorer")
    [similar] = explorer.current.charts[1].values
    explorer.set(pair="The price of oil fell today.")
    [unrelated] = explorer.current.charts[1].values
    explorer.set(pair="A child is not walking to school.")
    [opposite] = explorer.current.charts[1].values
    assert unrelated < similar - 1.5 and opposite >= similar > 2.5


def test_never_is_a_shortcut_in_mnli(real_data):
    labels = [e.label for e in real_data("mnli").train if "never" in e.pair.split()]
    assert labels.count("contradiction") / len(labels) == pytest.approx(0.8, abs=0.05)


def test_a_file_named_by_a_string_gives_a_model_that_outlives_a_restart(chapter, tmp_path):
    rows = [(e.text, e.label) for e in practice_set("reviews", size=30).train]
    with open("tickets.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    exec(CELLS["own-file"].replace("path = example_file", 'path = "tickets.csv"'), chapter)
    run(chapter, "own-classifier", "save-model")
    assert (tmp_path / "tickets.classifier.safetensors").exists()

    after_restart = {}
    run(after_restart, "load-model")
    texts = [text for text, _ in rows]
    assert after_restart["loaded"].probabilities(texts).equal(chapter["mine"].probabilities(texts))
