"""GPT: the decoder alone, what it needs for training, and a loader for GPT-2's published files.

It has no dropout. A checkpoint is a folder with config.json and model.safetensors.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from .attention import causal_mask
from .blocks import FeedForward
from .multi_head import MultiHeadAttention
from .norm import LayerNorm
from .positions import sinusoidal_positions
from .training import cross_entropy

# Entries of config.json that change what a model computes, each with the one value that we support.
SUPPORTED = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",  # the tanh approximation of GELU
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
    "quantization_config": None,
}


@dataclass(frozen=True)
class GPTConfig:
    """The sizes of a GPT. The defaults are those of the smallest GPT-2."""

    vocab_size: int = 50_257
    d_model: int = 768
    n_heads: int = 12
    n_layers: int = 12
    d_ff: int = 3072
    max_length: int = 1024
    eps: float = 1e-5  # of every norm


# Chapter 16: check_part("gpt", step="GPTBlock")
class GPTBlock(nn.Module):
    """A pre-norm block: causal self-attention, and then the MLP.

    Its layers are `norm_1`, `attention`, `norm_2` and `feed_forward`, with the config's sizes and
    eps. Each sublayer reads a normalised copy of x, and its output is added to x itself. The MLP's
    activation is the tanh approximation of GELU.
    """

    def __init__(self, config: GPTConfig) -> None:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        """x is (batch, seq, d_model). Returns the same shape. No token attends to a later one."""
        raise NotImplementedError


# Chapter 16: check_part("gpt", step="GPT")
class GPT(nn.Module):
    """Two embedding tables, a stack of blocks, and a last norm. The token table gives the logits.

    Its layers are `token` and `position`, each an `nn.Embedding`, `blocks`, which is an
    `nn.ModuleList`, and `norm`. It has no other parameters. It keeps its config in `config`.
    """

    def __init__(self, config: GPTConfig) -> None:
        raise NotImplementedError

    def embed(self, ids: Tensor) -> Tensor:
        """From ids, (batch, seq), to each token's vector plus its position's, counted from 0.

        Returns (batch, seq, d_model). Nothing is scaled. Raise a ValueError if seq is above
        the config's max_length.
        """
        raise NotImplementedError

    def read_out(self, x: Tensor) -> Tensor:
        """From states, (..., d_model), to logits, (..., vocab_size).

        A logit is the dot product of a row of the token table with the state after `norm`.
        """
        raise NotImplementedError

    def forward(self, ids: Tensor) -> Tensor:
        """From ids, (batch, seq), to the logits of each next token, (batch, seq, vocab_size)."""
        raise NotImplementedError


# Chapter 16: check_part("gpt", step="initialise")
def initialise(model: GPT) -> None:
    """Give a new model, in place, starting values from which it learns quickly. d_model is even.

    - The token table is normal random numbers, with a standard deviation of 1 / √d_model.
    - The position table is `sinusoidal_positions`, divided by √d_model.
    - In every block, the weights and the biases of `attention.w_o` and `feed_forward.w_2` are 0.

    The other parameters stay as they are, and every parameter can still learn.
    """
    raise NotImplementedError


# Chapter 16: check_part("gpt", step="windows")
def windows(ids: list[int], length: int, stride: int) -> list[list[int]]:
    """Cut a long text into examples of length + 1 ids, which start at 0, stride, 2 * stride, ….

    Only whole examples are kept, so the result may be empty. length and stride are at least 1.
    """
    raise NotImplementedError


# Chapter 16: check_part("gpt", step="window_loss")
def window_loss(model: GPT, batch: list[list[int]]) -> Tensor:
    """The mean loss of predicting each id of each example, but the first, from those before it.

    The examples come from `windows`, so they are equally long. Returns a tensor with no axes.
    """
    raise NotImplementedError


# Chapter 16: check_part("gpt", step="next_logits")
def next_logits(model: GPT, ids: list[int]) -> Tensor:
    """The logits of the token after ids, (vocab_size,), computed without gradients.

    The model reads only the last max_length ids. Raise a ValueError if there are none.
    """
    raise NotImplementedError


# Chapter 16: check_part("gpt", step="read_config")
def read_config(folder: Path) -> GPTConfig:
    """The sizes in the folder's config.json.

    In the order of `GPTConfig`, its entries are vocab_size, n_embd, n_head, n_layer, n_inner,
    n_positions and layer_norm_epsilon. If n_inner is absent or None, d_ff is 4 * d_model.

    An entry of SUPPORTED may be absent from the file. If it is there with another value, raise a
    ValueError whose message has the entry's name.
    """
    raise NotImplementedError


# Chapter 16: check_part("gpt", step="read_weights")
def read_weights(folder: Path) -> dict[str, Tensor]:
    """Every tensor in the folder's model.safetensors, by name, in the layout of our layers.

    - No name starts with "transformer.", although some files have that before their names.
    - The weights of the layers c_attn, c_proj and c_fc are stored as (in, out), and returned as
      (out, in). No other tensor is transposed.
    - The weight and the bias of c_attn each give three tensors, for equal thirds of its outputs.
      Their names have "query", "key" and "value", in that order, and no name has "c_attn".
    """
    raise NotImplementedError


# Chapter 16: check_part("gpt", step="name_table")
def name_table(n_layers: int) -> dict[str, str]:
    """{ours: theirs}: for every parameter of `GPT`, its name in the result of `read_weights`.

    One entry is "token.weight": "wte.weight". To find the others, print the names and the shapes
    of both sides. The table has no other entries.
    """
    raise NotImplementedError


# Chapter 16: check_part("gpt", step="load_gpt2")
def load_gpt2(folder: Path) -> GPT:
    """The checkpoint in a folder, as a `GPT` in eval mode whose parameters can still learn.

    Every parameter comes from the file: if one is not there, that is an error. The file may also
    hold tensors that `GPT` does not need, such as a causal mask for each block.
    """
    raise NotImplementedError
