"""The review of BERT: tell from an encoder's behaviour what is wrong with it."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from course_utils.checker import Case, Step, numbers, require
from course_utils.language import say


def my_encoder_fault(encode: Callable[[list[str]], Tensor], words: list[str]) -> str:
    def is_same(a: Tensor, b: Tensor) -> bool:
        return torch.allclose(a, b, atol=1e-4)

    first, second, third = words[:3]
    states = encode([first, second])  # the rows are [CLS], first and second
    new_start = encode([third, second])
    swapped = encode([second, first])
    if is_same(states, new_start):
        return "tokeniser"
    if is_same(states[2], new_start[2]):
        return "isolated"
    if is_same(states[0], new_start[0]):
        return "causal"
    if is_same(states[0], swapped[0]):
        return "positions"
    return "healthy"


WORDS = ["we", "read", "old", "books", "at", "home"]
D_MODEL = 8


@dataclass(frozen=True)
class Encoder:
    """One layer of attention with a residual connection, and with one of the faults."""

    fault: str

    def __call__(self, words: list[str]) -> Tensor:
        require(
            isinstance(words, list | tuple) and all(word in WORDS for word in words),
            say("`encode` takes a list of words, and each must be one of `words`."),
        )
        ids = [0 if self.fault == "tokeniser" else 2 + WORDS.index(word) for word in words]
        x = numbers(2 + len(WORDS), D_MODEL)[[1, *ids]]  # (seq, d_model)
        seq = len(x)
        if self.fault != "positions":
            x = x + torch.cat([numbers(1, D_MODEL, seed=place) for place in range(seq)])
        everything = torch.ones(seq, seq, dtype=torch.bool)
        masks = {"causal": everything.tril(), "isolated": torch.eye(seq, dtype=torch.bool)}
        scores = (x @ x.T / D_MODEL).masked_fill(~masks.get(self.fault, everything), -torch.inf)
        states = x + scores.softmax(dim=-1) @ x
        if self.fault == "positions":  # as when a sum is taken in another order, but on every CPU
            order = sum(place * token for place, token in enumerate(ids))
            states = states + 1e-6 * numbers(seq, D_MODEL, seed=order)
        return states


def with_fault(fault: str) -> Case:
    return Case(
        say("an encoder for which the answer is {fault!r}", fault=fault),
        lambda answer: answer.my_encoder_fault(Encoder(fault), list(WORDS)),
    )


EXERCISES = [
    Step(
        "my_encoder_fault",
        cases=[with_fault(f) for f in ("healthy", "tokeniser", "isolated", "causal", "positions")],
        mistakes={
            say(
                "An encoder without positions is mistaken for a healthy one. Swap two words, and "
                "allow for rounding when you compare."
            ): {"torch.allclose(a, b, atol=1e-4)": "torch.equal(a, b)"},
            say(
                "Isolated tokens are mistaken for a causal mask. Neither lets [CLS] see a word, "
                "but under a causal mask a later word sees an earlier one."
            ): {"is_same(states[2], new_start[2])": "False"},
            say(
                "A faulty tokeniser is mistaken for isolated tokens. Even an isolated token's own "
                "state changes when its word does."
            ): {"is_same(states, new_start)": "False"},
        },
        solution=my_encoder_fault,
        exact_types=False,
    )
]
