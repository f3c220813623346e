import math
import sys

import pytest
import torch
from other_answers import OTHER_ANSWERS

from course_utils.exercises import check
from course_utils.exercises.registry import all_exercises

EVERY = pytest.mark.parametrize("name", all_exercises())


@EVERY
def test_each_known_mistake_gets_its_own_hint(name):
    mistakes = all_exercises()[name].mistakes
    assert len(mistakes) >= 2
    for hint, mistake in mistakes.items():
        verdict = check(mistake, name)
        assert not verdict and verdict.message == hint


@EVERY
def test_a_differently_written_right_answer_passes(name):
    assert check(OTHER_ANSWERS[name], name).status == "passed"
    assert check(all_exercises()[name].solution).status == "passed"


@EVERY
@pytest.mark.parametrize(
    "answer",
    [
        lambda *a: 1 / 0,
        lambda *a: sys.exit(),
        lambda: 0,
        lambda *a: "x",
        lambda *a: {},
        lambda *a: a,
    ],
)
def test_nonsense_fails_without_halting(name, answer):
    assert check(answer, name).status == "not yet"


def test_not_attempted():
    def my_dot(a, b):
        raise NotImplementedError

    assert check(my_dot).status == check(lambda a, b: None, "my_dot").status == "not attempted"


def test_an_unknown_mistake_shows_the_smallest_case_as_text():
    verdict = check(lambda a, b: "<b>", "my_dot")
    assert (
        "a = shape (2,): [1. 2.]" in verdict.message and "expected shape (): 11." in verdict.message
    )
    assert "&lt;b&gt;" in verdict._repr_html_()


def test_misuse_of_check_is_explained():
    assert "No exercise has this name" in check(len).message
    assert "function itself" in check(3).message


@pytest.mark.parametrize(
    "name, answer, words",
    [
        ("my_weights", lambda q, k: (q @ k).softmax(-1), "Is a transpose missing"),
        ("my_weights", lambda q, k: (k @ q).softmax(), "which axis"),
        ("my_entropy", lambda w: -w.xlogy(w).sum(-1, True), "should be (), and it is (1,)"),
        ("my_scaled_weights", lambda q, k: torch.sqrt(q.shape[-1]), "plain number"),
        ("my_split_heads", lambda x, h: x.reshape(1, 3, h, 8 / h), "Divide with //"),
        ("my_merge_heads", lambda x: x.transpose(1, 2).view(len(x), -1), "use reshape"),
        ("my_attend", lambda q, k, v, m: (q @ k.mT).masked_fill(~m, 0), "may be None"),
        ("my_feed_forward", lambda x, w, b, u, c: max(0, x @ w + b), "Python's own max"),
        ("my_masked_softmax", lambda s, m: s[m], "shape should be"),
        ("my_embed", lambda i, t, p: t[i] + p, "Two shapes do not fit"),
        ("my_corrupt", lambda i, t, lot, r, m: i[t & lot < 0.8], "in brackets"),
        ("my_mlm_loss", torch.nn.functional.cross_entropy, "classes on axis 1"),
        ("my_banned", lambda ids, n: [6], "a single set, not a list"),
        ("my_advance", lambda s, c, a: math.sqrt(-1), "math.sqrt(-1)"),
    ],
)
def test_a_slip_that_is_not_a_known_mistake_is_named_by_its_symptom(name, answer, words):
    verdict = check(answer, name)
    assert verdict.status == "not yet" and words in verdict.message.split("\n\n")[0]


def test_an_endless_loop_is_stopped_even_if_it_catches_errors():
    def my_wordpiece(word, vocab):
        while word not in vocab:
            try:
                word = word[:4] + "?"
            except Exception:
                continue
        return [word]

    tracer = sys.gettrace()
    message = check(my_wordpiece).message
    assert "A loop never ends" in message and "word = 'plays'" in message
    assert sys.gettrace() is tracer


def test_the_largest_case_can_be_done_in_plain_loops():
    def my_attend(q, k, v, mask):
        if q.ndim > 2:
            return torch.stack([my_attend(*parts, mask) for parts in zip(q, k, v)])
        scores = torch.zeros(len(q), len(k))
        for i in range(len(q)):
            for j in range(len(k)):
                for d in range(q.shape[1]):
                    scores[i, j] += q[i, d] * k[j, d] / math.sqrt(q.shape[1])
                if mask is not None and not mask[i, j]:
                    scores[i, j] = -math.inf
        return scores.softmax(-1) @ v

    assert check(my_attend)
