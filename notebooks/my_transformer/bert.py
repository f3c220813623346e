"""BERT, and a loader for the files that Google published.

A checkpoint is a folder with config.json and model.safetensors. To fetch one by its name, use
`huggingface_hub.snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.safetensors"])`.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from .attention import padding_mask
from .blocks import EncoderBlock
from .norm import LayerNorm


@dataclass(frozen=True)
class BertConfig:
    """The sizes of a BERT. The defaults are those of BERT-base."""

    vocab_size: int = 30_522
    d_model: int = 768
    n_heads: int = 12
    n_layers: int = 12
    d_ff: int = 3072
    max_length: int = 512
    n_segments: int = 2
    dropout: float = 0.1
    eps: float = 1e-12  # of every norm


# Chapter 09: check_part("bert", step="BertEmbeddings")
class BertEmbeddings(nn.Module):
    """What a token is, plus which text it belongs to, plus where it stands, counted from 0.

    `token`, `segment` and `position` are each an `nn.Embedding`, whose table starts as normal
    random numbers with a standard deviation of 0.02. Nothing is scaled. The sum goes through the
    layer norm `norm`, and then through dropout. The config gives the norm's eps and the rate.
    """

    def __init__(self, config: BertConfig) -> None:
        raise NotImplementedError

    def forward(self, ids: Tensor, segments: Tensor) -> Tensor:
        """ids and segments are (batch, seq). Returns (batch, seq, d_model).

        Optional: raise a ValueError if seq is above the config's max_length.
        """
        raise NotImplementedError


# Chapter 09: check_part("bert", step="Bert")
class Bert(nn.Module):
    """The embeddings, and then a stack of encoder blocks whose activation is the exact GELU.

    Its layers are `embeddings`, `blocks`, which is an `nn.ModuleList`, and `pooler`, which is an
    `nn.Linear` from d_model to d_model. It keeps its config in the attribute `config`. The
    blocks get their sizes, their dropout and their eps from it.
    """

    def __init__(self, config: BertConfig) -> None:
        raise NotImplementedError

    def forward(self, ids: Tensor, segments: Tensor, keep: Tensor) -> Tensor:
        """The last hidden states, (batch, seq, d_model).

        The three inputs are (batch, seq). keep is False at padding, to which no token attends.
        The padding's own states are computed like any others, and are not set to 0.
        """
        raise NotImplementedError

    def pool(self, hidden: Tensor) -> Tensor:
        """One vector for each input, (batch, d_model): the state of [CLS], the pooler, and tanh."""
        raise NotImplementedError


# Chapter 09: check_part("bert", step="read_config")
def read_config(folder: Path) -> BertConfig:
    """The sizes in the folder's config.json.

    The file calls them vocab_size, hidden_size, num_attention_heads, num_hidden_layers,
    intermediate_size, max_position_embeddings, type_vocab_size, hidden_dropout_prob and
    layer_norm_eps. Older files lack the last one, which is then 1e-12. If the entry hidden_act is
    not "gelu", our model would give wrong numbers, so raise a ValueError.

    Optional: do the same if model_type is not "bert", if position_embedding_type is not "absolute",
    if is_decoder is true, or if there is a quantization_config. Each may be absent.
    """
    raise NotImplementedError


# Chapter 09: check_part("bert", step="read_weights")
def read_weights(folder: Path) -> dict[str, Tensor]:
    """Every tensor in the folder's model.safetensors, by name, with the names in one spelling.

    Some files start names with "bert.", which is removed. Older files end the names of a norm's
    parameters with ".gamma" and ".beta", which become ".weight" and ".bias".
    """
    raise NotImplementedError


# Chapter 09: check_part("bert", step="name_table")
def name_table(n_layers: int) -> dict[str, str]:
    """{ours: theirs}: for every parameter of `Bert`, its name in the result of `read_weights`.

    One entry is "embeddings.token.weight": "embeddings.word_embeddings.weight". To find the
    others, print the names and the shapes of both sides. The table has no other entries.
    """
    raise NotImplementedError


# Chapter 09: check_part("bert", step="load_bert")
def load_bert(folder: Path) -> Bert:
    """The checkpoint in a folder, as a `Bert` in eval mode whose parameters can still learn.

    Every parameter comes from the file: if one is not there, that is an error. The file may also
    hold tensors that `Bert` does not need, such as those of the pretraining heads.

    Optional: `transformers` saves no pooler with a masked language model or a tagger. For such a
    file, keep the new pooler's random numbers, and print a line that says so.
    """
    raise NotImplementedError
