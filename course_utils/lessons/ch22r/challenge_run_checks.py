"""The checks of challenge_run.py. They watch a run's steps, and never read its files."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from course_utils.checker import Case, Step, call, folder_with, require, same
from course_utils.language import say
from course_utils.lessons.ch22r.watched_run import EXAMPLES, Killed, Model, Optimiser, Update

BATCH_SIZE, STEPS_OF_A_RUN, MOST_REPEATED = 5, 13, 5

WRONG_LOSS = say(
    "The gradient is not that of the mean loss over the batch's targets. Is the padding on the "
    "right, with IGNORE as its target? Does every target count equally?"
)
OLD_GRADIENTS = say(
    "The first step is right, but a later gradient is not. Is the old gradient cleared before "
    "each step?"
)
WRONG_SHARES = say(
    "The gradient is right for a whole batch, but not in micro-batches. Each must count by its "
    "share of the batch's targets, and none may be lost."
)
OTHER_BATCHES = say(
    "A resumed run reads other batches than a run that never stopped. It must go on from the "
    "same place in its random numbers."
)
OTHER_WEIGHTS = say("A resumed run does not start from the weights that it had at that step.")
OTHER_STEPS = say(
    "A resumed run has the right weights and batches, but takes other steps. The optimiser has a "
    "state too."
)
UNSAFE_SAVE = say(
    "A kill during a save could lose the run. Write a draft under another name, and let one "
    "rename put it in the checkpoint's place. Never read a draft."
)


@dataclass
class Run:
    """One call of the learner's function. A killed one has no losses."""

    model: Model
    updates: list[Update]
    losses: Any

    @property
    def batches(self) -> list[list[int]]:
        return [sorted(update.examples) for update in self.updates]


def run_in(
    folder: Path,
    part: Any,
    steps: int = STEPS_OF_A_RUN,
    micro_batch_size: int = 2,
    seed: int = 3,
    killed_after: int | None = None,
    is_resumed: bool = False,
) -> Run:
    model = Model(seed=int(is_resumed))  # a resumed run cannot rely on its new model's weights
    optimiser = Optimiser(model, killed_after)
    settings = (steps, BATCH_SIZE, micro_batch_size, seed)
    losses = None
    with suppress(Killed):
        losses = call(part.train_run, model, optimiser, copy.deepcopy(EXAMPLES), folder, *settings)
    return Run(model, optimiser.updates, losses)


def new_run(part: Any, **settings: Any) -> Run:
    with folder_with({}) as folder:
        return run_in(folder, part, **settings)


def has_right_gradient(update: Update) -> bool:
    return same(update.gradient, update.right_loss_and_gradient()[1])


def require_whole_batches(run: Run) -> None:
    require(
        len(run.updates) == STEPS_OF_A_RUN,
        say("A new run must call the optimiser's `step` exactly `steps` times."),
    )
    require(
        all(len(batch) == BATCH_SIZE and max(batch) < len(EXAMPLES) for batch in run.batches),
        say("In each step, the model must read the inputs of batch_size examples, once each."),
    )


def require_right_losses(run: Run) -> None:
    require(
        same(run.losses, [update.right_loss_and_gradient()[0] for update in run.updates]),
        say("The result must be a list of Python floats, with the loss of each step's batch."),
    )


def steps_rightly(part: Any) -> None:
    whole = new_run(part, micro_batch_size=BATCH_SIZE)
    require_whole_batches(whole)
    require(has_right_gradient(whole.updates[0]), WRONG_LOSS)
    require(all(has_right_gradient(update) for update in whole.updates), OLD_GRADIENTS)
    require_right_losses(whole)

    for size in (1, 2, 3):
        run = new_run(part, micro_batch_size=size)
        require(
            run.model.most_waiting <= size,
            say(
                "The model reads more than micro_batch_size examples before a backward pass, so "
                "the micro-batches save no memory."
            ),
        )
        require_whole_batches(run)
        require(all(has_right_gradient(update) for update in run.updates), WRONG_SHARES)
        require_right_losses(run)


def draws_rightly(part: Any) -> None:
    steps_rightly(part)  # if it does not, that is the thing to say
    before = torch.get_rng_state()
    run = new_run(part)
    require(
        torch.equal(torch.get_rng_state(), before),
        say("It uses or changes torch's own random numbers. Give the run a generator of its own."),
    )
    torch.rand(1)
    require(
        new_run(part).batches == run.batches,
        say("Two new runs with the same seed read different batches."),
    )
    require(
        new_run(part, seed=4).batches != run.batches,
        say("Two runs with different seeds read the same batches."),
    )
    require(
        len({example for batch in run.batches for example in batch}) == len(EXAMPLES)
        and len({tuple(batch) for batch in run.batches}) > 2,
        say("The same examples come again and again. Each step must draw anew from all of them."),
    )


