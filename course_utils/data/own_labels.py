"""A column of labels, read as classes or as scores."""

import difflib
import math
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any

from course_utils.data.tables import Records, counted_rows
from course_utils.data.tables.table import is_number, mostly_different, mostly_sentences, tidy
from course_utils.language import say

MANY_CLASSES = 20  # more whole numbers than this may well be scores
RARE = 10  # examples
NAMES_OF_SCORES = ("score", "점수")
AMOUNT = re.compile(r"[$€£₩]?[+-]?\d[\d., ]*[%€점원]?")  # such as 85% or $1,200.50
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1.200 is 1200 in some countries


def class_name(label: str) -> str:
    """The same for every spelling of a class, however it was typed or saved: 1.0 is 1."""
    name = tidy(label)
    whole_number = re.fullmatch(r"([+-]?\d+)[.,]0{1,2}|([+-]?\d+)\.0+", name)
    if whole_number:
        return whole_number[1] or whole_number[2]
    if re.fullmatch(r"-?\d\.\d+e\+0\d", name) and float(name).is_integer():  # as NumPy saves it
        return str(int(float(name)))
    return name


def read_labels(source: Records, scores: bool | None) -> list[Any]:
    """A label for each record. `scores` is None to decide from the labels, or else to ask."""
    if scores is None:
        scores = _holds_scores(source)
    return _read_scores(source) if scores else _read_classes(source)


def _holds_scores(source: Records) -> bool:
    path = source.table.path
    labels = [record.label for record in source.filled]
    names = [class_name(_plain(label)) for label in labels]
    numbers = [name for name in names if is_number(name)]
    amounts = [name for name in names if AMOUNT.fullmatch(name)]
    if len(numbers) <= len(names) / 2:
        if len(amounts) > len(names) / 2 and len(set(amounts)) > MANY_CLASSES:
            return True  # reading them then asks for plain numbers, or for scores=False
        if mostly_different(names) and mostly_sentences(labels):
            raise ValueError(
                say(
                    "{path}: the labels are sentences that seldom repeat, such as {label!r}. A "
                    "classifier chooses among classes, and cannot write an answer. Check "
                    "label_column. If these really are classes, pass scores=False.",
                    path=path,
                    label=labels[0][:60],
                )
            )
        return False

    different = set(numbers)
    are_whole = all(re.fullmatch(r"[+-]?\d+", number) for number in different)
    if are_whole and len(different) <= MANY_CLASSES:
        return False
    values = _read_scores(source)  # or else it names the label that is not a clear number
    if source.columns.tidy_names[source.columns.place_of["label"]] in NAMES_OF_SCORES:
        return True
    # Semicolons go together with decimal commas. Elsewhere, "1,2" may be two classes.
    has_commas = source.table.delimiter != ";" and any("," in number for number in different)
    has_twins = len(set(values)) < len(different)  # such as 1.1 and 1.10
    if are_whole or has_commas or has_twins or _may_be_codes(values):
        raise ValueError(
            say(
                "{path}: are the labels scores, or the names of classes? They are {count:,} "
                "different numbers, such as {some}. Pass scores=True for scores, or scores=False "
                "for classes.",
                path=path,
                count=len(different),
                some=list(dict.fromkeys(labels))[:5],
            )
        )
    return True


def _may_be_codes(values: list[float]) -> bool:
    """Classes numbered 1.1, 1.2 and 2.1 repeat, and count from 1. Ratings go in halves."""
    different = set(values)
    if len(different) > len(values) / 2 or min(values) < 1:
        return False
    if all(value % 0.5 == 0 for value in different):
        return False
    return len(different) <= MANY_CLASSES or not any(value % 1 == 0 for value in different)


def _read_scores(source: Records) -> list[float]:
    path = source.table.path
    labels = [_plain(record.label) for record in source.filled]
    decimal_mark = _decimal_mark(labels, source.table.delimiter)
    scores = []
    for record, label in zip(source.filled, labels):
        where = {"path": path, "number": record.row.number, "label": record.label[:40]}
        if not is_number(label) or not math.isfinite(float(label.replace(",", "."))):
            raise ValueError(
                say(
                    "{path}, row {number}: the label {label!r} is not a plain number, such as "
                    "1234.5. Correct it, or pass scores=False if the labels are classes.",
                    **where,
                )
            )
        if THOUSANDS.fullmatch(label) and label[-4] != decimal_mark:
            raise ValueError(
                say(
                    "{path}, row {number}: the label {label!r} is ambiguous, because its mark may "
                    "separate decimals or thousands. Write it as {small!r} or as {large!r}, or "
                    "pass scores=False if the labels are classes.",
                    small=label + "0",
                    large=re.sub("[.,]", "", label),
                    **where,
                )
            )
        scores.append(float(label.replace(",", ".")))
    if len(set(scores)) < 2:
        raise ValueError(
            say(
                "Every score in {path} is {scores:g}, so nothing can be learned.",
                path=path,
                scores=scores[0],
            )
        )
    return scores


