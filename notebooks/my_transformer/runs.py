"""A training run that outlasts a sitting: it can be stopped at any moment, and resumed.

A batch is a tensor of ids, (batch, length + 1). A run lives in a folder, which holds one
checkpoint. The same code runs alone, or as several processes under `torchrun`.
"""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from .devices import device_of
from .gpt import GPT, GPTConfig, initialise
from .run_curves import History, validation_loss
from .run_files import CHECKPOINT, Checkpoint, encode_checkpoint, read_checkpoint
from .run_folder import Tokens, describe, open_run
from .run_optimiser import optimiser_state, restore_optimiser
from .run_processes import (
    averaging,
    in_parallel,
    is_first_process,
    join_processes,
    mean_of,
    own_share,
)
from .run_settings import Settings, choose_precision
from .training import AdamW, clip_gradients, cross_entropy, learning_rate


# Chapter 21: check_part("runs", step="draw_batch")
def draw_batch(tokens: Tokens, length: int, batch_size: int, generator: torch.Generator) -> Tensor:
    """Windows from random places in the tokens, as ids, (batch_size, length + 1).

    Each window is length + 1 neighbouring tokens. Its start is drawn by itself, and every start
    that leaves room for a whole window is equally likely. All the random numbers come from the
    generator. The tokens may be larger than the memory: use only `len(tokens)`, and one slice
    `tokens[a:b]` for each window.
    """
    raise NotImplementedError


# Chapter 21: check_part("runs", step="accumulate_gradients")
def accumulate_gradients(
    model: nn.Module,
    batch: Tensor,
    micro_batch_size: int,
    loss_function: Callable[[Any, Tensor], Tensor],
    scale: float = 1.0,
) -> float:
    """Add the gradient of scale * (the batch's mean loss) to each `.grad`, in little memory.

    `loss_function(model, rows)` gives the mean loss of some rows. Give it micro_batch_size rows at
    a time, in order, and finish with one micro-batch before you start the next. The last one may
    be smaller. Returns the mean loss of the whole batch, without the scale, as a Python float.

    Compute each micro-batch's loss and gradient inside `with averaging(model, is_last):`, so that
    several processes exchange their gradients only once, after the last one.
    """
    raise NotImplementedError


# Chapter 21: check_part("runs", step="batch_loss")
def batch_loss(model: nn.Module, batch: Tensor, precision: torch.dtype = torch.float32) -> Tensor:
    """The mean loss of predicting each id of each window, but the first, from those before it.

    The batch may be on another device than the model. Unless the precision is float32, the model
    runs under `torch.autocast` with that type, and its parameters stay as they are. The loss is
    computed from the logits in float32. Returns a tensor with no axes.
    """
    raise NotImplementedError


# Chapter 21: check_part("runs", step="LossScaler")
class LossScaler:
    """Finds a factor for the loss that keeps float16's gradients from becoming 0 or infinite.

    The factor is the attribute `scale`. The attribute `good_steps` starts at 0, and counts the
    calls of `unscale` since the scale last changed. The caller may set both.
    """

    def __init__(self, scale: float = 65536.0, patience: int = 200) -> None:
        raise NotImplementedError

    def unscale(self, parameters: Iterable[Tensor]) -> bool:
        """Undo the scale in the gradients, and choose the next. Returns whether they are good.

        If all their numbers are finite, they are divided by the scale, in place. After `patience`
        such calls in a row, the scale then doubles. Otherwise the scale is halved, and if it is
        then below 1, a FloatingPointError is raised. `parameters` may be a generator, and a
        parameter's `.grad` may be None.
        """
        raise NotImplementedError


@dataclass
class State:
    """All that a run has in memory. The number of steps so far is `len(history.losses)`."""

    model: GPT
    parallel: nn.Module  # the model, wrapped so that several processes average their gradients
    optimiser: AdamW
    generator: torch.Generator  # draws the batches
    scaler: LossScaler
    history: History
    precision: torch.dtype


# Chapter 21: check_part("runs", step="new_state")
def new_state(config: GPTConfig, settings: Settings, device: torch.device) -> State:
    """A run before its first step, with a GPT from `initialise` on the device.

    The starting weights and the generator depend on the settings' seed, and on nothing else.
    Afterwards, torch's own random numbers go on as if this had not been called. The optimiser has
    the settings' rate, weight_decay and betas. `in_parallel(model)` gives `parallel`, and
    `choose_precision` gives the precision.
    """
    raise NotImplementedError


# Chapter 21: check_part("runs", step="take_step")
def take_step(state: State, batch: Tensor, settings: Settings) -> None:
    """One step of AdamW on the batch, in training mode. Its loss is added to the history.

    The gradient is that of this batch's `batch_loss` alone, in the state's precision and in
    micro-batches, clipped to max_norm. The rate comes from `learning_rate`, with a warm-up that is
    rounded down. In float16, and only then, the loss is scaled by the state's scaler, and the
    gradient is computed again until it is good. If the loss or the gradient's norm is not finite,
    raise a FloatingPointError before any parameter changes.

    With several processes, each gets the same batch. `rows, weight = own_share(batch)` gives this
    one's rows, and the factor for their loss and gradient. Run `state.parallel` on them, whose
    `backward` averages the gradients of all the processes. `mean_of(number)` averages a number.
    """
    raise NotImplementedError


# Chapter 21: check_part("runs", step="checkpoints")
def save_checkpoint(state: State, description: dict[str, Any], folder: Path) -> None:
    """Save all that the run needs to go on, as the file CHECKPOINT in a folder that exists.

    The file holds the bytes that `encode_checkpoint` makes of a `Checkpoint`. If the program
    is killed at any moment, the file must be the earlier checkpoint or the new one, and whole.
    What a killed call leaves in the folder is gone after the next call.

    Optional: call `os.fsync` on the new file, so that it also survives a power cut.
    """
    raise NotImplementedError


# Chapter 21: check_part("runs", step="checkpoints")
def restore_state(state: State, checkpoint: Checkpoint) -> None:
    """Change a state from `new_state`, in place, into the one that the checkpoint was made from.

    `restore_optimiser(optimiser, model, checkpoint.optimiser)` does that for the optimiser.
    """
    raise NotImplementedError


# Chapter 21: check_part("runs", step="checkpoints")
def load_model(folder: Path) -> GPT:
    """The GPT in a run's checkpoint, on the CPU and in eval mode.

    `read_checkpoint(folder)` reads the file. Its description holds the config, as a dict, under
    "config".
    """
    raise NotImplementedError


# Chapter 21: check_part("runs", step="run")
def run(
    config: GPTConfig,
    train_tokens: Tokens,
    validation_tokens: Tokens,
    folder: Path,
    settings: Settings,
    device: torch.device | str = "cpu",
    on_step: Callable[[History], None] | None = None,
    tokenizer_file: Path | None = None,
    start_from: Path | None = None,
) -> History:
    """Start a run in the folder, or resume the one that is there. Returns the whole run's curves.

    It takes the steps that are still missing, each on one `draw_batch` of the config's max_length.
    After every save_every steps of the whole run, and after its last step, the `validation_loss`
    goes into the history, under the number of steps so far. Then the first process saves a
    checkpoint. But if that loss is not finite, a FloatingPointError is raised.
    `on_step(history)` is called at the end of every step.

    Three helpers prepare it. `join_processes(device)` comes first, and gives the device to use.
    `describe` gives the run's description. `open_run` holds the folder for as long as you train,
    and gives the checkpoint to go on from, or None.
    """
    raise NotImplementedError
