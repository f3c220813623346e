"""Whole-word masking, judged by what comes out. No case depends on the order of the draws."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from course_utils.checker import Case, Step, call, has_share, require, require_refusal
from course_utils.language import say

IGNORE = -100
SPECIAL = ["[UNK]", "[MASK]", "[SEP]", "[PAD]", "[CLS]"]
WORDS = [["go"], ["play", "##ing"], ["["], ["un", "##play", "##able"], ["#"]]
PIECES = [piece for word in WORDS for piece in word]
VOCAB = [*PIECES, *SPECIAL, *(f"word{i}" for i in range(187))]  # so the id 0 is an ordinary piece
MASK_ID = VOCAB.index("[MASK]")
SPECIAL_IDS = torch.tensor([VOCAB.index(token) for token in SPECIAL])
FIRST_IDS = torch.tensor([VOCAB.index(word[0]) for word in WORDS])
N_ROWS = 150

SPECIAL_TARGET = say("A special token has a label. Only the pieces of words can be targets.")
WRONG_LABEL = say("A label is neither -100 nor the original id at its place.")
OTHERS_CHANGED = say("A token with the label -100 is changed in the inputs. Only targets may be.")
SPECIAL_DRAWN = say("A target is replaced by a special token other than [MASK].")
WORD_SPLIT = say("Some pieces of a word are targets, and others are not. Choose whole words.")
WORDS_JOINED = say(
    "Neighbouring words are chosen together. Only a piece that starts with ## continues a word."
)
WRONG_RATE = say(
    "The words are not chosen as often as `rate` says. Every word has that probability, however "
    "many pieces it has."
)
WRONG_SHARES = say(
    "The targets are not 80% masked, 10% replaced and 10% unchanged. Draw a new random number "
    "for this decision, and look up the id of [MASK] in `vocab`."
)
SAME_ROWS = say("Equal rows always get the same targets. Each row needs its own random numbers.")


def batch(n_rows: int) -> Tensor:
    """Two rows in turn, each with 20 words. One is a pair, and the other has padding."""
    text = PIECES * 2
    pair = ["[CLS]", *text, "[SEP]", "[UNK]", "[MASK]", *text, "[SEP]"]
    padded = ["[CLS]", *text[1:], *text, "go", "[SEP]", "[PAD]", "[PAD]", "[PAD]"]
    rows = [[VOCAB.index(piece) for piece in row] for row in (pair, padded)]
    return torch.tensor([rows[i % 2] for i in range(n_rows)])


def masked(part: Any, ids: Tensor, rate: float) -> tuple[Tensor, Tensor]:
    """The inputs, and where the targets are, after the rules that hold for every single draw."""
    options = {} if rate == 0.15 else {"rate": rate}
    result = call(part.mask_words, ids, list(VOCAB), **options)
    is_pair = isinstance(result, tuple | list) and len(result) == 2
    require(
        is_pair and all(is_like(tensor, ids) for tensor in result),
        say("It should return the inputs and the labels: two tensors of ids, each (batch, seq)."),
    )
    inputs, labels = result
    is_target = labels != IGNORE
    require(not torch.isin(ids[is_target], SPECIAL_IDS).any(), SPECIAL_TARGET)
    require(torch.equal(labels[is_target], ids[is_target]), WRONG_LABEL)
    require(torch.equal(inputs[~is_target], ids[~is_target]), OTHERS_CHANGED)
    require(
        ((inputs >= 0) & (inputs < len(VOCAB))).all(),
        say("The inputs hold an id that is not in the vocabulary."),
    )
    visible = inputs[is_target & (inputs != MASK_ID)]
    require(not torch.isin(visible, SPECIAL_IDS).any(), SPECIAL_DRAWN)
    continues = ~torch.isin(ids, torch.cat([FIRST_IDS, SPECIAL_IDS]))
    differs = is_target[:, 1:] != is_target[:, :-1]
    require(not (differs & continues[:, 1:]).any(), WORD_SPLIT)
    return inputs, is_target


def is_like(tensor: Any, ids: Tensor) -> bool:
    return isinstance(tensor, Tensor) and (tensor.shape, tensor.dtype) == (ids.shape, ids.dtype)


def chosen_words(n_rows: int, rate: float) -> Callable[[Any], None]:
    def run(part: Any) -> None:
        ids = batch(n_rows)
        _, is_target = masked(part, ids, rate)
        kinds = [ids == first for first in FIRST_IDS]
        kinds.append(torch.isin(ids, FIRST_IDS))
        if n_rows > 2:  # equal rows are no independent draws, so their shares would say nothing
            require(len(is_target[::2].unique(dim=0)) > 1 or not is_target.any(), SAME_ROWS)
        require(all(has_share(is_target[kind], rate) for kind in kinds), WRONG_RATE)
        if rate == 0.5:
            for first in FIRST_IDS:
                follows_a_word = (ids[:, 1:] == first) & ~torch.isin(ids[:, :-1], SPECIAL_IDS)
                is_alike = is_target[:, 1:] == is_target[:, :-1]
                require(has_share(is_alike[follows_a_word], 0.5), WORDS_JOINED)

    return run


def shares(rate: float) -> Callable[[Any], None]:
    """Only first pieces count, since the pieces of a word may share one fate."""

    def run(part: Any) -> None:
        ids = batch(N_ROWS)
        inputs, is_target = masked(part, ids, rate)
        counted = is_target & torch.isin(ids, FIRST_IDS)
        is_masked = inputs[counted] == MASK_ID
        is_kept = inputs[counted] == ids[counted]
        is_replaced = ~is_masked & ~is_kept
        fates = [(is_masked, 0.8), (is_replaced, 0.1), (is_kept, 0.1)]
        require(all(has_share(happened, share) for happened, share in fates), WRONG_SHARES)
        replacements = inputs[counted][is_replaced]
        require(
            len(replacements.unique()) >= len(replacements) / 4,
            say("Only a few pieces replace the targets. Draw each from all the ordinary pieces."),
        )

    return run


def only_short_words(part: Any) -> None:
    _, is_target = masked(part, torch.tensor([[VOCAB.index("go")] * 3]), 1.0)
    require(is_target.all(), WRONG_RATE)


def two_calls(part: Any) -> None:
    (_, first), (_, second) = (masked(part, batch(4), 0.5) for _ in range(2))
    is_random = first.any() and not first[torch.isin(batch(4), FIRST_IDS)].all()
    require(
        not (is_random and torch.equal(first, second)),
        say("Every call chooses the same targets. Do not set a seed inside."),
    )


def refuses(part: Any) -> None:
    hint = say("A rate below 0 or above 1 should raise a ValueError.")
    require_refusal(hint, lambda: part.mask_words(batch(1), list(VOCAB), rate=1.5))
    require_refusal(hint, lambda: part.mask_words(batch(1), list(VOCAB), rate=-0.1))


def rows_at(n_rows: int, rate: float) -> str:
    return say("{rows} rows of 20 words, with rate={rate}", rows=n_rows, rate=rate)


MASK_WORDS = Step(
    "mask_words",
    cases=[
        Case(rows_at(2, 1.0), chosen_words(2, 1.0)),
        Case(rows_at(2, 0.0), chosen_words(2, 0.0)),
        Case(say("three words of one piece each, and no special token"), only_short_words),
        Case(rows_at(N_ROWS, 0.15), chosen_words(N_ROWS, 0.15)),
        Case(rows_at(N_ROWS, 0.5), chosen_words(N_ROWS, 0.5)),
        Case(rows_at(N_ROWS, 1.0), shares(1.0)),
        Case(rows_at(N_ROWS, 0.3), shares(0.3)),
        Case(say("two calls with the same ids"), two_calls),
        Case("rate=1.5, rate=-0.1", refuses),
    ],
    mistakes={
        SPECIAL_TARGET: {"(word_draw < rate) & is_ordinary[ids]": "word_draw < rate"},
        WRONG_LABEL: {"return inputs, labels": "return inputs, inputs.where(is_target, -100)"},
        OTHERS_CHANGED: {"is_target & (draw < 0.9)": "draw < 0.9"},
        SPECIAL_DRAWN: {"is_ordinary.nonzero().flatten()": "torch.arange(len(vocab))"},
        WORD_SPLIT: {"numbers.gather(1, word_numbers)": "numbers[:, 1:]"},
        WRONG_SHARES: {"draw = torch.rand(ids.shape)": "draw = word_draw"},
        SAME_ROWS: {"torch.rand(batch, seq + 1)": "torch.rand(seq + 1).expand(batch, -1)"},
    },
)

STEPS = [MASK_WORDS]
