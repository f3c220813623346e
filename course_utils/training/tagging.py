"""One tag for each word, from a model that reads pieces of words."""

from collections.abc import Iterator, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from course_utils.data import IGNORE, TaggedSentence
from course_utils.models import TokenHead
from course_utils.training.batching import Batch, Row
from course_utils.training.span_metrics import entity_f1
from course_utils.training.task import Task


def align_labels(word_of_piece: Sequence[int | None], word_labels: Sequence[int]) -> list[int]:
    """A word's first piece gets its label. Later pieces, [CLS] and [SEP] are left out."""
    return [
        IGNORE if word is None or word == before else word_labels[word]
        for before, word in zip([None, *word_of_piece], word_of_piece)
    ]


class Tagger(Task):
    """A text longer than `max_length` pieces is read in several windows, so no word is lost."""

    head, trained_for = TokenHead, "TokenClassification"
    align_labels = staticmethod(align_labels)  # set this on a tagger to train it with your own

    def _windows(self, words: Sequence[str], labels: Sequence[int]) -> Iterator[Row]:
        tokenizer, room = self.tokenizer, self.max_length - 2
        windows: list[list[tuple[int, int]]] = [[]]  # of (piece id, word number)
        for number, word in enumerate(words):
            pieces = tokenizer.encode(word).ids[1:-1][:room] or [tokenizer.unk_id]
            if len(windows[-1]) + len(pieces) > room:
                windows.append([])
            windows[-1] += [(piece, number) for piece in pieces]
        for window in windows:
            ids = torch.tensor([tokenizer.cls_id, *(p for p, _ in window), tokenizer.sep_id])
            aligned = self.align_labels([None, *(number for _, number in window), None], labels)
            yield {"ids": ids, "segments": torch.zeros_like(ids), "labels": torch.tensor(aligned)}

    def rows(self, examples: Sequence[TaggedSentence]) -> list[Row]:
        if any(len(words) != len(tags) or not words for words, tags in examples):
            raise ValueError("Every sentence needs one or more words, and one tag for each.")
        return [
            row
            for words, tags in examples
            for row in self._windows(words, [self.label_id(tag) for tag in tags])
        ]

    @staticmethod
    def loss(logits: Tensor, batch: Batch) -> Tensor:
        return F.cross_entropy(logits.flatten(end_dim=1), batch["labels"].flatten())

    def probabilities(self, sentences: Sequence[Sequence[str]]) -> list[Tensor]:
        """For each list of words, (words, tags)."""
        if not sentences or any(isinstance(words, str) for words in sentences):
            raise ValueError("Pass a list of lists of words, such as [text.split()].")
        rows = [row for words in sentences for row in self._windows(words, [0] * len(words))]
        at_first_pieces = [
            logits[: len(row["ids"])][row["labels"] != IGNORE]
            for row, logits in zip(rows, self.logits(rows))
        ]
        probs = torch.cat(at_first_pieces).softmax(dim=-1)
        return list(probs.split([len(words) for words in sentences]))

    def predict(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        best = [probs.argmax(dim=-1).tolist() for probs in self.probabilities(sentences)]
        return [[self.labels[i] for i in row] for row in best]

    def score(self, examples: Sequence[TaggedSentence]) -> dict[str, float]:
        pred = self.predict([example.words for example in examples])
        return {"entity F1": entity_f1(pred, [example.tags for example in examples])}
