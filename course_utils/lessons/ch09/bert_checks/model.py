"""The steps that build the model."""

from typing import Any

import torch
from torch import Tensor

from course_utils.checker import (
    Axis,
    Case,
    Inputs,
    Observation,
    Step,
    build,
    integers,
    numbers,
    observe,
    one_of,
    require,
    require_repeatable,
    same,
)
from course_utils.language import say
from course_utils.lessons.ch09.tiny_bert import BATCH, SIZES, VOCAB, config_of, short_batch

LONG = {"seq": Axis(long=600)}  # more than BERT-base reads, since the config sets the limit


def fields_of(config: Any) -> Observation:
    fields = {f"`{name}`": getattr(config, name) for name in SIZES}
    fields["`eps`"] = repr(config.eps)  # as numbers, 1e-12 and 0 would count as close
    return Observation(fields)


def embedded(part: Any, ids: Tensor, segments: Tensor) -> Observation:
    """A long text fills the table of positions exactly."""
    model = build(part, "BertEmbeddings", config_of(part, max_length=max(ids.shape[1], 16)))
    require_repeatable(model, ids, segments)
    return observe(model, ids, segments)


def embeddings_in_training(dropout: float) -> Case:
    def run(part: Any) -> Observation:
        model = build(part, "BertEmbeddings", config_of(part, dropout=dropout))
        return observe(model.train(), *short_batch()[:2])

    return Case(say("training mode, and dropout = {dropout}", dropout=dropout), run)


def new_tables(part: Any) -> None:
    config = config_of(part, d_model=32, vocab_size=64, n_segments=64, max_length=64)
    build(part, "BertEmbeddings", config)  # names what is missing
    model = part.BertEmbeddings(config)
    for name in ("token", "segment", "position"):
        table = getattr(model, name).weight
        require(
            0.017 < table.std() < 0.023 and table.mean().abs() < 0.003,
            say(
                "The table of `{name}` should start as normal random numbers around 0, with a "
                "standard deviation of 0.02. Use `nn.init.normal_`.",
                name=name,
            ),
        )


EMBEDDINGS = Step(
    "BertEmbeddings",
    Inputs(embedded, ids=BATCH["ids"], segments=BATCH["segments"], count=3, axes=LONG),
    cases=[
        embeddings_in_training(0.0),
        embeddings_in_training(1.0),
        Case(say("a new model"), new_tables),
        Case(say("the defaults of BertConfig"), lambda part: fields_of(part.BertConfig())),
    ],
    mistakes={
        say("The segment's embedding is not added."): {
            "self.token(ids) + self.segment(segments)": "self.token(ids)"
        },
        say("The position's embedding is not added."): {
            "self.token(ids) + self.segment(segments)": "self.token(ids)",
            "self.position(positions)": "self.segment(segments)",
        },
        say("The positions are counted from 1. Count them from 0."): {
            "self.position(positions)": "self.position(positions + 1)"
        },
        say("The positions count the sentences of the batch. They should count the tokens."): {
            "self.position(positions)": "self.position(torch.arange(len(ids))[:, None])"
        },
        say("The tokens are scaled by √d_model, as in the 2017 model. BERT does not scale them."): {
            "self.token(ids)": "self.token(ids) * self.token.embedding_dim ** 0.5"
        },
        say("The layer norm is not applied."): {"self.norm(x)": "x"},
        say("The norm does not have the config's eps. Pass it on."): {"config.eps": "1e-5"},
        say("Dropout does not act at the config's rate in training mode."): {
            "nn.Dropout(config.dropout)": "nn.Identity()"
        },
        say("Dropout acts before the norm. It comes after it."): {
            "self.norm(x)": "self.norm(self.dropout(x))",
            "self.dropout(x)": "x",
        },
    },
)


ZERO_IS_PADDING = say(
    "The id 0 is treated as padding, but it can be a real token. Only `keep` says where the "
    "padding is."
)


def hidden_states(part: Any, n_layers: int, **batch: Tensor) -> Observation:
    model = build(part, "Bert", config_of(part, n_layers=n_layers))
    return observe(model, *batch.values())


def states_of_one_text(part: Any, ids: Tensor) -> Observation:
    """One layer with one head, so that a long text takes little time."""
    model = build(part, "Bert", config_of(part, n_layers=1, n_heads=1, max_length=ids.shape[1]))
    return observe(model, ids, torch.zeros_like(ids), torch.ones_like(ids, dtype=torch.bool))


