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


def draw_batch(tokens: Tokens, length: int, batch_size: int, generator: torch.Generator) -> Tensor:
    """Windows from random places in the tokens, as ids, (batch_size, length + 1).

    Each window is length + 1 neighbouring tokens. Its start is drawn by itself, and every start
    that leaves room for a whole window is equally likely. All the random numbers come from the
    generator. The tokens may be larger than the memory: use only `len(tokens)`, and one slice
    `tokens[a:b]` for each window.
    """
    n_starts = len(tokens) - length
    starts = torch.randint(n_starts, (batch_size,), generator=generator)
    rows = []
    for start in starts.tolist():
        rows.append(tokens[start : start + length + 1])
    return torch.stack(rows)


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
    micro_batches = batch.split(micro_batch_size)
    mean_loss = 0.0
    for number, rows in enumerate(micro_batches, start=1):
        share = len(rows) / len(batch)
        with averaging(model, number == len(micro_batches)):
            loss = loss_function(model, rows)
            (scale * share * loss).backward()
        mean_loss += share * loss.item()
    return mean_loss


def batch_loss(model: nn.Module, batch: Tensor, precision: torch.dtype = torch.float32) -> Tensor:
    """The mean loss of predicting each id of each window, but the first, from those before it.

    The batch may be on another device than the model. Unless the precision is float32, the model
    runs under `torch.autocast` with that type, and its parameters stay as they are. The loss is
    computed from the logits in float32. Returns a tensor with no axes.
    """
    device = device_of(model)
    batch = batch.to(device)
    inputs = batch[:, :-1]  # (batch, length)
    targets = batch[:, 1:]  # (batch, length)
    if precision == torch.float32:
        logits = model(inputs)  # (batch, length, vocab_size)
    else:
        with torch.autocast(device.type, dtype=precision):
            logits = model(inputs)
    return cross_entropy(logits.float(), targets)


class LossScaler:
    """Finds a factor for the loss that keeps float16's gradients from becoming 0 or infinite.

    The factor is the attribute `scale`. The attribute `good_steps` starts at 0, and counts the
    calls of `unscale` since the scale last changed. The caller may set both.
    """

    def __init__(self, scale: float = 65536.0, patience: int = 200) -> None:
        self.scale = scale
        self.patience = patience
        self.good_steps = 0

    def unscale(self, parameters: Iterable[Tensor]) -> bool:
        """Undo the scale in the gradients, and choose the next. Returns whether they are good.

        If all their numbers are finite, they are divided by the scale, in place. After `patience`
        such calls in a row, the scale then doubles. Otherwise the scale is halved, and if it is
        then below 1, a FloatingPointError is raised. `parameters` may be a generator, and a
        parameter's `.grad` may be None.
        """
        gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
        if not all(gradient.isfinite().all() for gradient in gradients):
            self.scale /= 2
            self.good_steps = 0
            if self.scale < 1:
                raise FloatingPointError("The gradients are not finite, even with no scaling.")
            return False

        for gradient in gradients:
            gradient /= self.scale
        self.good_steps += 1
        if self.good_steps == self.patience:
            self.scale *= 2
            self.good_steps = 0
        return True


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


def new_state(config: GPTConfig, settings: Settings, device: torch.device) -> State:
    """A run before its first step, with a GPT from `initialise` on the device.

    The starting weights and the generator depend on the settings' seed, and on nothing else.
    Afterwards, torch's own random numbers go on as if this had not been called. The optimiser has
    the settings' rate, weight_decay and betas. `in_parallel(model)` gives `parallel`, and
    `choose_precision` gives the precision.
    """
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.seed)
        model = GPT(config)
        initialise(model)
    model.to(device)
    optimiser = AdamW(
        model.parameters(), settings.rate, weight_decay=settings.weight_decay, betas=settings.betas
    )
    return State(
        model=model,
        parallel=in_parallel(model),
        optimiser=optimiser,
        generator=torch.Generator().manual_seed(settings.seed),
        scaler=LossScaler(),
        history=History(),
        precision=choose_precision(settings.precision, device),
    )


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
    rows, weight = own_share(batch)
    loss_function = partial(batch_loss, precision=state.precision)
    is_scaled = state.precision == torch.float16
    step = len(state.history.losses)

    # 1. Find the gradient.
    state.model.train()
    is_good = False
    while not is_good:
        state.optimiser.zero_grad()
        scale = weight * state.scaler.scale if is_scaled else weight
        own_loss = accumulate_gradients(
            state.parallel, rows, settings.micro_batch_size, loss_function, scale=scale
        )
        loss = mean_of(weight * own_loss)
        if not math.isfinite(loss):
            raise FloatingPointError(f"The loss is {loss} at step {step + 1}.")
        is_good = not is_scaled or state.scaler.unscale(state.model.parameters())

    # 2. Take one step against it.
    norm = clip_gradients(state.model.parameters(), settings.max_norm)
    if not math.isfinite(norm):
        raise FloatingPointError(f"The gradient's norm is {norm} at step {step + 1}.")
    warmup_steps = int(settings.warmup * settings.steps)
    state.optimiser.rate = learning_rate(step, settings.steps, warmup_steps, settings.rate)
    state.optimiser.step()
    state.history.losses.append(loss)


