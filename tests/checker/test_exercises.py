"""What `check` says to the answers that people write. test_steps.py has the known mistakes."""

import math
import runpy
import sys
from collections.abc import Callable
from pathlib import Path

import nbclient
import nbformat
import pytest
import sklearn.metrics
import torch
import torch.nn.functional as F

from course_utils.checker.catalogue import all_exercises
from course_utils.checker.guard import MAX_PRINTED
from course_utils.exercises import check
from tests.other_answers import OTHER_ANSWERS

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
EVERY = pytest.mark.parametrize("name", all_exercises())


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


def test_every_untouched_stub_gives_its_stored_verdict(tmp_path):
    stored, given = {}, {}
    for path in NOTEBOOKS.glob("*.ipynb"):
        for cell in nbformat.read(path, as_version=4).cells:
            if name := cell.metadata.get("course", {}).get("exercise"):
                file = tmp_path / f"{name}.py"
                file.write_text(cell.source, encoding="utf-8")
                imported = {"check": check, "Tensor": torch.Tensor, "Callable": Callable}
                verdict = check(runpy.run_path(str(file), imported)[name])
                given[name] = {"text/plain": repr(verdict), "text/html": verdict._repr_html_()}
                stored[name] = cell.outputs[-1].data
    assert given.keys() == all_exercises().keys()
    assert given == stored


def test_an_unknown_mistake_shows_the_smallest_case_as_text():
    verdict = check(lambda a, b: 7.0, "my_dot")
    assert "a of shape (2,)" in verdict.message and "a = [-1.56  0.14]" in verdict.message
    assert "expected 0.0644\nbut got  7." in verdict.message
    assert "&lt;b&gt;" in check(lambda messages: "<b>", "my_chat_text")._repr_html_()


def test_misuse_of_check_is_explained():
    assert "No exercise has this name" in check(len).message
    assert "function itself" in check(3).message


@pytest.mark.parametrize(
    "name, answer, words",
    [
        ("my_weights", lambda q, k: (q @ k).softmax(-1), "Is a transpose missing"),
        ("my_weights", lambda q, k: (k @ q).softmax(), "which axis"),
        ("my_entropy", lambda w: -w.xlogy(w).sum(-1, True), "with the shape (1,)"),
        ("my_scaled_weights", lambda q, k: torch.sqrt(q.shape[-1]), "plain number"),
        ("my_split_heads", lambda x, h: x.reshape(1, 3, h, 8 / h), "Divide with //"),
        ("my_merge_heads", lambda x: x.transpose(1, 2).view(len(x), -1), "use reshape"),
        ("my_attend", lambda q, k, v, m: (q @ k.mT).masked_fill(~m, 0), "may be None"),
        ("my_feed_forward", lambda x, w, b, u, c: max(0, x @ w + b), "Python's own max"),
        ("my_masked_softmax", lambda s, m: s[m], "with the shape (1, 3), and"),
        ("my_embed", lambda i, t, p: t[i] + p, "Two shapes do not fit"),
        ("my_corrupt", lambda i, t, draw, r, m: i[t & draw < 0.8], "in brackets"),
        ("my_mlm_loss", F.cross_entropy, "classes on axis 1"),
        ("my_banned", lambda ids, n: [6], "should be a set, and it is a list"),
        ("my_advance", lambda s, c, a: math.sqrt(-1), "math.sqrt(-1)"),
    ],
)
def test_a_slip_that_is_not_a_known_mistake_is_named_by_its_symptom(name, answer, words):
    verdict = check(answer, name)
    assert verdict.status == "not yet" and words in verdict.message, verdict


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
    assert "A loop does not end" in message and "word = 'unss'" in message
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


def softmax_of(scores):
    return scores.exp() / scores.exp().sum(-1, keepdim=True)


def best_end_first(starts, ends):
    end = int(ends.argmax())
    return int(starts[: end + 1].argmax()), end


def always_causal(q, k, v, mask):
    scores = q @ k.mT / math.sqrt(q.shape[-1])
    if mask is not None:
        scores += torch.full(scores.shape[-2:], -math.inf).triu(1)
    return scores.softmax(-1) @ v


def f1_with_half_a_guard(tp, fp, fn, tn):
    precision = tp / (tp + fp) if tp + fp else 0
    recall = tp / (tp + fn) if tp + fn else 0
    if tp + fp == 0 or tp + fn == 0:
        return 0
    return 2 * precision * recall / (precision + recall)