def require_same_end(resumed: Run, unbroken: Run) -> None:
    start = len(unbroken.updates) - len(resumed.updates)
    if resumed.updates:
        require(resumed.batches == unbroken.batches[start:], OTHER_BATCHES)
        require(same(resumed.updates[0].table, unbroken.updates[start].table), OTHER_WEIGHTS)
    require(
        same(resumed.model.table.data, unbroken.model.table.data),
        OTHER_STEPS if resumed.updates else OTHER_WEIGHTS,
    )
    require(
        same(resumed.losses, unbroken.losses),
        say("A resumed run must return the losses of all its steps, also of the earlier ones."),
    )


def resumes(part: Any) -> None:
    draws_rightly(part)
    unbroken = new_run(part)
    for killed_after in (6, 7, 10, 11, 13):
        with folder_with({}) as folder:
            run_in(folder, part, killed_after=killed_after)
            resumed = run_in(folder, part, is_resumed=True)
            repeated = killed_after + len(resumed.updates) - STEPS_OF_A_RUN
            require(
                repeated <= MOST_REPEATED,
                say("After a kill, it repeats more than 5 steps. Does it save, and does it load?"),
            )
            require(repeated >= 0, say("After a kill, it leaves out some steps."))
            require_same_end(resumed, unbroken)

    with folder_with({}) as folder:
        run_in(folder, part, steps=3)
        longer = run_in(folder, part, is_resumed=True)
        again = run_in(folder, part, is_resumed=True)
    require(
        len(longer.updates) == STEPS_OF_A_RUN - 3 and not again.updates,
        say("A finished run must repeat no step, and leave none out. Is its last step saved?"),
    )
    require_same_end(longer, unbroken)
    require_same_end(again, unbroken)


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def kill(*_: object) -> None:
    raise Killed


@contextmanager
def killed_at_a_rename(part: Any) -> Iterator[None]:
    """The learner's file may have its own name for the function, from `from os import replace`."""
    names = getattr(part.train_run, "__globals__", {})
    own = {name: kill for name, value in names.items() if value is os.replace or value is os.rename}
    with patch("os.replace", kill), patch("os.rename", kill), patch.dict(names, own):
        yield


def saves_safely(part: Any) -> None:
    """The run is killed just before a rename, and what it was writing is cut in half."""
    resumes(part)
    with folder_with({}) as folder:
        run_in(folder, part, steps=6)
        before = contents(folder)
        with killed_at_a_rename(part):
            killed = run_in(folder, part, is_resumed=True)
        after = contents(folder)
        require(killed.losses is None, UNSAFE_SAVE)
        for path, data in after.items():
            if data != before.get(path):
                path.write_bytes(data[: len(data) // 2])
        try:
            resumed = run_in(folder, part, is_resumed=True)
        except Exception:  # whichever error its format gives for half a file
            resumed = killed
    require(resumed.losses is not None and len(resumed.updates) == STEPS_OF_A_RUN - 6, UNSAFE_SAVE)
    require_same_end(resumed, new_run(part))


TRAIN_RUN = Step(
    "train_run",
    cases=[
        Case(say("examples of different lengths, in micro-batches of any size"), steps_rightly),
        Case(say("runs with the same seed, and with another"), draws_rightly),
        Case(say("runs that are killed or finished, and are called again"), resumes),
        Case(say("a run that is killed while it saves"), saves_safely),
    ],
    mistakes={
        WRONG_LOSS: {
            "_padded([row for _, row in part], IGNORE)": "_padded([r for _, r in part], 0)"
        },
        OLD_GRADIENTS: {"optimiser.zero_grad()": "pass"},
        WRONG_SHARES: {
            "F.cross_entropy(logits.mT, targets, reduction='sum') / n_targets": (
                "F.cross_entropy(logits.mT, targets) * len(part) / len(batch)"
            )
        },
        OTHER_BATCHES: {"generator.set_state(saved['generator'])": "pass"},
        OTHER_WEIGHTS: {"model.load_state_dict(saved['model'])": "pass"},
        OTHER_STEPS: {"optimiser.load_state_dict(saved['optimiser'])": "pass"},
        UNSAFE_SAVE: {"folder / 'draft.pt'": "folder / 'checkpoint.pt'"},
    },
)

STEPS = [TRAIN_RUN]
