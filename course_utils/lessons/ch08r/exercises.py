"""Review: the Transformer."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from course_utils.checker import exercise, numbers
from course_utils.language import say
from course_utils.layers import sinusoidal_positions


def my_decoder_diagnosis(model: Callable[[Tensor], Tensor]) -> str:
    def differ(a: Tensor, b: Tensor) -> bool:
        distance = (a - b).norm().item()
        return distance > 0.001  # rounding gives far less

    # Each probe keeps the logits at the digit 3, which are (vocab,).
    alone = model(torch.tensor([[1, 2, 3]]))[0, 2]
    again = model(torch.tensor([[1, 2, 3]]))[0, 2]
    in_first_row = model(torch.tensor([[1, 2, 3], [7, 8, 9]]))[0, 2]
    in_second_row = model(torch.tensor([[7, 8, 9], [1, 2, 3]]))[1, 2]
    before_another = model(torch.tensor([[1, 2, 3, 4]]))[0, 2]
    reordered = model(torch.tensor([[2, 1, 3]]))[0, 2]

    # The order matters, since an earlier fault can fail a later probe too.
    if differ(alone, again):
        return "dropout"
    if differ(alone, in_first_row):
        return "norm"
    if differ(in_first_row, in_second_row):
        return "rows"
    if differ(alone, before_another):
        return "mask"
    if not differ(alone, reordered):
        return "positions"
    return "healthy"


@dataclass(frozen=True)
class Model:
    """One layer of attention, with fixed weights, for the ten digits."""

    fault: str | None

    def __call__(self, ids: Tensor) -> Tensor:
        batch, seq = ids.shape
        x = numbers(10, 16)[ids]  # (batch, seq, d_model)
        if self.fault == "rows":
            x = x + sinusoidal_positions(batch, 16)[:, None]
        elif self.fault != "positions":
            x = x + sinusoidal_positions(seq, 16)

        q, k, v = (x @ numbers(16, 16, seed=seed) / 6 for seed in range(3))
        x = x + F.scaled_dot_product_attention(q, k, v, is_causal=self.fault != "mask")
        x = F.dropout(x, 0.3, training=self.fault == "dropout")

        axes = (0, 1) if self.fault == "norm" else (2,)
        variance, mean = torch.var_mean(x, dim=axes, correction=0, keepdim=True)
        x = (x - mean) / (variance + 1e-5).sqrt()
        return x @ numbers(16, 10) / 4


EXERCISES = [
    exercise(
        my_decoder_diagnosis,
        cases=[(Model(fault),) for fault in (None, "dropout", "norm", "rows", "mask", "positions")],
        mistakes={
            say(
                "It mistakes dropout for a norm across the batch. Dropout fails every comparison, "
                "so first give the same input twice."
            ): {"differ(alone, again)": "False"},
            say(
                "It mistakes a norm across the batch for a missing mask. That norm lets later "
                "tokens in too, so first put the sentence beside a different one."
            ): {"differ(alone, in_first_row)": "False"},
            say(
                "It takes positions that follow the rows for missing ones. Both lose the order of "
                "the words, so first put the same sentence in two rows."
            ): {"differ(in_first_row, in_second_row)": "False"},
            say(
                "It does not notice a missing mask. Change or add a later token, and compare the "
                "logits of an earlier one."
            ): {"differ(alone, before_another)": "False"},
            say(
                "It does not notice missing positions. Swap two earlier tokens, and compare only "
                "the last position, which sees them both."
            ): {"not differ(alone, reordered)": "False"},
        },
    ),
]