def _decimal_mark(labels: list[str], delimiter: str) -> str | None:
    """The point or the comma, if the file shows that this alone separates its decimals."""
    marks = {mark for mark in ".," for label in labels if mark in label}
    if len(marks) != 1:
        return None
    [mark] = marks
    is_shown = any(mark in label and not THOUSANDS.fullmatch(label) for label in labels)
    return mark if is_shown or (mark == "." and delimiter != ";") else None


def _read_classes(source: Records) -> list[str]:
    """Each label in the commonest spelling of its class."""
    written = Counter(record.label for record in source.filled)
    commonest: dict[str, str] = {}
    spelling_of = {}
    for label, _ in written.most_common():
        spelling_of[label] = commonest.setdefault(class_name(label), label)
    classes = [spelling_of[record.label] for record in source.filled]
    if len(commonest) < 2:
        raise ValueError(
            say(
                "{path} has only one class, {classes!r}. A classifier needs two classes or more.",
                path=source.table.path,
                classes=classes[0],
            )
        )
    _warn_of_small_classes(source, classes)
    return classes


def merged_spellings(source: Records, labels: list[Any]) -> dict[str, list[str]]:
    """The spellings of each class that had several. A warning names them all."""
    spellings: dict[str, set[str]] = {}
    for label, record in zip(labels, source.filled):
        if isinstance(label, str):
            spellings.setdefault(label, set()).add(record.label)
    merged = {name: sorted(each) for name, each in spellings.items() if len(each) > 1}
    if merged:
        merges = [f"{each} → {name!r}" for name, each in merged.items()]
        message = say(
            "{name}: different spellings were read as one class: {merges}. If they are different "
            "classes, give them names that differ in more than capitals, spaces or a final stop.",
            name=source.table.path.name,
            merges="; ".join(merges),
        )
        warnings.warn(message, stacklevel=3)
    return merged


def _warn_of_small_classes(source: Records, classes: list[str]) -> None:
    table = source.table
    counts = Counter(classes)
    if len(counts) > MANY_CLASSES and mostly_different(classes):
        warnings.warn(
            say(
                "{name} has {n_counts:,} classes for {n_classes:,} rows. Is label_column the "
                "right column?",
                name=table.path.name,
                n_counts=len(counts),
                n_classes=len(classes),
            ),
            stacklevel=5,
        )
        return

    rare = rare_classes(counts)
    rows_of: dict[str, list[int]] = {name: [] for name in rare[:10]}
    for record, name in zip(source.filled, classes):
        if name in rows_of:
            rows_of[name].append(record.row.number)
    common = {class_name(name): name for name in counts.keys() - set(rare)}
    for name, numbers in rows_of.items():
        rows = counted_rows(numbers, say("of {name!r}", name=name))
        sentences = [say("{name} has a rare class: {rows}.", name=table.path.name, rows=rows)]
        alike = difflib.get_close_matches(class_name(name), common, n=1, cutoff=0.75)
        if alike:
            sentences.append(say("Is it a typing mistake for {alike!r}?", alike=common[alike[0]]))
        elif table.delimiter:
            sentences.append(
                say(
                    "Check that no unquoted {delimiter!r} has split a text there.",
                    delimiter=table.delimiter,
                )
            )
        warnings.warn(" ".join(sentences), stacklevel=5)


def rare_classes(counts: Mapping[Any, int]) -> list[Any]:
    """The classes with very few examples beside the commonest, rarest first."""
    most = max(counts.values())
    rare = []
    for name, count in counts.items():
        is_alone = count == 1 and most >= 3
        if is_alone or (count < RARE and 5 * count <= most):
            rare.append(name)
    return sorted(rare, key=lambda name: counts[name])


def _plain(label: str) -> str:
    """With ordinary digits and an ordinary minus sign."""
    return unicodedata.normalize("NFKC", label).replace("−", "-")