def save_checkpoint(state: State, description: dict[str, Any], folder: Path) -> None:
    """Save all that the run needs to go on, as the file CHECKPOINT in a folder that exists.

    The file holds the bytes that `encode_checkpoint` makes of a `Checkpoint`. If the program
    is killed at any moment, the file must be the earlier checkpoint or the new one, and whole.
    What a killed call leaves in the folder is gone after the next call.

    Optional: call `os.fsync` on the new file, so that it also survives a power cut.
    """
    checkpoint = Checkpoint(
        description=description,
        weights=dict(state.model.named_parameters()),
        optimiser=optimiser_state(state.optimiser, state.model),
        generator=state.generator.get_state(),
        scale=state.scaler.scale,
        good_steps=state.scaler.good_steps,
        losses=state.history.losses,
        validation=state.history.validation,
    )
    draft = folder / f"{CHECKPOINT}.draft"
    with draft.open("wb") as file:
        file.write(encode_checkpoint(checkpoint))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / CHECKPOINT)  # one act, which happens completely or not at all


def _load_weights(model: GPT, checkpoint: Checkpoint) -> None:
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            parameter.copy_(checkpoint.weights[name])


def restore_state(state: State, checkpoint: Checkpoint) -> None:
    """Change a state from `new_state`, in place, into the one that the checkpoint was made from.

    `restore_optimiser(optimiser, model, checkpoint.optimiser)` does that for the optimiser.
    """
    _load_weights(state.model, checkpoint)
    restore_optimiser(state.optimiser, state.model, checkpoint.optimiser)
    state.generator.set_state(checkpoint.generator)
    state.scaler.scale = checkpoint.scale
    state.scaler.good_steps = checkpoint.good_steps
    state.history.losses = list(checkpoint.losses)
    state.history.validation = dict(checkpoint.validation)


def load_model(folder: Path) -> GPT:
    """The GPT in a run's checkpoint, on the CPU and in eval mode.

    `read_checkpoint(folder)` reads the file. Its description holds the config, as a dict, under
    "config".
    """
    checkpoint = read_checkpoint(folder)
    config = GPTConfig(**checkpoint.description["config"])
    model = GPT(config)
    _load_weights(model, checkpoint)
    return model.eval()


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
    device = join_processes(device)
    description = describe(
        config, settings, train_tokens, validation_tokens, tokenizer_file, start_from
    )
    state = new_state(config, settings, device)

    with open_run(folder, description, tokenizer_file, start_from) as checkpoint:
        if checkpoint is not None:
            restore_state(state, checkpoint)
        steps_done = len(state.history.losses)
        for step in range(steps_done + 1, settings.steps + 1):
            batch = draw_batch(
                train_tokens, config.max_length, settings.batch_size, state.generator
            )
            take_step(state, batch, settings)

            if step % settings.save_every == 0 or step == settings.steps:
                loss = validation_loss(state.model, validation_tokens, settings)
                if not math.isfinite(loss):
                    raise FloatingPointError(f"The validation loss is {loss} after step {step}.")
                state.history.validation[step] = loss
                if is_first_process():
                    save_checkpoint(state, description, Path(folder))
            if on_step is not None:
                on_step(state.history)
    return state.history
