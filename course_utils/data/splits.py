"""Holding examples out, so that a score measures more than memory."""

import random
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from statistics import median_low
from typing import Any

import regex

from course_utils.data.examples import Question, TaggedSentence
from course_utils.language import say

Split = tuple[list[Any], list[Any]]  # training examples, held-out examples

SPACE_OR_INVISIBLE = regex.compile(r"[\s\p{Default_Ignorable_Code_Point}]+")
N_BANDS = 5  # scores are sorted into bands, which are then treated as classes


def split_by_group(
    examples: Sequence[Any], group: Callable[[Any], Hashable], held_out_groups: int
) -> Split:
    """Hold out whole groups, such as all the translations of one sentence. Always the same ones."""
    groups = list(dict.fromkeys(group(example) for example in examples))  # without repeats
    chosen = set(random.Random(0).sample(groups, held_out_groups))
    train = [example for example in examples if group(example) not in chosen]
    held_out = [example for example in examples if group(example) in chosen]
    return train, held_out


def texts_of(example: Any) -> tuple[str, ...]:
    """What the model reads of an example: one text, or two."""
    if isinstance(example, TaggedSentence):
        return (" ".join(example.words),)
    if isinstance(example, Question):
        return example.passage, example.question
    if example.pair is None:
        return (example.text,)
    return example.text, example.pair


def copy_key(example: Any) -> tuple[str, ...]:
    """The same for two copies, whatever their capitals, spaces, final stops or order in a pair."""
    return tuple(sorted(_folded(text) for text in texts_of(example)))


def split_examples(examples: Sequence[Any], held_out: float = 0.2, seed: int = 0) -> Split:
    """Hold out a share of each class, or of each band of scores. Copies stay on one side.

    So do questions on the same passage, and pairs that share a text, in either position.
    """
    if not 0 < held_out < 1:
        raise ValueError(
            say("held_out is a share between 0 and 1, not {held_out}.", held_out=held_out)
        )

    # 1. Find the groups that must stay together, and the classes in each.
    groups = _groups(examples)
    if len({copy_key(example) for example in examples}) < 2:
        raise ValueError(say("A split needs two or more different texts."))
    size_of = Counter(group for group, _ in set(zip(groups, map(copy_key, examples))))
    if len(size_of) < 2:
        raise _too_linked(examples, groups)
    classes_in: dict[Hashable, list[Hashable]] = {}
    for group, label in dict.fromkeys(zip(groups, _classes(examples, groups))):
        classes_in.setdefault(group, []).append(label)
    n_groups_with = Counter(label for labels in classes_in.values() for label in labels)
    for label, n_groups in n_groups_with.items():
        if n_groups < 2:
            raise ValueError(
                say(
                    "The class {label!r} has one text, or all its pairs are linked by shared "
                    "texts, so it cannot be on both sides of a split. Correct that label, delete "
                    "its rows, or add examples of it with other texts.",
                    label=label,
                )
            )

    # 2. A very large group is for training. The others then give a larger share, up to half.
    n_wanted = held_out * size_of.total()
    largest_drawn = max(n_wanted / 2, 3 * median_low(size_of.values()))
    drawn = [group for group in classes_in if size_of[group] <= largest_drawn]
    n_drawn = sum(size_of[group] for group in drawn)
    share = max(held_out, min(0.5, held_out * (size_of.total() / n_drawn)))

    # 3. A group with several classes is drawn together with its rarest one.
    groups_of: dict[Hashable, list[Hashable]] = {}
    for group in drawn:
        rarest = min(classes_in[group], key=lambda label: (n_groups_with[label], str(label)))
        groups_of.setdefault(rarest, []).append(group)

    # 4. Choose a share of each class's groups, and leave every class some to train on.
    rng = random.Random(seed)
    chosen: set[Hashable] = set()
    for candidates in groups_of.values():
        count = max(1, round(share * len(candidates)))
        count = min(count, len(candidates) - 1)
        for group in rng.sample(candidates, count):
            if all(n_groups_with[label] > 1 for label in classes_in[group]):
                n_groups_with.subtract(classes_in[group])
                chosen.add(group)
    has_links = max(size_of.values()) > 1
    if has_links and sum(size_of[group] for group in chosen) < n_wanted / 4:
        raise _too_linked(examples, groups)

    # 5. Send every example to the side of its group.
    train_examples = [example for example, group in zip(examples, groups) if group not in chosen]
    held_out_examples = [example for example, group in zip(examples, groups) if group in chosen]
    return train_examples, held_out_examples


def _folded(text: str) -> str:
    """Spaces are removed, because Korean is often typed with more or fewer of them."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    folded = SPACE_OR_INVISIBLE.sub("", folded)
    return folded.rstrip(".。") or folded


def _groups(examples: Sequence[Any]) -> list[Hashable]:
    """For each example, a name for its group. Pairs (a, b) and (b, c) link a, b and c in one."""
    leader_of: dict[str, str] = {}  # each text leads to another of its group, and one to itself

    def group_of(text: str) -> str:
        while leader_of.setdefault(text, text) != text:
            leader_of[text] = leader_of[leader_of[text]]  # this shortens the way for next time
            text = leader_of[text]
        return text

    first_texts = []
    for example in examples:
        first, *others = map(_folded, texts_of(example))
        first_texts.append(first)
        # The same question about another passage is a new problem, so it links nothing.
        if any(others) and not isinstance(example, Question):
            leader_of[group_of(others[0])] = group_of(first)
    return [group_of(text) for text in first_texts]


def _too_linked(examples: Sequence[Any], groups: list[Hashable]) -> ValueError:
    [(_, n_linked)] = Counter(groups).most_common(1)
    texts = Counter(text for example in examples for text in set(texts_of(example)))
    [(text, count)] = texts.most_common(1)
    return ValueError(
        say(
            "These examples cannot be split without a text on both sides. Shared texts link "
            "{n_linked:,} of the {n_examples:,}: for example, {text!r} is in {count:,}. Add "
            "examples whose texts are all new. If one text is the same in every row, read only the "
            'other: name its column with text_column=, and pass pair_column="".',
            n_linked=n_linked,
            n_examples=len(examples),
            text=text[:60],
            count=count,
        )
    )


def _classes(examples: Sequence[Any], groups: list[Hashable]) -> list[Hashable]:
    """Each example's class, or its band of scores. Tagged words and questions are one class."""
    labels: list[Any] = [getattr(example, "label", None) for example in examples]
    if not any(isinstance(label, float) for label in labels):
        return labels
    score_of = dict(zip(groups, labels))  # one score stands for each group
    n_groups_with = Counter(score_of.values())
    if len(n_groups_with) <= N_BANDS + 1 and min(n_groups_with.values()) >= 2:
        return [score_of[group] for group in groups]
    by_score = sorted(score_of, key=lambda group: score_of[group])
    n_bands = max(1, min(N_BANDS, len(by_score) // 5))
    band_of = {group: rank * n_bands // len(by_score) for rank, group in enumerate(by_score)}
    return [band_of[group] for group in groups]
