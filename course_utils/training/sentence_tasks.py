"""One answer for a text or a pair of texts: a class, or a number."""

import warnings
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from course_utils.data import Example
from course_utils.data.splits import copy_key
from course_utils.language import say
from course_utils.models import SequenceHead
from course_utils.training.batching import Batch, Row
from course_utils.training.loop import History
from course_utils.training.metric_inputs import folded
from course_utils.training.metrics import accuracy, matthews, pearson, spearman
from course_utils.training.stopping import level_of_caller
from course_utils.training.task import Task

Input = str | tuple[str, str] | Example

LARGE_SCORE = 10


def _texts_of(item: Input) -> tuple[str, str | None]:
    if isinstance(item, Example):
        text, pair = item.text, item.pair
    elif isinstance(item, str):
        text, pair = item, None
    else:
        text, pair = item
    if not isinstance(text, str) or not isinstance(pair, str | None):
        raise ValueError(
            say("A text must be a string, and this is {value!r:.80}.", value=(text, pair))
        )
    return text, pair


def check_kind(inputs: Sequence[Input], reads_pairs: bool | None) -> None:
    """A model that is given the other kind of input still answers, but its answers mean nothing."""
    for number, item in enumerate(inputs):
        _, pair = _texts_of(item)
        if reads_pairs is True and pair is None:
            raise ValueError(
                say(
                    "This model learns from pairs of texts, but input {number} (counting from 0) "
                    "is a single text. Give both texts, as (first, second). To read them from a "
                    "file, name the second column with pair_column=.",
                    number=number,
                )
            )
        if reads_pairs is False and pair is not None:
            raise ValueError(
                say(
                    "This model learns from single texts, but input {number} (counting from 0) "
                    "is a pair. Give one text for each input, or train a model on pairs.",
                    number=number,
                )
            )


def warn_of_copies(train: Sequence[Example], held_out: Sequence[Example]) -> None:
    seen = {copy_key(example) for example in train}
    leaked = [example for example in held_out if copy_key(example) in seen]
    if leaked:
        message = say(
            "{n_leaked:,} of the {n_held_out:,} held-out examples are training examples too, "
            "so the scores may be too high. split_examples keeps copies on one side.",
            n_leaked=len(leaked),
            n_held_out=len(held_out),
        )
        warnings.warn(message, stacklevel=level_of_caller())


class SentenceTask(Task):
    """Reads the first `max_length` tokens of each input: 128, unless that attribute is changed."""

    head = SequenceHead
    trained_for = "SequenceClassification"
    _truncates = True

    def encode(self, item: Input) -> Row:
        text, pair = _texts_of(item)
        encoding = self.tokenizer.encode(text, pair, self.max_length)
        return {"ids": torch.tensor(encoding.ids), "segments": torch.tensor(encoding.type_ids)}

    def rows(self, examples: Sequence[Example]) -> list[Row]:
        def rows_of(example: Example) -> list[Row]:
            if not isinstance(example, Example):
                raise ValueError(say("Make it an Example(text, label), from course_utils.data."))
            return [self.encode(example) | {"label": self._target(example.label)}]

        return self._rows_of_each(examples, rows_of)

    def fit(self, examples: Sequence[Example], **options: Any) -> History:
        """`Task.fit`. The model also remembers whether the examples were pairs."""
        kinds = {example.pair is not None for example in examples if isinstance(example, Example)}
        reads_pairs = kinds.pop() if len(kinds) == 1 else None  # after both kinds, it takes both
        check_kind(options.get("validation") or [], reads_pairs)
        earlier = self.reads_pairs
        self.reads_pairs = reads_pairs  # at once, because a run that is stopped has learned too
        try:
            return super().fit(examples, **options)
        except (ValueError, TypeError, FloatingPointError):  # it was refused, or it was undone
            self.reads_pairs = earlier
            raise

    def _warn_before_training(self, examples: Sequence[Any], validation: Sequence[Any]) -> None:
        super()._warn_before_training(examples, validation)
        if validation:
            warn_of_copies(examples, validation)

    @abstractmethod
    def _target(self, label: str | float) -> Tensor:
        """The label, as the loss takes it."""

    def outputs_for(self, inputs: Sequence[Input]) -> Tensor:
        if isinstance(inputs, str) or not inputs:
            raise ValueError(say("Pass a list of one or more texts, or of (text, text) pairs."))
        check_kind(inputs, self.reads_pairs)
        rows = [self.encode(item) for item in inputs]
        return torch.stack(self.logits(rows))  # (inputs, outputs)

    def truncated(self, inputs: Sequence[Example]) -> int:
        """How many of the inputs are longer than the model will read."""
        encodings = [self.tokenizer.encode(example.text, example.pair) for example in inputs]
        too_long = [encoding for encoding in encodings if len(encoding) > self.max_length]
        return len(too_long)