def zero_as_a_twin(part: Any) -> None:
    """The ids 0 and 1 get the same embedding, so nothing may tell them apart."""
    model = build(part, "Bert", config_of(part, n_layers=1))
    table = model.embeddings.token.weight.data
    table[0] = table[1]
    _, segments, keep = short_batch()
    ones = torch.tensor([[8, 1, 7], [12, 1, 4]])
    zeros = ones.masked_fill(ones == 1, 0)
    require_repeatable(model, ones, segments, keep)
    require(same(model(zeros, segments, keep), model(ones, segments, keep)), ZERO_IS_PADDING)


def where_gelus_differ(part: Any) -> Observation:
    """The tanh formula is furthest from the exact GELU near -2.7, and even there by only 0.0005."""
    model = build(part, "Bert", config_of(part, n_layers=1))
    with torch.no_grad():
        model.get_parameter("blocks.0.feed_forward.w_1.weight").mul_(0.1)
        model.get_parameter("blocks.0.feed_forward.w_1.bias").fill_(-2.7)
        model.get_parameter("blocks.0.feed_forward.w_2.weight").mul_(20)
    return observe(model, *short_batch())


def bert_in_both_modes(part: Any) -> Observation:
    model = build(part, "Bert", config_of(part, n_layers=1, dropout=1.0))
    require_repeatable(model, *short_batch())
    model.train()
    model.embeddings.eval()  # or the blocks would see only zeros
    return observe(model, *short_batch())


def pooled(part: Any, hidden: Tensor) -> Observation:
    config = config_of(part, n_layers=1)
    model = build(part, "Bert", config)
    require(
        getattr(model, "config", None) == config, say("Keep the config in the attribute `config`.")
    )
    return observe(model.pool, hidden)


BERT = Step(
    "Bert",
    [
        Inputs(hidden_states, n_layers=one_of(1, 2, 3), **BATCH, count=3),
        Inputs(states_of_one_text, ids=integers("1 seq", 1, len(VOCAB)), count=0, axes=LONG),
        Inputs(pooled, hidden=lambda draw: numbers(*draw.shape("batch seq 8")), count=3),
    ],
    needs=["BertEmbeddings"],
    cases=[
        Case(say("a text in which the id 0 is a real token"), zero_as_a_twin),
        Case(say("inputs of the activation that are near -2.7"), where_gelus_differ),
        Case(say("eval mode, and then training mode with dropout = 1.0"), bert_in_both_modes),
    ],
    mistakes={
        say("The activation is ReLU, the block's default. BERT's is GELU."): {"F.gelu": "F.relu"},
        say(
            "The activation is the tanh approximation of GELU. BERT has the exact one, "
            "`F.gelu` with no other argument."
        ): {"F.gelu": 'nn.GELU(approximate="tanh")'},
        say("The blocks' norms do not have the config's eps. Pass it on."): {"config.eps": "1e-5"},
        say("The blocks do not have the config's dropout. Pass it on."): {"config.dropout": "0.0"},
        say(
            "The padding is not masked, so a text's states depend on its batch. Give every "
            "block `padding_mask(keep)`."
        ): {"block(x, mask=mask)": "block(x)"},
        say(
            "The mask is turned round: tokens attend to the padding alone. keep is already "
            "True where they may attend."
        ): {"mask=mask": "mask=~mask"},
        say(
            "keep is used as the mask, so its batch axis lines up with the queries. Give it a "
            "new axis with `padding_mask`."
        ): {"padding_mask(keep)": "keep"},
        ZERO_IS_PADDING: {"padding_mask(keep)": "padding_mask(ids != 0)"},
        say("Each block reads the embeddings. It should read the output of the block before it."): {
            "block(x, mask=mask)": "block(self.embeddings(ids, segments), mask=mask)"
        },
        say("`pool` does not apply tanh."): {
            "torch.tanh(self.pooler(first))": "self.pooler(first)"
        },
        say("`pool` does not apply the layer `pooler`."): {"self.pooler(first)": "first"},
        say("`pool` takes the mean of the tokens. It should take [CLS], the first token."): {
            "hidden[:, 0]": "hidden.mean(dim=1)"
        },
    },
)
