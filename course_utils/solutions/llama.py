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


class RMSNorm(nn.Module):
    """Divides each token by the root of the mean of its squared features, and then scales it.

    It learns one parameter, `weight`, which is (d_model,) and starts at 1. eps is added to the
    mean, under the root. Write it by hand, without torch's own `RMSNorm` or `rms_norm`.
    """

    def __init__(self, d_model: int, eps: float = 1e-5) -> None:
        super().__init__()
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(d_model))

    def forward(self, x: Tensor) -> Tensor:
        """x is (..., d_model), with any number of leading axes. Returns the same shape."""
        mean_square = x.square().mean(dim=-1, keepdim=True)  # (..., 1)
        normalised = x / torch.sqrt(mean_square + self.eps)
        return self.weight * normalised


def rotate(x: Tensor, positions: Tensor, base: float) -> Tensor:
    """RoPE: turn each pair of features by an angle that grows with the token's position.

    x is (..., seq, d_head), and d_head is even. positions is (seq,). They need not start at 0, or
    be whole numbers. Returns the shape of x.

    Pair i is feature i with feature i + d_head / 2, as the published weights expect. Its angle is
    position * base ** (-2 * i / d_head), and the pair (a, b) becomes
    (a * cos - b * sin, a * sin + b * cos).
    """
    d_head = x.shape[-1]
    pair = torch.arange(d_head // 2, device=x.device)  # (d_head / 2,)
    frequencies = base ** (-2 * pair / d_head)
    angles = positions[:, None] * frequencies  # (seq, d_head / 2)
    cos = angles.cos()
    sin = angles.sin()
    a, b = x.chunk(2, dim=-1)  # each (..., seq, d_head / 2)
    turned_a = a * cos - b * sin
    turned_b = a * sin + b * cos
    return torch.cat([turned_a, turned_b], dim=-1)


class SwiGLU(nn.Module):
    """An MLP with a gate: one linear map of a token is multiplied by the SiLU of another.

    `w_gate` and `w_up` go from d_model to d_ff, and `w_down` takes their product back again. The
    SiLU acts on the output of `w_gate` only. Each is an `nn.Linear` without a bias.
    """

    def __init__(self, d_model: int, d_ff: int) -> None:
        super().__init__()
        self.w_gate = nn.Linear(d_model, d_ff, bias=False)
        self.w_up = nn.Linear(d_model, d_ff, bias=False)
        self.w_down = nn.Linear(d_ff, d_model, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        """x is (batch, seq, d_model). Returns the same shape."""
        gate = F.silu(self.w_gate(x))  # (batch, seq, d_ff)
        hidden = gate * self.w_up(x)  # (batch, seq, d_ff)
        return self.w_down(hidden)


class GroupedQueryAttention(nn.Module):
    """Self-attention with rotary positions, in which several query heads share a key head.

    Every head has d_head = d_model / n_heads features, and n_kv_heads divides n_heads. `w_q` and
    `w_o` go from d_model to d_model. `w_k` and `w_v` go from d_model to n_kv_heads * d_head. Each
    is an `nn.Linear` without a bias.

    The work has two halves, `project` and `mix`, so that chapter 18 can put a cache between them.
    Each must work by itself, from its arguments alone.
    """

    def __init__(self, d_model: int, n_heads: int, n_kv_heads: int, rope_base: float) -> None:
        super().__init__()
        self.n_heads = n_heads
        self.n_kv_heads = n_kv_heads
        self.rope_base = rope_base
        d_head = d_model // n_heads
        self.w_q = nn.Linear(d_model, d_model, bias=False)
        self.w_k = nn.Linear(d_model, n_kv_heads * d_head, bias=False)
        self.w_v = nn.Linear(d_model, n_kv_heads * d_head, bias=False)
        self.w_o = nn.Linear(d_model, d_model, bias=False)

    def project(self, x: Tensor, positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From x, (batch, seq, d_model), and its positions, (seq,), to q, k and v, in that order.

        q is (batch, n_heads, seq, d_head). k and v are (batch, n_kv_heads, seq, d_head).
        q and k are rotated, and v is not. The positions need not start at 0.
        """
        q = split_heads(self.w_q(x), self.n_heads)
        k = split_heads(self.w_k(x), self.n_kv_heads)
        v = split_heads(self.w_v(x), self.n_kv_heads)
        q = rotate(q, positions, self.rope_base)
        k = rotate(k, positions, self.rope_base)
        return q, k, v

    def mix(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
        """The layer's output for these heads, after `w_o`. Returns (batch, queries, d_model).

        q, k and v are as `project` gives them, but there may be more keys than queries. The mask
        is (queries, keys), and True means "may attend". Neighbouring query heads form a group: with
        6 query heads and 2 key heads, query heads 0, 1 and 2 use key head 0 and value head 0.

        Optional: give `attend` only 256 queries at a time, with their rows of the mask. The result
        is the same, and a long text needs far less memory, as chapter 18 explains.
        """
        group_size = self.n_heads // self.n_kv_heads
        k = k.repeat_interleave(group_size, dim=1)  # (batch, n_heads, keys, d_head)
        v = v.repeat_interleave(group_size, dim=1)  # (batch, n_heads, keys, d_head)
        pieces = []
        for start in range(0, q.shape[2], 256):
            rows = slice(start, start + 256)
            piece, _ = attend(q[:, :, rows], k, v, mask=mask[rows])  # (batch, n_heads, 256, d_head)
            pieces.append(piece)
        heads = torch.cat(pieces, dim=2)  # (batch, n_heads, queries, d_head)
        merged = merge_heads(heads)  # (batch, queries, d_model)
        return self.w_o(merged)

    def forward(self, x: Tensor) -> Tensor:
        """x is (batch, seq, d_model), at positions 0, 1, 2, …. Returns the same shape.

        No token may attend to a later one.
        """
        seq = x.shape[1]
        q, k, v = self.project(x, torch.arange(seq, device=x.device))
        return self.mix(q, k, v, causal_mask(seq).to(x.device))


class LlamaBlock(nn.Module):
    """A pre-norm block, wired like GPT-2's. The config gives all its sizes, eps and rope_base.

    Its layers are `norm_1`, `attention`, `norm_2` and `feed_forward`.
    """

    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.norm_1 = RMSNorm(config.d_model, eps=config.eps)
        self.attention = GroupedQueryAttention(
            config.d_model, config.n_heads, config.n_kv_heads, config.rope_base
        )
        self.norm_2 = RMSNorm(config.d_model, eps=config.eps)
        self.feed_forward = SwiGLU(config.d_model, config.d_ff)

    def forward(self, x: Tensor) -> Tensor:
        """x is (batch, seq, d_model). Returns the same shape."""
        attended = self.attention(self.norm_1(x))
        x = x + attended

        transformed = self.feed_forward(self.norm_2(x))
        return x + transformed


class Llama(nn.Module):
    """A token table, a stack of blocks, a last norm, and an output layer.

    Its layers are `token`, which is an `nn.Embedding`, `blocks`, which is an `nn.ModuleList`,
    `norm`, and `output`, which is an `nn.Linear` without a bias. If config.tied is true,
    `output.weight` and `token.weight` are one parameter. It keeps its config in `config`.
    """

    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.config = config
        self.token = nn.Embedding(config.vocab_size, config.d_model)
        self.blocks = nn.ModuleList()
        for _ in range(config.n_layers):
            self.blocks.append(LlamaBlock(config))
        self.norm = RMSNorm(config.d_model, eps=config.eps)
        self.output = nn.Linear(config.d_model, config.vocab_size, bias=False)
        if config.tied:
            self.output.weight = self.token.weight

    def hidden_states(self, ids: Tensor) -> Tensor:
        """From ids, (batch, seq), to the states after the last norm, (batch, seq, d_model).

        Optional: raise a ValueError if seq is above the config's max_length.
        """
        seq = ids.shape[1]
        if seq > self.config.max_length:
            raise ValueError(f"The model reads {self.config.max_length} tokens at most, not {seq}.")
        x = self.token(ids)  # nothing is added for the positions: the attention rotates
        for block in self.blocks:
            x = block(x)
        return self.norm(x)

    def forward(self, ids: Tensor) -> Tensor:
        """From ids, (batch, seq), to the logits of each next token, (batch, seq, vocab_size)."""
        hidden = self.hidden_states(ids)  # (batch, seq, d_model)
        return self.output(hidden)


def _rope_base(stored: dict) -> float:
    rope = stored | (stored.get("rope_parameters") or {})
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind != "default":
        raise ValueError(f"In rope_parameters, rope_type must be 'default', and it is {kind!r}.")
    if rope.get("partial_rotary_factor") not in (None, 1):
        raise ValueError("partial_rotary_factor must be 1, because we rotate every feature.")
    return rope["rope_theta"]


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
    stored = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    for name, supported in SUPPORTED.items():
        if stored.get(name, supported) != supported:
            raise ValueError(f"{name} must be {supported!r}, and it is {stored[name]!r}.")
    d_head = stored["hidden_size"] // stored["num_attention_heads"]
    if stored.get("head_dim") not in (None, d_head):
        raise ValueError(f"head_dim must be {d_head}, and it is {stored['head_dim']}.")
    return LlamaConfig(
        vocab_size=stored["vocab_size"],
        d_model=stored["hidden_size"],
        n_heads=stored["num_attention_heads"],
        n_kv_heads=stored["num_key_value_heads"],
        n_layers=stored["num_hidden_layers"],
        d_ff=stored["intermediate_size"],
        max_length=stored["max_position_embeddings"],
        eps=stored["rms_norm_eps"],
        rope_base=_rope_base(stored),
        tied=stored["tie_word_embeddings"],
    )


def name_table(config: LlamaConfig) -> dict[str, str]:
    """{ours: theirs}: for every parameter of `Llama(config)`, its name in model.safetensors.

    One entry is "token.weight": "model.embed_tokens.weight". To find the others, print the names
    and the shapes of both sides. Only an untied model has "output.weight": "lm_head.weight".
    """
    table = {"token.weight": "model.embed_tokens.weight", "norm.weight": "model.norm.weight"}
    if not config.tied:
        table["output.weight"] = "lm_head.weight"
    in_a_block = {
        "norm_1": "input_layernorm",
        "attention.w_q": "self_attn.q_proj",
        "attention.w_k": "self_attn.k_proj",
        "attention.w_v": "self_attn.v_proj",
        "attention.w_o": "self_attn.o_proj",
        "norm_2": "post_attention_layernorm",
        "feed_forward.w_gate": "mlp.gate_proj",
        "feed_forward.w_up": "mlp.up_proj",
        "feed_forward.w_down": "mlp.down_proj",
    }
    for i in range(config.n_layers):
        for ours, theirs in in_a_block.items():
            table[f"blocks.{i}.{ours}.weight"] = f"model.layers.{i}.{theirs}.weight"
    return table


def load_llama(folder: Path) -> Llama:
    """The checkpoint in a folder, as a `Llama` in eval mode whose parameters can still learn.

    The file may hold its numbers as bfloat16, but the model's parameters are float32. Every
    parameter comes from the file: if one is not there, that is an error.
    """
    config = read_config(folder)
    weights = load_file(folder / "model.safetensors")
    model = Llama(config)
    with torch.no_grad():
        for ours, theirs in name_table(config).items():
            model.get_parameter(ours).copy_(weights[theirs])  # copy_ converts to float32
    return model.eval()
