"""Real BERT and DistilBERT weights in our BERT, with or without their heads."""

from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch

from course_utils.data.tokenizers import WordPieceTokenizer
from course_utils.models.bert import Bert, BertConfig
from course_utils.models.catalogue import BERT_BASE
from course_utils.models.hub import checkpoint_folder
from course_utils.models.pretraining_heads import PretrainingBert
from course_utils.models.task_heads import SequenceHead, TokenHead
from course_utils.models.weights import (
    Weights,
    assemble,
    check_settings,
    read_file,
    read_json,
    read_weights,
)

RENAMES = [  # BERT's name | DistilBERT's name
    (r"\.gamma$", ".weight"),
    (r"\.beta$", ".bias"),
    (r"^(bert\.|distilbert\.)?(embeddings|encoder|transformer|pooler)", r"bert.\2"),
    (r"word_embeddings", "token"),
    (r"token_type_embeddings", "segment"),
    (r"position_embeddings", "position"),
    (r"(encoder|transformer)\.layer", "blocks"),
    (r"self\.query|q_lin", "w_q"),
    (r"self\.key|k_lin", "w_k"),
    (r"self\.value|v_lin", "w_v"),
    (r"attention\.(output\.dense|out_lin)", "attention.w_o"),
    (r"attention\.output\.LayerNorm|sa_layer_norm", "norm_1"),
    (r"intermediate\.dense|ffn\.lin1", "feed_forward.w_1"),
    (r"output\.dense|ffn\.lin2", "feed_forward.w_2"),
    (r"output\.LayerNorm|output_layer_norm", "norm_2"),
    (r"LayerNorm", "norm"),
    (r"^(bert\.pooler\.dense|pre_classifier)", "bert.pooler"),
    (r"^(cls\.predictions(\.transform)?\.|vocab_)", "mlm."),
    (r"^cls\.seq_relationship", "nsp"),
    (r"^(classifier|qa_outputs)", "output"),
]
UNUSED = r"position_ids$|^cls\.predictions\.decoder\."  # a counter, and copies of tied weights
HEADS = ("mlm.", "nsp.", "output.")

Head = TypeVar("Head", SequenceHead, TokenHead)


class _Contents(NamedTuple):
    config: BertConfig
    weights: Weights
    tokenizer: WordPieceTokenizer
    stored: dict[str, Any]

    def with_heads(self, *heads: str) -> Weights:
        others = tuple(head for head in HEADS if head not in heads)
        return {key: value for key, value in self.weights.items() if not key.startswith(others)}


def load_bert(name: str | Path = BERT_BASE) -> tuple[Bert, WordPieceTokenizer]:
    """BERT without its heads, in eval mode, and its tokeniser, from a hub name or a folder."""
    contents = _read(name)
    weights = {key.removeprefix("bert."): value for key, value in contents.with_heads().items()}
    return assemble(lambda: Bert(contents.config), weights), contents.tokenizer


def load_pretraining_bert(
    name: str | Path = BERT_BASE,
) -> tuple[PretrainingBert, WordPieceTokenizer]:
    """BERT with the two heads that it was pretrained with."""
    contents = _read(name)
    weights = contents.with_heads("mlm.", "nsp.")
    return assemble(lambda: PretrainingBert(Bert(contents.config)), weights), contents.tokenizer


def load_with_head(
    name: str | Path, head: type[Head], trained_for: str
) -> tuple[Head, WordPieceTokenizer, list[str]]:
    """A BERT that someone has fine-tuned, its tokeniser, and the names of its outputs."""
    contents = _read(name)
    kinds = contents.stored.get("architectures") or ["no task"]
    if not kinds[0].endswith(trained_for):
        raise ValueError(f"{name} is built for {kinds[0]}, and has no head for {trained_for}.")
    weights = contents.with_heads("output.")
    n_outputs = len(weights["output.bias"])
    labels = [contents.stored.get("id2label", {}).get(str(i), str(i)) for i in range(n_outputs)]
    model = assemble(lambda: head(Bert(contents.config), n_outputs), weights)
    return model, contents.tokenizer, labels


def _read(name: str | Path) -> _Contents:
    folder = checkpoint_folder(name)
    stored = read_json(folder / "config.json")
    distilled = stored.get("model_type") == "distilbert"
    check_settings(
        stored,
        model_type="distilbert" if distilled else "bert",
        hidden_act="gelu",
        activation="gelu",
        position_embedding_type="absolute",
        is_decoder=False,
    )
    weights = read_weights(folder, RENAMES, UNUSED)
    config = BertConfig(
        vocab_size=stored["vocab_size"],
        d_model=stored["dim" if distilled else "hidden_size"],
        n_heads=stored["n_heads" if distilled else "num_attention_heads"],
        n_layers=stored["n_layers" if distilled else "num_hidden_layers"],
        d_ff=stored["hidden_dim" if distilled else "intermediate_size"],
        max_length=stored["max_position_embeddings"],
        n_segments=stored.get("type_vocab_size", 2),
        dropout=stored["dropout" if distilled else "hidden_dropout_prob"],
        eps=stored.get("layer_norm_eps", 1e-12),
        has_pooler="bert.pooler.weight" in weights,
        pooler_activation="relu" if distilled else "tanh",
    )
    if distilled:  # DistilBERT has no segment embeddings, which is the same as adding zeros
        weights["bert.embeddings.segment.weight"] = torch.zeros(2, config.d_model)
    return _Contents(config, weights, _read_tokenizer(folder), stored)


def _read_tokenizer(folder: Path) -> WordPieceTokenizer:
    settings = folder / "tokenizer_config.json"
    lowercase = read_json(settings).get("do_lower_case", True) if settings.exists() else True
    if (folder / "tokenizer.json").exists() and not (folder / "vocab.txt").exists():
        id_of = read_json(folder / "tokenizer.json")["model"]["vocab"]
        return WordPieceTokenizer(sorted(id_of, key=id_of.get), lowercase)

    def from_lines(path: Path) -> WordPieceTokenizer:
        return WordPieceTokenizer(path.read_text("utf-8").rstrip("\n").split("\n"), lowercase)

    return read_file(folder / "vocab.txt", from_lines)
