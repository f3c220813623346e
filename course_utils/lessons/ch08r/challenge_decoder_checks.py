"""The checks of challenge_decoder.py. They ask for properties, and compare no numbers."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_utils.checker import Case, Finding, Step, call, is_finite, require, require_repeatable
from course_utils.language import say
from course_utils.lessons.any_model import SEQUENCE_LAYERS, disturbed, require_a_model
from course_utils.solutions.training import AdamW

VOCAB_SIZE, LENGTH = 8, 6
MOST_STEPS = 400
ROUNDING = 1e-4  # of the largest logit. Anything less is no change

NOT_FINITE = say("The logits hold NaN or infinity. Does the mask leave a query with no key?")
OTHER_ROWS = say(
    "A row's logits depend on the other rows of its batch, or on its place among them."
)
LOOKS_AHEAD = say("The model looks ahead: a later token changes the logits of an earlier position.")
NO_CONTEXT = say("The first token has no effect on the last position. Does attention reach it?")
NO_ORDER = say("The order of the earlier tokens has no effect. The model needs their positions.")


def new_model(part: Any, vocab_size: int = VOCAB_SIZE, max_length: int = LENGTH) -> nn.Module:
    model = call(part.make_model, vocab_size, max_length)
    require_a_model(model)
    return model


def random_ids(batch: int) -> Tensor:
    return torch.randint(VOCAB_SIZE, (batch, LENGTH))


def logits_of(model: nn.Module, ids: Tensor, vocab_size: int = VOCAB_SIZE) -> Tensor:
    logits = call(model, ids)
    shape = (*ids.shape, vocab_size)
    require(
        isinstance(logits, Tensor) and logits.shape == shape,
        say("The model must return one tensor of logits, of shape {shape}.", shape=shape),
    )
    require(is_finite(logits), NOT_FINITE)
    return logits


def differ(a: Tensor, b: Tensor) -> bool:
    return bool((a - b).abs().max() > ROUNDING * a.abs().max())


def any_size(part: Any) -> None:
    for vocab_size, max_length in [(5, 3), (300, 70)]:
        model = new_model(part, vocab_size, max_length)
        for batch, seq in [(1, 1), (4, 2), (2, max_length)]:
            logits_of(model, torch.full((batch, seq), vocab_size - 1), vocab_size)


def behaves_well(part: Any) -> None:
    """In this order, because a fault of an earlier kind would also fail the later probes."""
    model = disturbed(new_model(part))
    ids = random_ids(16)
    logits = logits_of(model, ids)
    require_repeatable(model, ids)
    require(not differ(logits[-2:], logits_of(model, ids[-2:])), OTHER_ROWS)
    for seq in range(1, LENGTH):
        changed = torch.cat([ids[:, :seq], (ids[:, seq:] + 1) % VOCAB_SIZE], dim=1)
        require(not differ(logits[:, :seq], logits_of(model, changed)[:, :seq]), LOOKS_AHEAD)
        require(
            not differ(logits[:, :seq], logits_of(model, ids[:, :seq])),
            say("A position's logits depend on how many tokens come after it."),
        )

    other_start = torch.cat([(ids[:, :1] + 1) % VOCAB_SIZE, ids[:, 1:]], dim=1)
    require(differ(logits[:, -1], logits_of(model, other_start)[:, -1]), NO_CONTEXT)
    reordered = torch.cat([ids[:, :-1].flip(1), ids[:, -1:]], dim=1)
    require(differ(logits[:, -1], logits_of(model, reordered)[:, -1]), NO_ORDER)


def learns(part: Any) -> None:
    behaves_well(part)  # if it does not, that is the thing to say, and no training is needed
    model = new_model(part)
    optimiser = AdamW(model.parameters(), 0.003, weight_decay=0.0)
    for step in range(1, MOST_STEPS + 1):
        ids = random_ids(32)
        model.train()
        logits = model(ids)
        loss = F.cross_entropy(logits[:, 1:].mT, ids[:, :-1])
        model.zero_grad()
        loss.backward()
        optimiser.step()
        if step % 10 == 0 and share_right(model) >= 0.9:
            require_logits(model)
            return
    raise Finding(
        say(
            "After {steps} steps, it still cannot name the previous token. Can a token tell the "
            "positions apart, and are all the layers among the model's parameters?",
            steps=MOST_STEPS,
        )
    )


@torch.no_grad()
def share_right(model: nn.Module) -> float:
    ids = random_ids(64)
    answers = logits_of(model.eval(), ids).argmax(dim=-1)
    return float((answers[:, 1:] == ids[:, :-1]).float().mean())


def require_logits(model: nn.Module) -> None:
    logits = logits_of(model, random_ids(4))
    require(
        logits.min() < 0 or differ(torch.ones(4, LENGTH), logits.sum(dim=-1)),
        say("The model returns probabilities. Return the logits: the loss applies softmax itself."),
    )


MAKE_MODEL = Step(
    "make_model",
    cases=[
        Case(say("vocabularies, batches and rows of several sizes"), any_size),
        Case(say("random rows, changed in one way at a time"), behaves_well),
        Case(say("training it to name the previous token"), learns),
    ],
    by_hand=SEQUENCE_LAYERS,
    mistakes={
        NOT_FINITE: {"everything.tril()": "everything.tril(-1)"},
        OTHER_ROWS: {"self.mlp(x)": "self.mlp(x - x.mean(dim=0))"},
        LOOKS_AHEAD: {"everything.tril()": "everything"},
        NO_CONTEXT: {"x + self.attention(x)": "x"},
        NO_ORDER: {"self.token(ids) + self.position(places)": "self.token(ids)"},
    },
)

STEPS = [MAKE_MODEL]