class Mistake(NamedTuple):
    text: str
    label: str
    predicted: str
    confidence: float


class Classifier(SentenceTask):
    def _target(self, label: str | float) -> Tensor:
        return torch.tensor(self.label_id(label))

    @staticmethod
    def loss(logits: Tensor, batch: Batch) -> Tensor:
        return F.cross_entropy(logits, batch["label"])

    def probabilities(self, inputs: Sequence[Input]) -> Tensor:
        """(inputs, classes), in the order of `labels`."""
        return self.outputs_for(inputs).softmax(dim=-1)

    def predict(self, inputs: Sequence[Input]) -> list[str]:
        best = self.outputs_for(inputs).argmax(dim=-1)  # (inputs,)
        return [self.labels[i] for i in best.tolist()]

    def score(self, examples: Sequence[Example]) -> dict[str, float]:
        gold = self._gold_labels([example.label for example in examples])
        pred = self.predict(examples)
        return {"accuracy": accuracy(pred, gold), "MCC": matthews(pred, gold)}

    def worst_errors(self, examples: Sequence[Example], n: int = 5) -> list[Mistake]:
        """The wrong answers that the model was surest of."""
        gold = self._gold_labels([example.label for example in examples])
        confidences, choices = self.probabilities(examples).max(dim=-1)  # each (examples,)
        mistakes = []
        for i, example in enumerate(examples):
            predicted = self.labels[int(choices[i])]
            if predicted != gold[i]:
                confidence = float(confidences[i])
                mistakes.append(Mistake(example.text, str(gold[i]), predicted, confidence))
        mistakes.sort(key=lambda mistake: mistake.confidence, reverse=True)
        return mistakes[:n]


class Regressor(SentenceTask):
    outputs = ("score",)

    def _warn_before_training(self, examples: Sequence[Any], validation: Sequence[Any]) -> None:
        super()._warn_before_training(examples, validation)
        size = median(abs(float(example.label)) for example in examples)
        if size > LARGE_SCORE and self.model.output.bias.abs().max() < 1:
            warnings.warn(
                say(
                    "The scores are large, around {size:g}, and a new head answers about 0. It "
                    "will need very many steps to reach them. Subtract their mean and divide by "
                    "their standard deviation, as chapter 11c does.",
                    size=size,
                ),
                stacklevel=3,
            )

    def _target(self, label: str | float) -> Tensor:
        try:
            target = torch.tensor(float(label))
        except (TypeError, ValueError):
            raise ValueError(
                say("Its label, {label!r}, is not a number. Use a Classifier.", label=label)
            ) from None
        if not target.isfinite():
            raise ValueError(
                say("Its label is {label}, and a score must be a finite number.", label=label)
            )
        return target

    @staticmethod
    def loss(logits: Tensor, batch: Batch) -> Tensor:
        return F.mse_loss(logits[:, 0], batch["label"])

    def predict(self, inputs: Sequence[Input]) -> list[float]:
        return self.outputs_for(inputs)[:, 0].tolist()

    def score(self, examples: Sequence[Example]) -> dict[str, float]:
        gold = [float(example.label) for example in examples]
        pred = self.predict(examples)
        return {"Pearson": pearson(pred, gold), "Spearman": spearman(pred, gold)}


def majority_accuracy(train: Sequence[Example], held_out: Sequence[Example]) -> float:
    """The held-out accuracy of always answering with the commonest training label."""
    if not train:
        raise ValueError(say("There are no training examples, so no label is the commonest."))
    counts = Counter(example.label for example in train)
    [(commonest, _)] = counts.most_common(1)
    gold = [example.label for example in held_out]
    if commonest not in gold:  # another file may spell it in another way
        gold = [commonest if folded(label) == folded(commonest) else label for label in gold]
    return accuracy([commonest] * len(gold), gold)
