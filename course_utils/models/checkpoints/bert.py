"""Real BERT and DistilBERT weights in our BERT, with or without their heads."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import torch

from course_utils.data.encoder_tokenizer import EncoderTokenizer
from course_utils.language import say
from course_utils.models.bert import Bert, BertConfig
from course_utils.models.catalogue import BERT_BASE
from course_utils.models.checkpoints.bert_tokenizer import read_bert_tokenizer
from course_utils.models.checkpoints.names import (
    BERT_NAMES,
    DISTILBERT_NAMES,
    Weights,
    spell_out,
    to_ours,
)
from course_utils.models.checkpoints.reading import (
    Settings,
    Supported,
    check_settings,
    read_config,
    read_fields,
)
from course_utils.models.checkpoints.weights import assemble, check_tied, read_weights
from course_utils.models.hub import fetch_weights, settings_folder
from course_utils.models.pretraining_heads import PretrainingBert
from course_utils.models.task_heads import SequenceHead, TokenHead

Head = TypeVar("Head", SequenceHead, TokenHead)

# The fields of config.json, as {ours: theirs}.
BERT_FIELDS = {
    "vocab_size": "vocab_size",
    "d_model": "hidden_size",
    "n_heads": "num_attention_heads",
    "n_layers": "num_hidden_layers",
    "d_ff": "intermediate_size",
    "max_length": "max_position_embeddings",
    "n_segments": "type_vocab_size",
    "dropout": "hidden_dropout_prob",
    "eps": "layer_norm_eps",
    "init_std": "initializer_range",
}
DISTILBERT_FIELDS = {
    "vocab_size": "vocab_size",
    "d_model": "dim",
    "n_heads": "n_heads",
    "n_layers": "n_layers",
    "d_ff": "hidden_dim",
    "max_length": "max_position_embeddings",
    "dropout": "dropout",
    "init_std": "initializer_range",
}
DEFAULTS: Settings = {  # what `transformers` assumes for a field that an older file leaves out
    "model_type": "bert",
    "type_vocab_size": 2,
    "layer_norm_eps": 1e-12,
    "initializer_range": 0.02,
}
SUPPORTED: Supported = {
    "model_type": ["bert", "distilbert"],
    "hidden_act": ["gelu"],
    "activation": ["gelu"],
    "position_embedding_type": ["absolute"],
    "is_decoder": [False],
    "is_causal": [False],
}
SUPPORTED_FOR_PRETRAINING: Supported = {
    "model_type": ["bert"],  # DistilBERT has no NSP head
    "tie_word_embeddings": [True],  # our MLM head has no decoder of its own
}

# How their names begin, for the tensors of each kind of head.
PRETRAINING_HEADS = ("cls.predictions.", "cls.seq_relationship.", "vocab_")
TASK_HEADS = ("classifier.", "qa_outputs.")


class _Checkpoint(NamedTuple):
    """All that can be known of a checkpoint before its weights are downloaded."""

    name: str | Path
    folder: Path
    stored: Settings  # config.json
    config: BertConfig
    tokenizer: EncoderTokenizer


def load_bert(name: str | Path = BERT_BASE) -> tuple[Bert, EncoderTokenizer]:
    """BERT without its heads, in eval mode, and its tokeniser, from a hub name or a folder."""
    checkpoint = _open(name)
    theirs = _their_weights(checkpoint)
    weights = _our_weights(checkpoint, theirs, without=PRETRAINING_HEADS + TASK_HEADS)
    weights = {key.removeprefix("bert."): tensor for key, tensor in weights.items()}
    config = replace(checkpoint.config, has_pooler="pooler.weight" in weights)
    return assemble(lambda: Bert(config), weights), checkpoint.tokenizer


def load_pretraining_bert(
    name: str | Path = BERT_BASE,
) -> tuple[PretrainingBert, EncoderTokenizer]:
    """BERT with the two heads that it was pretrained with."""
    checkpoint = _open(name)
    check_settings("config.json", checkpoint.stored, SUPPORTED_FOR_PRETRAINING)
    theirs = _their_weights(checkpoint)
    decoder = "cls.predictions.decoder."
    check_tied(theirs, decoder + "weight", "bert.embeddings.word_embeddings.weight")
    check_tied(theirs, decoder + "bias", "cls.predictions.bias")
    weights = _our_weights(checkpoint, theirs, without=(*TASK_HEADS, decoder))
    model = assemble(lambda: PretrainingBert(Bert(checkpoint.config)), weights)
    return model, checkpoint.tokenizer


def load_with_head(
    name: str | Path, head: type[Head], trained_for: str, outputs: Sequence[str] = ()
) -> tuple[Head, EncoderTokenizer, list[str]]:
    """A BERT that someone has fine-tuned, its tokeniser, and the names of its outputs.

    `outputs` names the numbers that the task reads from the head. It is empty for a task that
    takes a softmax over the checkpoint's own classes.
    """
    checkpoint = _open(name)
    stored = checkpoint.stored
    label_of = stored.get("id2label") or {}

    # 1. Refuse a head whose numbers mean something other than the task will take them to mean.
    architectures = stored.get("architectures") or []
    if not any(architecture.endswith(trained_for) for architecture in architectures):
        raise ValueError(
            say(
                "{name} has no head for {trained_for}: its config.json has architectures = "
                "{architectures}.",
                name=name,
                trained_for=trained_for,
                architectures=architectures,
            )
        )
    if label_of:
        _check_outputs(name, len(label_of), outputs)
    _check_problem_type(stored, outputs)

    # 2. Find the head. Its size is checked again, because config.json need not give it.
    head_name = "qa_outputs" if trained_for == "QuestionAnswering" else "classifier"
    theirs = _their_weights(checkpoint)
    weights = _our_weights(checkpoint, theirs, without=PRETRAINING_HEADS, head=head_name)
    if "output.bias" not in weights:
        raise ValueError(
            say(
                "{name} has no head for {trained_for}: it lacks {head_name}.bias.",
                name=name,
                trained_for=trained_for,
                head_name=head_name,
            )
        )
    n_outputs = len(weights["output.bias"])
    _check_outputs(name, n_outputs, outputs)

    # 3. Build the model. A head for each token does not use the pooler, so that may be absent.
    has_pooler = head is SequenceHead or "bert.pooler.weight" in weights
    config = replace(checkpoint.config, has_pooler=has_pooler)
    model = assemble(lambda: head(Bert(config), n_outputs), weights)
    labels = [label_of.get(str(i), str(i)) for i in range(n_outputs)]
    return model, checkpoint.tokenizer, labels


def _check_problem_type(stored: Settings, outputs: Sequence[str]) -> None:
    # A multi-label head needs a sigmoid for each label, which no task of the course applies.
    problem_types = [None, "single_label_classification"]
    if outputs:
        problem_types.append("regression")
    check_settings("config.json", stored, {"problem_type": problem_types})


def _check_outputs(name: str | Path, n_outputs: int, outputs: Sequence[str]) -> None:
    if outputs and n_outputs != len(outputs):
        raise ValueError(
            say(
                "{name} has num_labels = {n_outputs}, and this task needs {needed}: "
                "{outputs}. For a head with classes, use Classifier.",
                name=name,
                n_outputs=n_outputs,
                needed=len(outputs),
                outputs=list(outputs),
            )
        )
    if not outputs and n_outputs == 1:
        raise ValueError(
            say(
                "{name} has one logit (num_labels = 1), and a softmax over one logit is always 1. "
                "To read a single score for a text, use Regressor.",
                name=name,
            )
        )


def _open(name: str | Path) -> _Checkpoint:
    folder = settings_folder(name)
    stored = DEFAULTS | read_config(folder, SUPPORTED)
    if stored["model_type"] == "distilbert":
        fields = read_fields(folder, stored, DISTILBERT_FIELDS)
        config = BertConfig(**fields, pooler_activation="relu")
    else:
        config = BertConfig(**read_fields(folder, stored, BERT_FIELDS))
    return _Checkpoint(name, folder, stored, config, read_bert_tokenizer(folder, stored))


def _their_weights(checkpoint: _Checkpoint) -> Weights:
    fetch_weights(checkpoint.name, checkpoint.folder)
    weights = {}
    for key, tensor in read_weights(checkpoint.folder).items():
        if not key.endswith(".position_ids"):  # older files store this counter: 0, 1, 2, ...
            weights[_standard_name(key, checkpoint.stored["model_type"])] = tensor
    return weights


def _standard_name(key: str, model_type: str) -> str:
    """The name that `transformers` gives this tensor in a model with a head."""
    if key.startswith(("embeddings.", "encoder.", "transformer.", "pooler.")):
        key = f"{model_type}.{key}"  # the model was saved without a head
    key = key.replace("LayerNorm.gamma", "LayerNorm.weight")  # Google's names
    return key.replace("LayerNorm.beta", "LayerNorm.bias")


def _our_weights(
    checkpoint: _Checkpoint, theirs: Weights, without: tuple[str, ...], head: str = "classifier"
) -> Weights:
    """The tensors under our names, except those whose names begin with one of `without`."""
    config = checkpoint.config
    wanted = {key: tensor for key, tensor in theirs.items() if not key.startswith(without)}
    if checkpoint.stored["model_type"] == "bert":
        return to_ours(wanted, spell_out(BERT_NAMES, config.n_layers, head))
    weights = to_ours(wanted, spell_out(DISTILBERT_NAMES, config.n_layers, head))
    # To have no segment embeddings is the same as to add zeros.
    weights["bert.embeddings.segment.weight"] = torch.zeros(config.n_segments, config.d_model)
    return weights
