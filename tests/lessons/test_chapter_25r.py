"""The review of the electives: what its diagnosis and its challenge say is true."""

import pytest

from course_utils.data.handbook import HANDBOOK
from course_utils.lessons.ch25r.exercises import Loss, my_loss_fault
from course_utils.projects import check_part
from course_utils.solutions.challenge_search import search
from tests.learner_folders import write
from tools.site.recording.chapter import code_cells, run

BM25 = r"""
import math, re

def terms(text):
    words = re.findall(r"[가-힣]+|[^\W가-힣]+", text.lower())
    korean = [word for word in words if re.match("[가-힣]", word)]
    pieces = [word[i : i + n] for word in korean for n in (1, 2) for i in range(len(word) - n + 1)]
    return [word for word in words if word not in korean] + pieces

def search(passages, question, k):
    if k < 0:
        raise ValueError(k)
    rows = [terms(passage) for passage in passages]
    scores = [0.0] * len(rows)
    for term in terms(question):
        holding = [i for i, row in enumerate(rows) if term in row]
        idf = math.log(1 + (len(rows) - len(holding) + 0.5) / (len(holding) + 0.5))
        for i in holding:
            stretch = 0.25 + 0.75 * len(rows[i]) * len(rows) / sum(map(len, rows))
            scores[i] += idf * rows[i].count(term) / (rows[i].count(term) + 1.5 * stretch)
    return sorted((i for i in range(len(rows)) if scores[i]), key=lambda i: -scores[i])[:k]
"""


@pytest.fixture(scope="module")
def review():
    cells, names = code_cells("25r"), {}
    for cell_id in ("imports", "two-models", "symptoms"):
        run(cells[cell_id], names)
    return names


def test_the_probes_find_the_fault(review):
    assert my_loss_fault(review["healthy_loss"]) == "healthy"
    assert my_loss_fault(review["broken_loss"]) == "first"


@pytest.mark.parametrize(
    "fault, low, high",
    [("sign", 0, 0.25), ("baseline", 0.9, 1), ("first", 0.39, 0.48), ("last", 0.45, 0.55)],
)
def test_where_each_suspects_reward_ends(review, fault, low, high):
    assert low <= review["reinforce"](Loss(fault))[-5:].mean() <= high


def test_bm25_passes_the_challenge(tmp_path):
    verdict = check_part("challenge_search", write(tmp_path, challenge_search=BM25))
    assert verdict, verdict


@pytest.mark.parametrize(
    "question, is_found",
    [("What does a meal cost?", True), ("How much must I pay for food?", False)],
)
def test_the_canteen_is_found_only_by_its_own_words(question, is_found):
    ranking = search(list(HANDBOOK.values()), question, 2)
    assert (list(HANDBOOK).index("canteen.txt") in ranking) == is_found
