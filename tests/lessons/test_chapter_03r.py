"""The review of attention: its symptoms single out the fault, as its diagnosis says."""

import pytest

from course_utils.lessons.ch03r import exercises
from tools.site.recording.chapter import code_cells, run


@pytest.fixture(scope="module")
def review():
    cells, names = code_cells("03r"), {}
    for cell_id in ("imports", "two-models", "symptoms"):
        run(cells[cell_id], names)
    return names


def test_the_probes_find_the_fault(review):
    assert exercises.my_diagnosis(review["healthy_attention"]) == "healthy"
    assert exercises.my_diagnosis(review["broken_attention"]) == "axis"


@pytest.mark.parametrize(
    "suspect, learns",
    [(exercises.unscaled, True), (exercises.swapped, True), (exercises.mixed_batch, False)],
)
def test_another_suspect_learns_both_tasks_or_neither(review, suspect, learns):
    for sources in ([1, 0, 3, 2, 5, 4], [0] * 6):
        loss = review["learn_to_fetch"](suspect, sources)[-1]
        assert loss < 0.01 if learns else loss > 0.4
