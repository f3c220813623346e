"""A model and an optimiser that record what a learner's training loop does with them."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_utils.checker import numbers, require
from course_utils.language import say

IGNORE, VOCAB_SIZE = -100, 9

# Each starts with its own number, by which it is known in a batch. The id 0 is a real token.
EXAMPLES = [
    ([0, 7, 8], [IGNORE, IGNORE, 0]),
    ([1, 6, 2, 0, 5, 3, 8], [IGNORE, 2, 0, 5, 3, 8, 4]),
    ([2], [7]),
    ([3, 8, 8, 1, 4], [8, IGNORE, IGNORE, 4, 6]),
    ([4, 0, 6, 7], [IGNORE, 6, 7, 1]),
    ([5, 2, 3, 3, 7, 6], [IGNORE, IGNORE, IGNORE, IGNORE, 6, 0]),
]


class Killed(BaseException):
    """Stands for the end of the program."""


class Model(nn.Module):
    """A causal model. Padding on the left would change its logits."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.table = nn.Parameter(numbers(VOCAB_SIZE, VOCAB_SIZE, seed=seed))
        self.read: list[int] = []  # the examples since the last step
        self.waiting = 0  # how many of them wait for a backward pass
        self.most_waiting = 0

    def forward(self, ids: Tensor) -> Tensor:
        require(ids.dim() == 2, say("The model takes a batch of ids, of shape (batch, seq)."))
        logits = F.embedding(ids, self.table).cumsum(dim=1)  # this refuses a negative id
        if logits.requires_grad:
            self.read += ids[:, 0].tolist()
            self.waiting += len(ids)
            self.most_waiting = max(self.most_waiting, self.waiting)
            logits.register_hook(lambda _: setattr(self, "waiting", 0))
        return logits


@dataclass(frozen=True)
class Update:
    """What one step was given."""

    examples: list[int]
    table: Tensor
    gradient: Tensor | None

    def right_loss_and_gradient(self) -> tuple[float, Tensor]:
        table = self.table.clone().requires_grad_()
        batch = [EXAMPLES[i] for i in self.examples]
        logits = torch.cat([table[inputs].cumsum(dim=0) for inputs, _ in batch])
        targets = torch.tensor([target for _, row in batch for target in row])
        loss = F.cross_entropy(logits, targets)
        return loss.item(), torch.autograd.grad(loss, table)[0]


class Optimiser:
    """Gradient descent with a running average. Importing torch's own would take seconds."""

    def __init__(self, model: Model, killed_after: int | None) -> None:
        self.model = model
        self.killed_after = killed_after
        self.average = torch.zeros_like(model.table)
        self.updates: list[Update] = []

    def zero_grad(self, set_to_none: bool = True) -> None:
        self.model.zero_grad(set_to_none)

    @torch.no_grad()
    def step(self) -> None:
        table = self.model.table
        gradient = None if table.grad is None else table.grad.clone()
        self.updates.append(Update(self.model.read, table.clone(), gradient))
        self.model.read = []
        if gradient is not None:
            self.average.lerp_(gradient, 0.2)
        table.sub_(self.average)
        if len(self.updates) == self.killed_after:
            raise Killed

    def state_dict(self) -> dict[str, Any]:
        return {"state": {0: {"exp_avg": self.average}}, "param_groups": [{"params": [0]}]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.average.copy_(state["state"][0]["exp_avg"])
