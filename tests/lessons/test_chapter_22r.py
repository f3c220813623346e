"""The review of your own models: its symptoms single out the fault, and its hints name faults."""

import pytest

from course_utils.checker.sources import final_version
from course_utils.lessons.ch22r.exercises import ExampleMaker, my_chat_diagnosis
from course_utils.projects import check_part
from tests.learner_folders import write
from tools.site.recording.chapter import code_cells, run

NAME = "challenge_run"


@pytest.fixture(scope="module")
def review():
    cells, names = code_cells("22r"), {}
    for cell_id in ("imports", "two-models", "training"):
        run(cells[cell_id], names)
    return names


def replies_and_loss(review, fault):
    model, losses = review["trained_with"](ExampleMaker(fault))
    return [review["reply"](model, review["chats"][0][:turn]) for turn in (1, 3)], losses[-1]


def test_the_probes_find_the_fault(review):
    assert my_chat_diagnosis(review["healthy_example"]) == "healthy"
    assert my_chat_diagnosis(review["broken_example"]) == "last"


def test_the_folded_cell_makes_the_examples_of_the_exercise(review):
    for name, fault in (("healthy_example", None), ("broken_example", "last")):
        for limit in (8, 32):
            chat = review["chats"][0]
            assert review[name](chat, limit) == ExampleMaker(fault)(chat, limit)


def test_the_other_suspects_do_what_the_diagnosis_says(review):
    replies, loss = replies_and_loss(review, "questions")
    assert replies == ["in room 32 END", "at 7 END"] and loss > 0.07

    replies, loss = replies_and_loss(review, "shift")
    assert replies == ["END", "END"] and loss < 0.05

    (where, when), _ = replies_and_loss(review, "end")
    assert where.startswith("in room 32") and when.startswith("at 7") and "END" not in where + when

    for chat in review["chats"]:
        assert ExampleMaker("cut")(chat, 32) == review["healthy_example"](chat, 32)


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("len(losses) < steps", "len(losses) <= steps", "exactly `steps` times"),
        ("len(batch), micro_batch_size)", "len(batch) - 1, micro_batch_size)", "once each"),
        ("len(row) - row.count(IGNORE)", "len(row)", "every target count equally"),
        ("share.item()", "share", "list of Python floats"),
        ("(model, batch, micro_batch_size)", "(model, batch, batch_size)", "save no memory"),
        (", generator=generator", "", "a generator of its own"),
        ("torch.Generator().manual_seed(seed)", "torch.manual_seed(seed)", "sets torch's seed"),
        ("manual_seed(seed)", "manual_seed(0)", "different seeds"),
        (".manual_seed(seed)", "; generator.seed()", "same seed read different"),
        ("generator=generator", "generator=generator.manual_seed(seed)", "again and again"),
        ("% 5", "% 6", "more than 5 steps"),
        (" or len(losses) == steps", "", "last step saved"),
        ('saved["losses"]', '[0.0] * len(saved["losses"])', "also of the earlier ones"),
        ("draft.replace(path)", "path.write_bytes(draft.read_bytes())", "could lose the run"),
        ("draft.replace(path)", "path.unlink(True); draft.rename(path)", "could lose the run"),
    ],
)
def test_a_failure_of_the_challenge_names_the_broken_property(old, new, words, tmp_path):
    verdict = check_part(NAME, write(tmp_path, **{NAME: final_version(NAME).replace(old, new)}))
    assert verdict.status == "not yet" and words in verdict.message, verdict


def test_a_rename_may_be_imported_by_name(tmp_path):
    source = final_version(NAME).replace("draft.replace(path)", "replace(draft, path)")
    source = source.replace("from pathlib", "from os import replace\nfrom pathlib")
    assert check_part(NAME, write(tmp_path, **{NAME: source})).status == "passed"
