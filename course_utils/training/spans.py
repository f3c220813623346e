"""Answering a question by pointing at a stretch of a passage."""

from collections.abc import Iterator, Sequence
from statistics import mean
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from course_utils.data import Question
from course_utils.models import TokenHead
from course_utils.training.batching import Batch, Row
from course_utils.training.span_metrics import answer_f1, exact_match
from course_utils.training.task import Task

MAX_QUESTION, MAX_ANSWER = 64, 30  # tokens


def best_span(
    start_logits: Tensor, end_logits: Tensor, max_length: int | None = None
) -> tuple[int, int]:
    """The start and end, inclusive, with the highest total and the end not before the start."""
    starts, ends = torch.as_tensor(start_logits), torch.as_tensor(end_logits)
    if starts.ndim != 1 or starts.shape != ends.shape or len(starts) == 0:
        raise ValueError("Pass one start logit and one end logit for each token of one passage.")
    totals = (starts[:, None] + ends[None, :]).float()  # (start, end)
    position = torch.arange(len(starts), device=starts.device)
    length = position[None, :] - position[:, None] + 1
    allowed = (length >= 1) & (length <= (max_length or len(starts)))
    return divmod(int(totals.masked_fill(~allowed, -torch.inf).argmax()), len(starts))


def window_starts(n_tokens: int, size: int, overlap: int) -> range:
    """Where each window begins, so that neighbours overlap and the last one reaches the end."""
    return range(0, max(1, n_tokens - overlap), size - overlap)


class Window(NamedTuple):
    """[CLS] question [SEP] part of the passage [SEP]"""

    row: Row
    first: int  # the position of the passage's first token
    offsets: list[tuple[int, int]]  # each passage token's characters


class Answer(NamedTuple):
    text: str
    start: int  # passage[start:end] == text
    end: int
    score: float
    offsets: list[tuple[int, int]]  # the characters of each token of the winning window
    logits: Tensor  # (tokens, 2): their start and end logits


class Reader(Task):
    """Reads a long passage through overlapping windows of `max_length` tokens."""

    head, trained_for = TokenHead, "QuestionAnswering"
    outputs, default_length = ("start", "end"), 384
    # Set these on a reader to run it with your own.
    best_span, window_starts = staticmethod(best_span), staticmethod(window_starts)

    def windows(self, question: str, passage: str) -> Iterator[Window]:
        asked = self.tokenizer.encode(question, max_length=min(MAX_QUESTION, self.max_length // 2))
        text = self.tokenizer.encode(passage)
        ids, offsets = text.ids[1:-1], text.offsets[1:-1]
        if not ids:
            raise ValueError("The passage is empty, so there is nothing to point at.")
        size = self.max_length - len(asked) - 1
        for start in self.window_starts(len(ids), size, overlap=size // 3):
            part = [*ids[start : start + size], self.tokenizer.sep_id]
            segments = torch.tensor([0] * len(asked) + [1] * len(part))
            row = {"ids": torch.tensor(asked.ids + part), "segments": segments}
            yield Window(row, len(asked), offsets[start : start + size])

    def rows(self, examples: Sequence[Question]) -> list[Row]:
        rows = []
        for question, passage, answers, start in examples:
            end = start + len(answers[0])
            if passage[start:end] != answers[0]:
                raise ValueError(f"The answer to {question!r} is not at character {start}.")
            for row, first, offsets in self.windows(question, passage):
                inside = [i for i, (a, b) in enumerate(offsets, first) if a < end and b > start]
                whole = inside and offsets[0][0] <= start and end <= offsets[-1][1]
                span = (inside[0], inside[-1]) if whole else (0, 0)  # [CLS] means "not here"
                rows.append(row | {"start": torch.tensor(span[0]), "end": torch.tensor(span[1])})
        return rows

    @staticmethod
    def loss(logits: Tensor, batch: Batch) -> Tensor:
        starts, ends = logits.masked_fill(~batch["keep"][..., None], -torch.inf).unbind(dim=-1)
        return (F.cross_entropy(starts, batch["start"]) + F.cross_entropy(ends, batch["end"])) / 2

    def predict(self, questions: Sequence[tuple[str, str] | Question]) -> list[Answer]:
        """The best span in any window, for each (question, passage)."""
        windows = [(i, w) for i, item in enumerate(questions) for w in self.windows(*item[:2])]
        best: dict[int, Answer] = {}
        for (i, window), logits in zip(windows, self.logits([w.row for _, w in windows])):
            logits = logits[window.first : window.first + len(window.offsets)]
            first, last = self.best_span(logits[:, 0], logits[:, 1], MAX_ANSWER)
            score = float(logits[first, 0] + logits[last, 1])
            if i not in best or score > best[i].score:
                start, end = window.offsets[first][0], window.offsets[last][1]
                text = questions[i][1][start:end]
                best[i] = Answer(text, start, end, score, window.offsets, logits)
        return list(best.values())

    def answer(self, question: str, passage: str) -> Answer:
        return self.predict([(question, passage)])[0]

    def score(self, examples: Sequence[Question]) -> dict[str, float]:
        pairs = [(a.text, e.answers) for a, e in zip(self.predict(examples), examples)]
        return {
            "exact match": mean(exact_match(*pair) for pair in pairs),
            "F1": mean(answer_f1(*pair) for pair in pairs),
        }
