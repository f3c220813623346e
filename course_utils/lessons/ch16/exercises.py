"""Your own GPT."""

import torch
from torch import Tensor

from course_utils.checker import Axis, Inputs, between, exercise, integers, one_of, untied
from course_utils.language import say


def my_bigram_probs(counts: Tensor) -> Tensor:
    smoothed = counts + 1  # (vocab, vocab)
    totals = smoothed.sum(dim=1, keepdim=True)  # (vocab, 1)
    return smoothed / totals


def my_gpt_size(vocab_size: int, d_model: int, n_layers: int, max_length: int) -> int:
    tables = (vocab_size + max_length) * d_model
    block = 12 * d_model**2 + 13 * d_model
    last_norm = 2 * d_model
    return tables + n_layers * block + last_norm


def my_target_ranks(logits: Tensor, target: int) -> Tensor:
    target_logits = logits[:, target]  # (depths,)
    is_ahead = logits > target_logits[:, None]  # (depths, vocab)
    return 1 + is_ahead.sum(dim=1)


_TIED = torch.tensor([[1.0, 3, 2, 0], [2, 1, 2, 2], [0, 1, 5, 4]])

EXERCISES = [
    exercise(
        my_bigram_probs,
        inputs=Inputs(
            counts=lambda draw: integers("vocab vocab", 0, 8)(draw).float(),
            axes={"vocab": Axis(low=2)},
        ),
        cases=[(torch.tensor([[0.0, 5, 2], [0, 0, 0], [7, 1, 1]]),)],  # nothing follows token 1
        mistakes={
            say("A pair that was never seen gets no probability. Add 1 to every count first."): {
                "counts + 1": "counts"
            },
            say(
                "Your columns sum to 1. A row is the distribution after one token, so divide each "
                "row by its own total."
            ): {"dim=1": "dim=0"},
            say("The totals of the rows were lined up with the columns. Use keepdim=True."): {
                "keepdim=True": "keepdim=False"
            },
            say("You divided by the total of the whole table. Each row has its own total."): {
                "dim=1": "dim=None"
            },
            say(
                "You divided by the totals of the counts as they were. Take the totals after "
                "adding 1."
            ): {"smoothed.sum": "counts.sum"},
        },
    ),
    exercise(
        my_gpt_size,
        inputs=Inputs(
            vocab_size=between(10, 99),
            d_model=between(4, 9),
            n_layers=one_of(2, 1, 3),
            max_length=between(3, 32),
        ),
        mistakes={
            say("The token table is counted twice. The output uses the same table as the input."): {
                "vocab_size": "2 * vocab_size"
            },
            say("The table of positions is left out. GPT learns it, so it has parameters."): {
                "max_length": "0"
            },
            say("The norm after the last block is left out. It has a weight and a bias."): {
                "2 * d_model": "0"
            },
            say("Only one block is counted. Each block has its own parameters."): {
                "n_layers * block": "block"
            },
        },
    ),
    exercise(
        my_target_ranks,
        inputs=Inputs(
            logits=untied("depths vocab"),
            target=lambda draw: draw.random.randrange(draw.size("vocab")),
            axes={"depths": Axis(low=2), "vocab": Axis(low=3)},
        ),
        cases=[(_TIED, 2), (_TIED, 0)],
        mistakes={
            say("You count the ranks from 0. The likeliest token has rank 1."): {
                "1 + is_ahead.sum(dim=1)": "is_ahead.sum(dim=1)"
            },
            say("You count the tokens with a lower logit. Count those with a higher one."): {
                "logits > target_logits[:, None]": "logits < target_logits[:, None]"
            },
            say(
                "A token with an equal logit is counted as ahead. Count only the higher logits."
            ): "return (logits >= logits[:, [target]]).sum(dim=1)",
        },
    ),
]
