"""The review of generation: every suspect gives the symptom, and its tests find the true one."""

import pytest

from course_utils.decoding import repetition
from course_utils.lessons.ch14r.exercises import Sampler, my_sampler_fault
from tests.other_answers import OTHER_ANSWERS
from tools.site.recording.chapter import code_cells, run


@pytest.fixture(scope="module")
def review():
    cells, names = code_cells("14r"), {}
    for cell_id in ("imports", "two-models", "symptoms"):
        run(cells[cell_id], names)
    return names


@pytest.mark.parametrize("probe", [my_sampler_fault, OTHER_ANSWERS["my_sampler_fault"]])
def test_the_probes_find_the_fault(review, probe):
    assert probe(review["healthy_write"]) == "healthy"
    assert probe(review["broken_write"]) == "seed"


@pytest.mark.parametrize("fault", ["greedy", "temperature", "top-k", "seed"])
def test_every_suspect_repeats_itself_more(review, fault):
    def repeated(write):
        return sum(repetition(write(review["bigram_logits"], 40, seed)) for seed in range(50))

    assert repeated(Sampler(fault)) > 1.3 * repeated(Sampler("healthy"))
