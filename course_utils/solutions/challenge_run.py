"""A challenge: a training run that can be stopped, from a blank file. It imports no other part."""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

IGNORE = -100  # a target that does not count in the loss

Example = tuple[list[int], list[int]]  # the inputs and the targets, which are equally long


def _padded(rows: list[list[int]], value: int) -> Tensor:
    tensors = [torch.tensor(row) for row in rows]
    return nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=value)


def _add_gradient(model: nn.Module, batch: list[Example], micro_batch_size: int) -> float:
    """Returns the loss. Every target of the batch counts equally, whichever part it is in."""
    n_targets = sum(len(row) - row.count(IGNORE) for _, row in batch)
    loss = 0.0
    for start in range(0, len(batch), micro_batch_size):
        part = batch[start : start + micro_batch_size]
        inputs = _padded([row for row, _ in part], 0)  # (micro_batch, seq)
        targets = _padded([row for _, row in part], IGNORE)
        logits = model(inputs)  # (micro_batch, seq, vocab_size)
        share = F.cross_entropy(logits.mT, targets, reduction="sum") / n_targets
        share.backward()
        loss += share.item()
    return loss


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
    path = folder / "checkpoint.pt"
    draft = folder / "draft.pt"
    generator = torch.Generator().manual_seed(seed)
    losses = []
    if path.exists():
        saved = torch.load(path, weights_only=True)  # so that the file cannot run code
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
        generator.set_state(saved["generator"])
        losses = saved["losses"]

    while len(losses) < steps:
        chosen = torch.randint(len(examples), (batch_size,), generator=generator)
        batch = [examples[i] for i in chosen]
        optimiser.zero_grad()
        losses.append(_add_gradient(model, batch, micro_batch_size))
        optimiser.step()

        if len(losses) % 5 == 0 or len(losses) == steps:
            state = {
                "model": model.state_dict(),
                "optimiser": optimiser.state_dict(),
                "generator": generator.get_state(),
                "losses": losses,
            }
            torch.save(state, draft)
            draft.replace(path)
    return losses
