"""What to know about a set of examples before training on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean, median
from typing import Any

from course_utils.data import Example, TaggedSentence
from course_utils.data.encoder_tokenizer import EncoderTokenizer
from course_utils.data.own_data import Reading
from course_utils.data.own_labels import rare_classes
from course_utils.data.splits import copy_key
from course_utils.data.tables import counted_rows
from course_utils.language import say
from course_utils.training.coverage import Coverage, measure_coverage

MAX_CLASSES_SHOWN = 30
LONGEST_INPUT = 512  # tokens, for every BERT of the course


@dataclass(frozen=True)
class Summary:
    """Print it, or read its fields."""

    n_examples: int
    reading: Reading | None  # of the file, if the examples came straight from one
    counts: dict[Any, int]  # of each class or tag, commonest first
    scores: list[float]  # if the labels are scores
    rare: list[Any]
    n_duplicates: int  # examples that repeat an earlier one's text
    conflicts: list[list[Any]]  # each is the copies of one text, whose labels differ
    coverage: Coverage
    max_length: int | None

    def __repr__(self) -> str:
        lines = [*self._file_lines(), *self._label_lines(), *self._text_lines()]
        return "\n".join(lines)

    def _file_lines(self) -> list[str]:
        reading = self.reading
        if reading is None:
            return [say("Examples: {n_examples:,}.", n_examples=self.n_examples)]
        heading = say(
            "{filename}: {n_read:,} rows read, and {n_skipped:,} skipped.",
            filename=reading.filename,
            n_read=self.n_examples,
            n_skipped=sum(len(numbers) for numbers in reading.skipped.values()),
        )
        details = []
        for reason, numbers in reading.skipped.items():
            details.append(say("Skipped {rows}.", rows=counted_rows(numbers, reason)))
        for role, column in reading.columns.items():
            details.append(_column_line(role, column))
        if reading.unused_columns:
            unused = ", ".join(reading.unused_columns[:20])
            details.append(say("Not used: {columns}.", columns=unused))
        for name, spellings in reading.spellings.items():
            details.append(
                say(
                    "The labels {spellings} were read as one class, {name!r}.",
                    spellings=spellings,
                    name=name,
                )
            )
        return [heading, *(f"  {line}" for line in details)]

    def _label_lines(self) -> list[str]:
        if self.scores:
            line = say(
                "Scores: from {low:g} to {high:g}, with a mean of {mean:.3g}.",
                low=min(self.scores),
                high=max(self.scores),
                mean=mean(self.scores),
            )
            return [line]
        if not self.counts:
            return []
        total = sum(self.counts.values())
        lines = [say("Classes: {n_classes:,}.", n_classes=len(self.counts))]
        for name, count in list(self.counts.items())[:MAX_CLASSES_SHOWN]:
            lines.append(f"  {count:>7,} {count / total:>6.1%}  {name!s:.60}")
        if len(self.counts) > MAX_CLASSES_SHOWN:
            lines.append(
                "  " + say("Only the {limit} commonest are shown.", limit=MAX_CLASSES_SHOWN)
            )
        if not self.rare:
            return [*lines, say("Rare classes: none.")]
        rare = ", ".join(f"{name!r:.60} ({self.counts[name]})" for name in self.rare[:10])
        more = ", …" if len(self.rare) > 10 else ""
        return [*lines, say("Rare classes: {classes}.", classes=rare + more)]

    def _text_lines(self) -> list[str]:
        coverage = self.coverage
        lengths = coverage.lengths
        lines = [
            say("Duplicates of an earlier text: {n_duplicates:,}.", n_duplicates=self.n_duplicates),
            say("Texts with conflicting labels: {n_conflicts:,}.", n_conflicts=len(self.conflicts)),
            say(
                "Length in tokens: from {low:,} to {high:,}, with a median of {median:g}.",
                low=min(lengths),
                high=max(lengths),
                median=median(lengths),
            ),
        ]
        if self.max_length is not None:
            lines.append(
                say(
                    "Truncated at {limit} tokens: {share:.1%}.",
                    limit=self.max_length,
                    share=coverage.truncated,
                )
            )
        lines.append(say("Words that become [UNK]: {share:.1%}.", share=coverage.unknown))
        return lines + [say("Warning: {problem}", problem=problem) for problem in coverage.problems]


def _column_line(role: str, column: str) -> str:
    if role == "text":
        return say("The text is {column}.", column=column)
    if role == "label":
        return say("The label is {column}.", column=column)
    return say("The pair is {column}.", column=column)


def summarise(
    examples: Sequence[Any], tokenizer: EncoderTokenizer, max_length: int = 128
) -> Summary:
    """Counts, duplicates and lengths of texts, pairs, tagged sentences or questions.

    `max_length` is where texts and pairs are cut. The other two kinds are never cut.
    """
    if not examples or isinstance(examples[0], str):
        raise ValueError(say("Pass a list of one or more examples, such as read_examples gives."))
    counts: Counter[Any] = Counter()
    scores = []
    copies_of: dict[tuple[str, ...], list[Any]] = {}
    for example in examples:
        copies_of.setdefault(copy_key(example), []).append(example)
        if isinstance(example, TaggedSentence):
            counts.update(example.tags)
        elif isinstance(example, Example) and isinstance(example.label, float):
            scores.append(example.label)
        elif isinstance(example, Example):
            counts[example.label] += 1

    limit = max_length if isinstance(examples[0], Example) else None
    return Summary(
        n_examples=len(examples),
        reading=getattr(examples, "reading", None),
        counts=dict(counts.most_common()),
        scores=scores,
        rare=rare_classes(counts) if counts else [],
        n_duplicates=len(examples) - len(copies_of),
        conflicts=[copies for copies in copies_of.values() if _labels_differ(copies)],
        coverage=measure_coverage(examples, tokenizer, limit, LONGEST_INPUT),
        max_length=limit,
    )


def _labels_differ(copies: list[Any]) -> bool:
    def label_of(example: Any) -> Any:
        if isinstance(example, Example):
            return example.label
        return example.tags if isinstance(example, TaggedSentence) else example.answers[:1]

    return any(label_of(copy) != label_of(copies[0]) for copy in copies)