def divides_in_place(logits, temperature):
    logits /= temperature
    return logits.softmax(-1)


def from_the_largest(logits, temperature):
    exponentials = ((logits - logits.max()) / temperature).exp()
    return exponentials / exponentials.sum(-1, keepdim=True)


@pytest.mark.parametrize(
    "name, answer, phrases",
    [
        ("my_temperature", lambda z, t: softmax_of(z / t), ["Subtract each row's maximum"]),
        ("my_temperature", lambda z, t: softmax_of(z.double() / t).float(), ["holds NaN"]),
        ("my_temperature", divides_in_place, ["changes a Tensor that it was given"]),
        ("my_temperature", from_the_largest, ["holds NaN"]),
        ("my_preference_probability", lambda a, b: a.exp() / (a.exp() + b.exp()), ["holds NaN"]),
        ("my_shift", lambda t: (t[:, :-1], t[:, 1:].where(t[:, 1:] > 0, -100)), ["the id 0"]),
        ("my_causal_mask", lambda n: torch.ones(128, 128).tril().bool()[:n, :n], ["= 129"]),
        ("my_best_span", best_end_first, ["The best end"]),
        ("my_attend", always_causal, ["whatever the mask says"]),
        ("my_f1", f1_with_half_a_guard, ["divide by zero"]),
        ("my_entropy", lambda w: -(w * w.log()).sum(-1), ["log2", "Clamp"]),
        ("my_entropy", lambda w: (w * w.log2()).sum(-1), ["minus sign", "Clamp"]),
        ("my_attention", lambda q, k, v: (q @ k.T).softmax(0) @ v, ["wrong axis"]),
        ("my_attention", lambda q, k, v: q.mm(k.t()).softmax(0) @ v, ["wrong axis"]),
        ("my_scaled_weights", lambda q, k: (q @ k.mT).softmax(-2), ["not scaled", "wrong axis"]),
        ("my_feed_forward", lambda x, w, b, u, c: (x @ w + b) @ u, ["no ReLU", "second bias"]),
        ("my_nsp_head", lambda h, p, c: c(p(h.mean(1))), ["tanh", "averaged"]),
        ("my_dot", lambda a, b: (a @ b).bfloat16(), ["too few digits"]),
        ("my_weights", lambda q, k: (k @ q).bfloat16().softmax(-1), ["too few digits"]),
        ("my_dot", lambda a, b: (a @ b) * 1j, ["complex64"]),
    ],
)
def test_wrong_answers_that_people_write_are_refused_with_the_cause(name, answer, phrases):
    verdict = check(answer, name)
    assert verdict.status == "not yet"
    assert [phrase for phrase in phrases if phrase not in verdict.message] == [], verdict


@pytest.mark.parametrize("name", ["my_attention", "my_scaled_weights"])
def test_another_error_on_the_same_case_does_not_get_the_hint_about_axes(name):
    def answer(q, k, v=None):
        scores = torch.mm(q, k.transpose(-2, -1))
        return (scores / q.shape[-1] ** 0.5).softmax(-1) if v is None else scores.softmax(-1) @ v

    message = check(answer, name).message
    assert "torch.mm takes only matrices" in message and "Swap" not in message


@pytest.mark.parametrize("name", ["my_attend", "my_temperature", "my_top_k", "my_top_p"])
@pytest.mark.parametrize(
    "convert, words",
    [
        (torch.Tensor.double, "and it is a tensor of float64"),
        (torch.Tensor.numpy, "and it is a ndarray"),
        (torch.Tensor.tolist, "and it is a list"),
    ],
)
def test_a_function_that_a_model_calls_must_return_what_the_model_takes(name, convert, words):
    verdict = check(lambda *arguments: convert(OTHER_ANSWERS[name](*arguments)), name)
    assert not verdict and words in verdict.message


def from_counts(metric):
    def answer(tp, fp, fn, tn):
        return metric([1] * tp + [0] * fp + [1] * fn + [0] * tn, [1] * (tp + fp) + [0] * (fn + tn))

    return answer


