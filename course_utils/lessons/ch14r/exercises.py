"""The review of generation: tell from a sampler's texts what is wrong with it."""

import random
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from course_utils.checker import Case, Step
from course_utils.language import say


def my_sampler_fault(write: Callable[..., list[int]]) -> str:
    def next_logits(ids: list[int]) -> Tensor:
        return torch.tensor([0.6, 0.3, 0.1]).log()  # whatever the text is

    first_tokens = {write(next_logits, 1, seed)[0] for seed in range(30)}
    text = write(next_logits, 500, 0)
    if len(first_tokens) == 1:
        return "greedy"
    if len(set(text)) == 1:
        return "seed"
    if 2 not in text:
        return "top-k"
    if text.count(0) / len(text) > 0.69:  # the temperature 0.5 turns 0.6 into 0.78
        return "temperature"
    return "healthy"


@dataclass(frozen=True)
class Sampler:
    """It draws with Python's generator, whose numbers are the same on every machine."""

    fault: str

    def __call__(
        self, next_logits: Callable[[list[int]], Tensor], n_tokens: int, seed: int
    ) -> list[int]:
        generator = random.Random(seed)
        temperature = 0.5 if self.fault == "temperature" else 1.0
        k = {"greedy": 1, "top-k": 2}.get(self.fault)
        ids = [0]
        for _ in range(n_tokens):
            if self.fault == "seed":
                generator.seed(seed)
            probs = (next_logits(list(ids)) / temperature).softmax(dim=-1).tolist()
            kept = sorted(range(len(probs)), key=probs.__getitem__, reverse=True)[:k]
            ids += generator.choices(kept, [probs[token] for token in kept])
        return ids[1:]


def with_fault(fault: str) -> Case:
    return Case(
        say("a sampler for which the answer is {fault!r}", fault=fault),
        lambda answer: answer.my_sampler_fault(Sampler(fault)),
    )


EXERCISES = [
    Step(
        "my_sampler_fault",
        cases=[with_fault(f) for f in ("healthy", "greedy", "seed", "top-k", "temperature")],
        mistakes={
            say(
                "A seed that is set at every step is mistaken for greedy search. One text cannot "
                "tell them apart, so try many seeds."
            ): {"len(first_tokens) == 1": "len(set(text)) == 1"},
            say(
                "A low temperature is mistaken for a healthy sampler. Work out the shares that you "
                "expect from each, and draw enough tokens to tell them apart."
            ): {"0.69": "0.95"},
        },
        solution=my_sampler_fault,
        exact_types=False,
    )
]
