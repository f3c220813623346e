"""The review of chat models: its symptoms single out the fault, and its challenge names faults."""

import pytest

from course_utils.checker.sources import final_version
from course_utils.lessons.ch20r.exercises import FAULTS, Model, my_llama_diagnosis
from course_utils.projects import check_part
from tests.learner_folders import write
from tools.site.recording.chapter import code_cells, run

NAME = "challenge_gpt"


def test_the_probes_find_the_fault():
    cells, names = code_cells("20r"), {}
    for cell_id in ("imports", "two-models"):
        run(cells[cell_id], names)
    healthy, broken = names["healthy_llama"], names["broken_llama"]
    assert my_llama_diagnosis(broken, healthy) == "pairs"
    assert my_llama_diagnosis(healthy, healthy) == "healthy"


@pytest.mark.parametrize("fault", FAULTS[1:])
def test_only_wrong_pairs_give_both_lines_and_every_fault_shows_in_the_first_probe(fault):
    def differs(*pieces):
        pieces = [list(piece) for piece in pieces]
        return (Model(fault)(pieces) - Model()(pieces)).abs().amax(dim=-1) > 1e-3

    varied, repeated = differs(b"I go to school"), differs(b"o" * 30)
    assert (varied.any() and not varied[0] and not repeated.any()) == (fault == "pairs")
    assert differs(b"I go", b" to school").any()


KEEPS_ONLY_THE_IDS = """
class Rereading(_GPT):
    def forward(self, ids, cache):
        text = ids if cache is None else torch.cat([cache, ids], dim=1)
        return super().forward(text, None)[0][:, -ids.shape[1] :], text
"""
KEEPS_ITS_OWN_CACHE = """
class Remembering(_GPT):
    def forward(self, ids, cache):
        logits, self.cache = super().forward(ids, cache and self.cache)
        return logits, True
"""


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("self.read_out(x), cache", "self.read_out(x)", "must return two things"),
        ("self.read_out(x), cache", "self.read_out(x).softmax(-1), cache", "probabilities"),
        ("self.read_out(x), cache", "self.read_out(x.detach()), cache", "still cannot repeat"),
        ("self.mlp(x)", "nn.functional.dropout(self.mlp(x))", "two different results"),
        ("self.norm(x)", "self.norm(x - x.mean(dim=0))", "other rows of its batch"),
        ("all_positions <=", "all_positions <", "NaN or infinity"),
        ("~mask", "~mask | mask.tril(-8)", "no effect on token 32"),
        ("positions[:, None]", "positions[:, None] - seen", "true position"),
        ("cache.get(layer)", "cache.get(1)", "its own cache"),
        ("self.mlp(x), kv", "self.mlp(x), kv[:, -x.shape[1] :]", "a third piece is wrong"),
        ("return _GPT(", "return Rereading(", "saves too little work"),
        ("return _GPT(", "return Remembering(", "another text between two pieces"),
        ("weights @ v", "nn.functional.scaled_dot_product_attention(q, k, v, mask)", "library's"),
    ],
)
def test_a_failure_of_the_challenge_names_the_broken_property(old, new, words, tmp_path):
    source = final_version(NAME).replace(old, new) + KEEPS_ONLY_THE_IDS + KEEPS_ITS_OWN_CACHE
    verdict = check_part(NAME, write(tmp_path, **{NAME: source}))
    assert verdict.status == "not yet" and words in verdict.message, verdict
