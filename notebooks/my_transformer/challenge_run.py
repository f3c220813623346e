"""A challenge: a training run that can be stopped, from a blank file. It imports no other part."""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

IGNORE = -100  # a target that does not count in the loss

Example = tuple[list[int], list[int]]  # the inputs and the targets, which are equally long


# Chapter 22r: check_part("challenge_run", step="train_run")
def train_run(
    model: nn.Module,
    optimiser: Any,
    examples: list[Example],
    folder: Path,
    steps: int,
    batch_size: int,
    micro_batch_size: int,
    seed: int,
) -> list[float]:
    """Train the model in place until the run has `steps` steps. Returns the loss of every one.

    `model(ids)` takes (batch, seq), and gives logits, (batch, seq, vocab_size). It is causal, is on
    the CPU, and has no dropout. The optimiser has `zero_grad`, `step`, `state_dict` and
    `load_state_dict`, as torch's do. The examples differ in length, and each has a target that
    counts. There are at least batch_size of them.

    A step uses batch_size random examples. Its loss is the mean cross-entropy over all their
    targets that count, and the optimiser gets exactly the gradient of that loss. The model reads
    at most micro_batch_size examples between two backward passes. The batches depend on `seed`,
    and torch's own random numbers are neither used nor changed.

    The folder exists, and is empty for a new run. The program may be killed at any moment, and be
    called again with a new model and a new optimiser, perhaps for more steps. It then repeats 5
    steps at most, and ends with the weights and all the losses of a run that never stopped. A
    finished run repeats none. Save in any format, but a checkpoint gets its name by a rename.
    """
    raise NotImplementedError
