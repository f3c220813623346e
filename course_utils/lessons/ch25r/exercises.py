"""The review of the electives: tell from a loss's gradient what is wrong with it."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from course_utils.checker import Case, Step
from course_utils.language import say


def my_loss_fault(loss_of: Callable[[Tensor, Tensor], Tensor]) -> str:
    log_probs = torch.full((2, 3), -1.0, requires_grad=True)  # two replies of three tokens
    rewards = torch.tensor([1.0, 0.0])
    loss = loss_of(log_probs, rewards)
    [gradient] = torch.autograd.grad(loss, log_probs)  # (2, 3)
    winner, loser = -gradient  # an update goes against the gradient
    if winner[0] == 0:
        return "first"
    if winner[-1] == 0:
        return "last"
    if winner.sum() < 0:
        return "sign"
    if loser.sum() == 0:
        return "baseline"
    return "healthy"


@dataclass(frozen=True)
class Loss:
    """REINFORCE for one group of replies, with one of the faults."""

    fault: str

    def __call__(self, log_probs: Tensor, rewards: Tensor) -> Tensor:
        rewards = rewards.to(log_probs.dtype)
        advantages = rewards if self.fault == "baseline" else rewards - rewards.mean()
        counted = {"first": log_probs[:, 1:], "last": log_probs[:, :-1]}.get(self.fault, log_probs)
        gain = (advantages * counted.sum(dim=1)).mean()
        return gain if self.fault == "sign" else -gain


def with_fault(fault: str) -> Case:
    return Case(
        say("a loss for which the answer is {fault!r}", fault=fault),
        lambda answer: answer.my_loss_fault(Loss(fault)),
    )


EXERCISES = [
    Step(
        "my_loss_fault",
        cases=[with_fault(f) for f in ("healthy", "sign", "baseline", "first", "last")],
        mistakes={
            say(
                "The healthy loss and the wrong sign are exchanged. An update goes against the "
                "gradient, so a token with a negative gradient becomes likelier."
            ): {"-gradient": "gradient"},
            say(
                "A missing baseline is mistaken for a healthy loss. Look at a reply with the "
                "reward 0, in a group whose mean reward is above 0."
            ): {"loser.sum() == 0": "False"},
        },
        solution=my_loss_fault,
        exact_types=False,
    )
]
