"""Llama: the decoder of most open chat models, and a loader for its published files.

It differs from GPT-2 in four ways: RMSNorm, rotary positions, SwiGLU and grouped queries. No layer
has a bias, and there is no dropout. A checkpoint is a folder with config.json and
model.safetensors.

Later chapters replace the linear layers with other modules. So use each one only by calling it
under its name, as in `self.w_q(x)`. Do not read its weight, or keep it under a second name.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from .attention import attend, causal_mask
from .multi_head import merge_heads, split_heads

# Entries of config.json that change what a model computes, each with the one value that we support.
SUPPORTED = {
    "model_type": "llama",
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "rope_scaling": None,
    "quantization_config": None,
}


@dataclass(frozen=True)
class LlamaConfig:
    """The sizes of a Llama. The defaults are those of SmolLM2-135M."""

    vocab_size: int = 49_152
    d_model: int = 576
    n_heads: int = 9
    n_kv_heads: int = 3
    n_layers: int = 30
    d_ff: int = 1536
    max_length: int = 8192  # the longest text that it was trained on. No layer depends on it
    eps: float = 1e-5  # of every norm
    rope_base: float = 100_000.0
    tied: bool = True  # whether the output layer uses the token table as its weight


# Chapter 17: check_part("llama", step="RMSNorm")
class RMSNorm(nn.Module):
    """Divides each token by the root of the mean of its squared features, and then scales it.

    It learns one parameter, `weight`, which is (d_model,) and starts at 1. eps is added to the
    mean, under the root. Write it by hand, without torch's own `RMSNorm` or `rms_norm`.
    """

    def __init__(self, d_model: int, eps: float = 1e-5) -> None:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        """x is (..., d_model), with any number of leading axes. Returns the same shape."""
        raise NotImplementedError


# Chapter 17: check_part("llama", step="rotate")
def rotate(x: Tensor, positions: Tensor, base: float) -> Tensor:
    """RoPE: turn each pair of features by an angle that grows with the token's position.

    x is (..., seq, d_head), and d_head is even. positions is (seq,). They need not start at 0, or
    be whole numbers. Returns the shape of x.

    Pair i is feature i with feature i + d_head / 2, as the published weights expect. Its angle is
    position * base ** (-2 * i / d_head), and the pair (a, b) becomes
    (a * cos - b * sin, a * sin + b * cos).
    """
    raise NotImplementedError


# Chapter 17: check_part("llama", step="SwiGLU")
class SwiGLU(nn.Module):
    """An MLP with a gate: one linear map of a token is multiplied by the SiLU of another.

    `w_gate` and `w_up` go from d_model to d_ff, and `w_down` takes their product back again. The
    SiLU acts on the output of `w_gate` only. Each is an `nn.Linear` without a bias.
    """

    def __init__(self, d_model: int, d_ff: int) -> None:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        """x is (batch, seq, d_model). Returns the same shape."""
        raise NotImplementedError


# Chapter 17: check_part("llama", step="GroupedQueryAttention")
class GroupedQueryAttention(nn.Module):
    """Self-attention with rotary positions, in which several query heads share a key head.

    Every head has d_head = d_model / n_heads features, and n_kv_heads divides n_heads. `w_q` and
    `w_o` go from d_model to d_model. `w_k` and `w_v` go from d_model to n_kv_heads * d_head. Each
    is an `nn.Linear` without a bias.

    The work has two halves, `project` and `mix`, so that chapter 18 can put a cache between them.
    Each must work by itself, from its arguments alone.
    """

    def __init__(self, d_model: int, n_heads: int, n_kv_heads: int, rope_base: float) -> None:
        raise NotImplementedError

    def project(self, x: Tensor, positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From x, (batch, seq, d_model), and its positions, (seq,), to q, k and v, in that order.

        q is (batch, n_heads, seq, d_head). k and v are (batch, n_kv_heads, seq, d_head).
        q and k are rotated, and v is not. The positions need not start at 0.
        """
        raise NotImplementedError

    def mix(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
        """The layer's output for these heads, after `w_o`. Returns (batch, queries, d_model).

        q, k and v are as `project` gives them, but there may be more keys than queries. The mask
        is (queries, keys), and True means "may attend". Neighbouring query heads form a group: with
        6 query heads and 2 key heads, query heads 0, 1 and 2 use key head 0 and value head 0.

        Optional: give `attend` only 256 queries at a time, with their rows of the mask. The result
        is the same, and a long text needs far less memory, as chapter 18 explains.
        """
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        """x is (batch, seq, d_model), at positions 0, 1, 2, …. Returns the same shape.

        No token may attend to a later one.
        """
        raise NotImplementedError


# Chapter 17: check_part("llama", step="LlamaBlock")
class LlamaBlock(nn.Module):
    """A pre-norm block, wired like GPT-2's. The config gives all its sizes, eps and rope_base.

    Its layers are `norm_1`, `attention`, `norm_2` and `feed_forward`.
    """

    def __init__(self, config: LlamaConfig) -> None:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        """x is (batch, seq, d_model). Returns the same shape."""
        raise NotImplementedError


# Chapter 17: check_part("llama", step="Llama")
class Llama(nn.Module):
    """A token table, a stack of blocks, a last norm, and an output layer.

    Its layers are `token`, which is an `nn.Embedding`, `blocks`, which is an `nn.ModuleList`,
    `norm`, and `output`, which is an `nn.Linear` without a bias. If config.tied is true,
    `output.weight` and `token.weight` are one parameter. It keeps its config in `config`.
    """

    def __init__(self, config: LlamaConfig) -> None:
        raise NotImplementedError

    def hidden_states(self, ids: Tensor) -> Tensor:
        """From ids, (batch, seq), to the states after the last norm, (batch, seq, d_model).

        Optional: raise a ValueError if seq is above the config's max_length.
        """
        raise NotImplementedError

    def forward(self, ids: Tensor) -> Tensor:
        """From ids, (batch, seq), to the logits of each next token, (batch, seq, vocab_size)."""
        raise NotImplementedError


# Chapter 17: check_part("llama", step="read_config")
def read_config(folder: Path) -> LlamaConfig:
    """The sizes in the folder's config.json.

    In the order of `LlamaConfig`, its entries are vocab_size, hidden_size, num_attention_heads,
    num_key_value_heads, num_hidden_layers, intermediate_size, max_position_embeddings,
    rms_norm_eps, rope_theta and tie_word_embeddings.

    An entry of SUPPORTED may be absent from the file. If it is there with another value, raise a
    ValueError whose message has the entry's name.

    Optional: `transformers` 5 saves rope_theta inside the entry rope_parameters. Read it from there
    too. Raise a ValueError for a rope_type there that is not "default", for a partial_rotary_factor
    that is not 1, and for a head_dim that is not d_model / n_heads.
    """
    raise NotImplementedError


# Chapter 17: check_part("llama", step="name_table")
def name_table(config: LlamaConfig) -> dict[str, str]:
    """{ours: theirs}: for every parameter of `Llama(config)`, its name in model.safetensors.

    One entry is "token.weight": "model.embed_tokens.weight". To find the others, print the names
    and the shapes of both sides. Only an untied model has "output.weight": "lm_head.weight".
    """
    raise NotImplementedError


# Chapter 17: check_part("llama", step="load_llama")
def load_llama(folder: Path) -> Llama:
    """The checkpoint in a folder, as a `Llama` in eval mode whose parameters can still learn.

    The file may hold its numbers as bfloat16, but the model's parameters are float32. Every
    parameter comes from the file: if one is not there, that is an error.
    """
    raise NotImplementedError