FROM_A_LIBRARY = {
    "my_attention": lambda q, k, v: F.scaled_dot_product_attention(q, k, v, scale=1),
    "my_attend": F.scaled_dot_product_attention,
    "my_batch_norm": lambda x, eps: F.batch_norm(x.mT, None, None, training=True, eps=eps).mT,
    "my_layer_norm": lambda x, g, b, eps: F.layer_norm(x, g.shape, g, b, eps),
    "my_cross_attention": lambda x, m, q, k, v: F.scaled_dot_product_attention(x @ q, m @ k, m @ v),
    "my_regression_loss": lambda o, s: torch.nn.MSELoss()(o, s[:, None]),
    "my_f1": from_counts(sklearn.metrics.f1_score),
    "my_matthews": from_counts(sklearn.metrics.matthews_corrcoef),
    "my_three_bytes": lambda code_point: list(chr(code_point).encode()),
    "my_silu": F.silu,
}


@pytest.mark.parametrize("name", [name for name, step in all_exercises().items() if step.by_hand])
def test_the_librarys_version_of_the_very_thing_is_refused(name):
    verdict = check(lambda *arguments: FROM_A_LIBRARY[name](*arguments), name)
    assert not verdict and verdict.message.startswith("It calls the library's")


def test_a_leftover_raise_is_named():
    def below(a, b):
        """The dot product."""
        raise NotImplementedError
        return a @ b

    def above(a, b):
        total = a @ b  # noqa: F841
        raise NotImplementedError

    def stub(a, b):
        """The dot product."""
        raise NotImplementedError

    for answer in (below, above):
        verdict = check(answer, "my_dot")
        assert verdict.status == "not yet" and "delete the line" in verdict.message
    assert check(stub, "my_dot").status == "not attempted"
    verdict = check(lambda a, b: stub(a, b), "my_dot")
    assert verdict.status == "not yet" and "stub(a, b)" in verdict.message
    assert verdict.message.endswith(": raise NotImplementedError")


def from_a_cell(source):
    """Each notebook cell is a file of its own."""
    names = {}
    exec(compile(source, "<another cell>", "exec"), names)
    return names["helper"]


@pytest.mark.parametrize(
    "loop",
    [
        "while True: pass",
        "while True: print('still here' * 50)",
        "while True: print(1, file=__import__('sys').stderr)",
        "while True:\n  try:\n   a = 1\n   a = 2\n   a = 3\n  except:\n   pass",
        "while True:\n  try:\n   while True:\n    a = 1\n  except BaseException:\n   continue",
        "return [i for i in __import__('itertools').count()]",
    ],
)
def test_an_endless_loop_in_a_helper_is_stopped_with_little_output(loop, capsys):
    helper = from_a_cell(f"def helper():\n {loop}")
    tracer = sys.gettrace()
    message = check(lambda a, b: helper(), "my_dot").message
    assert "A loop does not end" in message
    assert len(message.partition("your code printed:")[2].strip()) <= MAX_PRINTED + len("…")
    assert capsys.readouterr() == ("", "")
    assert sys.gettrace() is tracer


@pytest.mark.parametrize("factor, status", [(1, "passed"), (2, "not yet")])
def test_the_verdict_shows_what_one_case_printed(factor, status, capsys):
    def my_top_k(probs, k):
        print("k is", k)
        return factor * OTHER_ANSWERS["my_top_k"](probs, k)

    verdict = check(my_top_k)
    assert verdict.status == status
    assert verdict.message.endswith("k = 2, your code printed:\nk is 2")
    assert verdict.message.count("k is") == 1
    assert capsys.readouterr().out == ""


def test_in_a_notebook_a_leftover_raise_is_seen_and_endless_displays_are_cut():
    sources = [
        "from course_utils.checker import guard\nguard.MAX_SECONDS = 2\n"
        "from course_utils.exercises import check",
        "def my_dot(a, b):\n    raise NotImplementedError\n    return a @ b\ncheck(my_dot)",
        "def helper():\n    while True:\n        display(1)",
        "def my_dot(a, b):\n    return helper()\ncheck(my_dot)",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    _, leftover, _, endless = nbclient.execute(notebook).cells
    assert "delete the line" in leftover.outputs[-1].data["text/plain"]
    [verdict] = endless.outputs
    message, _, printed = verdict.data["text/plain"].partition("your code printed:\n")
    assert "A loop does not end" in message
    assert printed.startswith("1\n1\n") and len(printed) <= MAX_PRINTED + len("…")
