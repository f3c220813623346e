"""Fine-tuning: sentences, tags and spans."""

import torch
from torch import Tensor

from course_utils.exercises.exercise import Exercise, numbers


def my_sentence_head(pooled: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    logits = pooled @ weight.T + bias  # (batch, classes)
    return logits.softmax(dim=-1)


def my_regression_loss(outputs: Tensor, scores: Tensor) -> Tensor:
    return ((outputs[:, 0] - scores) ** 2).mean()


def my_align_labels(word_of_piece: list[int | None], word_labels: list[int]) -> list[int]:
    labels, previous = [], None
    for word in word_of_piece:
        labels.append(-100 if word is None or word == previous else word_labels[word])
        previous = word
    return labels


def my_best_span(start_logits: Tensor, end_logits: Tensor) -> tuple[int, int]:
    n = len(start_logits)
    spans = [(start, end) for start in range(n) for end in range(start, n)]
    return max(spans, key=lambda span: float(start_logits[span[0]] + end_logits[span[1]]))


def _start_then_end(starts: Tensor, ends: Tensor) -> tuple[int, int]:
    start = int(starts.argmax())
    return start, start + int(ends[start:].argmax())


def _two_or_more_tokens(starts: Tensor, ends: Tensor) -> tuple[int, int]:
    start, end = my_best_span(starts[:-1], ends[1:])
    return start, end + 1


def _above_zero(starts: Tensor, ends: Tensor) -> tuple[int, int]:
    start, end = my_best_span(starts, ends)
    return (start, end) if starts[start] + ends[end] > 0 else (0, 0)


EXERCISES = [
    Exercise(
        my_sentence_head,
        [(numbers(1, 3), numbers(2, 3), numbers(2)), (numbers(4, 5), numbers(3, 5), numbers(3))],
        {
            "These are the logits. Softmax makes them probabilities.": lambda x, w, b: x @ w.T + b,
            "Softmax runs over the classes, not the batch.": lambda x, w, b: (x @ w.T + b).softmax(
                0
            ),
            "Add the bias.": lambda x, w, b: (x @ w.T).softmax(-1),
        },
    ),
    Exercise(
        my_regression_loss,
        [(numbers(2, 1), numbers(2)), (numbers(5, 1), numbers(5))],
        {
            "(batch, 1) minus (batch,) broadcasts to (batch, batch), comparing every output with "
            "every score. Drop the last axis first.": lambda o, s: ((o - s) ** 2).mean(),
            "That is the sum. Take the mean.": lambda o, s: my_regression_loss(o, s) * len(s),
            "Square the errors.": lambda o, s: (o[:, 0] - s).abs().mean(),
        },
    ),
    Exercise(
        my_align_labels,
        [([None, 0, 0, 1, None], [3, 0]), ([None, 0, 1, 1, 1, 2, None], [2, 2, 5])],
        {
            "Only a word's first piece gets the label. The others get -100.": (
                lambda words, labels: [-100 if w is None else labels[w] for w in words]
            ),
            "Word 0 lost its label: `if word` is false for 0. Test `is None`.": (
                lambda words, labels: my_align_labels([w or None for w in words], labels)
            ),
            "Two things. `if word` is false for word 0, and only first pieces get a label.": (
                lambda words, labels: [labels[w] if w else -100 for w in words]
            ),
            "You labelled each word's last piece. Label its first.": (
                lambda words, labels: my_align_labels(words[::-1], labels)[::-1]
            ),
        },
    ),
    Exercise(
        my_best_span,
        [
            (torch.tensor([0.0, 2, 1, 5]), torch.tensor([0.0, 6, 1, 2])),
            (torch.tensor([0.0, 4, 1, 0, 0]), torch.tensor([1.0, 0, 2, 5, 0])),
            (torch.tensor([-5.0, -1, -4]), torch.tensor([-6.0, -3, -2])),
        ],
        {
            "You chose the two ends separately, so the end can come before the start.": (
                lambda s, e: (s.argmax(), e.argmax())
            ),
            "The best start need not begin the best span. Compare the totals of all pairs.": (
                _start_then_end
            ),
            "An answer can be one token long: the end may equal the start.": _two_or_more_tokens,
            "Logits can all be negative. Start your best total at -inf, not at 0.": _above_zero,
        },
    ),
]
