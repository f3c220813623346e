"""The steps that turn a text into one vector, and teach a BERT to do that well."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor

from course_utils.checker import (
    Axis,
    Case,
    Draw,
    Inputs,
    Observation,
    Step,
    fill,
    floats,
    keep,
    numbers,
    observe,
    on_a_gpu,
    one_of,
)
from course_utils.language import say
from course_utils.solutions import bert

MEAN_POOL = Step(
    "mean_pool",
    Inputs(hidden=floats("batch seq d_model"), keep=keep("batch seq")),
    mistakes={
        say("The states of the padding are in the sum. They are not 0, so leave them out."): {
            "hidden * keep[:, :, None]": "hidden"
        },
        say("The sum is divided by the padded length. Divide by each text's own tokens."): {
            "keep.sum(dim=1, keepdim=True)": "keep.shape[1]"
        },
        say("That is the state of [CLS]. Take the mean over all the real tokens."): (
            "return hidden[:, 0]"
        ),
    },
)


def tiny_bert() -> bert.Bert:
    sizes = {"d_model": 8, "n_heads": 2, "n_layers": 1, "d_ff": 6, "max_length": 8}
    return fill(bert.Bert(bert.BertConfig(vocab_size=11, **sizes))).eval()


def rows(draw: Draw) -> list[list[int]]:
    lengths = [draw.random.randint(1, 6) for _ in range(draw.size("batch"))]
    return [draw.random.choices(range(1, 11), k=length) for length in lengths]


def embedded(part: Any, rows: list[list[int]]) -> Observation:
    return observe(part.embed, tiny_bert(), rows)


def embedding(rows: list[list[int]]) -> Case:
    return Case(f"embed(bert, {rows})", lambda part: embedded(part, rows))


def embedded_on_a_gpu(part: Any) -> Any:
    model = tiny_bert()
    with on_a_gpu() as device:
        return part.embed(model.to(device), [[3, 1, 4], [5]]).detach().cpu()


EMBED = Step(
    "embed",
    Inputs(embedded, rows=rows, axes={"batch": Axis(1, 4)}, count=3),
    needs=["mean_pool"],
    cases=[
        embedding([[5, 0, 7], [4, 0]]),
        embedding([[0, 2], [6, 1, 0, 9]]),
        Case(say("a model on a simulated GPU"), embedded_on_a_gpu),
    ],
    mistakes={
        say("The vectors do not have the length 1. Divide each by its own length."): {
            "pooled / pooled.norm(dim=-1, keepdim=True)": "pooled"
        },
        say("A token with the id 0 is treated as padding. Make `keep` from the rows' lengths."): {
            "pad([[1] * len(row) for row in rows], 0)": "pad(rows, 0)"
        },
        say("That is the pooler's vector. Use your `mean_pool`."): {
            "mean_pool(hidden, keep)": "bert.pool(hidden)"
        },
        say("No gradient reaches the model. Leave `torch.no_grad()` to the caller."): {
            "bert(ids, torch.zeros_like(ids), keep)": (
                "bert(ids, torch.zeros_like(ids), keep).detach()"
            )
        },
    },
)


def unit_vectors(draw: Draw) -> Tensor:
    return F.normalize(floats("batch d_model", large=None)(draw), dim=-1)


def loss_on_a_gpu(part: Any) -> Any:
    questions, passages = F.normalize(numbers(2, 3, 4), dim=-1)
    with on_a_gpu() as device:
        return part.contrastive_loss(questions.to(device), passages.to(device), 0.5).cpu()


CONTRASTIVE_LOSS = Step(
    "contrastive_loss",
    Inputs(
        questions=unit_vectors,
        passages=unit_vectors,
        temperature=one_of(0.5, 0.2, 0.3, 0.05, 0.7),
        axes={"batch": Axis(2), "d_model": Axis(2)},
    ),
    cases=[Case(say("vectors on a simulated GPU"), loss_on_a_gpu)],
    mistakes={
        say("The temperature has no effect. Divide the dot products by it."): {
            "questions @ passages.T / temperature": "questions @ passages.T"
        },
        say("The dot products are multiplied by the temperature. Divide them by it."): {
            "questions @ passages.T / temperature": "questions @ passages.T * temperature"
        },
        say("Each passage picks a question. A row of the logits must belong to one question."): {
            "cross_entropy(logits, targets)": "cross_entropy(logits.T, targets)"
        },
        say("Every question has the target 0. The target of question i is i."): {
            "torch.arange(len(logits), device=logits.device)": (
                "torch.zeros(len(logits), dtype=torch.long, device=logits.device)"
            )
        },
    },
)
