"""The review of BERT: its tests find the fault, also after training."""

import torch

from course_utils.lessons.ch12r.exercises import my_encoder_fault
from course_utils.solutions.challenge_masking import mask_words
from tests.other_answers import OTHER_ANSWERS
from tools.site.recording.chapter import code_cells, run


def test_the_probes_find_the_fault():
    cells, review = code_cells("12r"), {}
    for cell_id in ("imports", "two-models", "symptoms"):
        run(cells[cell_id], review)
    for probe in (my_encoder_fault, OTHER_ANSWERS["my_encoder_fault"]):
        assert probe(review["healthy"].encode, review["words"]) == "healthy"
        assert probe(review["broken"].encode, review["words"]) == "causal"

    logits = review["broken"](review["sentences"])
    assert torch.allclose(logits, logits[0], atol=1e-4)


def test_the_solution_takes_a_row_that_starts_inside_a_word():
    ids = torch.tensor([[1, 1, 0, 1]])
    _, labels = mask_words(ids, ["play", "##ing", "[MASK]"], rate=1.0)
    assert torch.equal(labels, ids)
