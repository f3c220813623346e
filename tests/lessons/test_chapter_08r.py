"""The review of the Transformer: its symptoms single out the fault, and its challenge is fair."""

from functools import partial
from statistics import mean

import pytest
import torch
import torch.nn.functional as F

from course_utils import layers
from course_utils.checker.sources import final_version
from course_utils.lessons.ch08r.exercises import my_decoder_diagnosis
from course_utils.projects import check_part
from tests.learner_folders import write
from tests.other_answers import OTHER_ANSWERS
from tools.site.recording.chapter import code_cells, run


@pytest.fixture(scope="module")
def review():
    cells, names = code_cells("08r"), {}
    for cell_id in ("imports", "two-models", "train-and-measure", "symptoms"):
        run(cells[cell_id], names)
    return names


@pytest.mark.parametrize("diagnose", [my_decoder_diagnosis, OTHER_ANSWERS["my_decoder_diagnosis"]])
def test_the_probes_find_the_fault(review, diagnose):
    assert diagnose(review["healthy_model"]) == "healthy"
    assert diagnose(review["broken_model"]) == "norm"


def forward_with(fault, model, ids):
    batch, seq = ids.shape
    x = model.token(ids)
    if fault == "rows":
        x = x + layers.sinusoidal_positions(batch, 32)[:, None]
    elif fault != "positions":
        x = x + layers.sinusoidal_positions(seq, 32)
    return model.output(model.block(x, mask=None if fault == "mask" else layers.causal_mask(seq)))


@pytest.mark.parametrize("fault", ["mask", "positions", "rows"])
def test_another_suspect_would_show_in_the_learning_curve(review, fault):
    torch.manual_seed(0)
    model = review["HealthyModel"]()
    model.forward = partial(forward_with, fault, model)
    loss = mean(review["learn_digits"](model)[-10:])
    assert loss < 0.6 if fault == "mask" else loss > 1.2


def test_dropout_would_not_depend_on_the_batch_size(review, monkeypatch):
    torch.manual_seed(0)
    model = review["healthy_model"]
    monkeypatch.setattr(model.block.dropout, "forward", partial(F.dropout, p=0.1))
    alone, together = (review["loss_in_batches"](model, review["unseen"], n) for n in (1, 32))
    assert alone != together and abs(alone - together) < 0.05


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("return self.to_logits(x)", "return self.to_logits(x[:, -1])", "of shape (1, 1, 5)"),
        ("self.to_logits(x)", "self.to_logits(x).softmax(dim=-1)", "returns probabilities"),
        ("self.mlp(x)", "nn.functional.dropout(self.mlp(x), 0.1)", "two different outputs"),
        ("everything.tril()", "everything.triu()", "looks ahead"),
        ("scores.masked_fill(~mask, -torch.inf)", "scores * mask", "looks ahead"),
        ("scores.softmax(dim=-1)", "scores.softmax(dim=1)", "looks ahead"),
        ("self.position(places)", "self.position(places.flip(0))", "how many tokens come after"),
        ("self.to_logits(x)", "self.to_logits(x.detach())", "cannot name the previous token"),
        ("weights @ v", "nn.functional.scaled_dot_product_attention(q, k, v, mask)", "library's"),
    ],
)
def test_a_wrong_model_is_told_its_symptom(old, new, words, tmp_path):
    source = final_version("challenge_decoder").replace(old, new)
    verdict = check_part("challenge_decoder", write(tmp_path, challenge_decoder=source))
    assert verdict.status == "not yet" and words in verdict.message, verdict


def test_the_solution_translates_nearly_every_sentence(review):
    for cell_id in ("learn-to-translate", "translations"):
        run(code_cells("08r")[cell_id], review)
    assert review["n_right"] >= 90
