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


class GPTBlock(nn.Module):
    """A pre-norm block: causal self-attention, and then the MLP.

    Its layers are `norm_1`, `attention`, `norm_2` and `feed_forward`, with the config's sizes and
    eps. Each sublayer reads a normalised copy of x, and its output is added to x itself. The MLP's
    activation is the tanh approximation of GELU.
    """

    def __init__(self, config: GPTConfig) -> None:
        super().__init__()
        gelu = nn.GELU(approximate="tanh")
        self.norm_1 = LayerNorm(config.d_model, eps=config.eps)
        self.attention = MultiHeadAttention(config.d_model, config.n_heads)
        self.norm_2 = LayerNorm(config.d_model, eps=config.eps)
        self.feed_forward = FeedForward(config.d_model, config.d_ff, activation=gelu)

    def forward(self, x: Tensor) -> Tensor:
        """x is (batch, seq, d_model). Returns the same shape. No token attends to a later one."""
        mask = causal_mask(x.shape[1])  # (seq, seq)
        mask = mask.to(x.device)
        attended = self.attention(self.norm_1(x), mask=mask)
        x = x + attended

        transformed = self.feed_forward(self.norm_2(x))
        return x + transformed


class GPT(nn.Module):
    """Two embedding tables, a stack of blocks, and a last norm. The token table gives the logits.

    Its layers are `token` and `position`, each an `nn.Embedding`, `blocks`, which is an
    `nn.ModuleList`, and `norm`. It has no other parameters. It keeps its config in `config`.
    """

    def __init__(self, config: GPTConfig) -> None:
        super().__init__()
        self.config = config
        self.token = nn.Embedding(config.vocab_size, config.d_model)
        self.position = nn.Embedding(config.max_length, config.d_model)
        self.blocks = nn.ModuleList()
        for _ in range(config.n_layers):
            self.blocks.append(GPTBlock(config))
        self.norm = LayerNorm(config.d_model, eps=config.eps)

    def embed(self, ids: Tensor) -> Tensor:
        """From ids, (batch, seq), to each token's vector plus its position's, counted from 0.

        Returns (batch, seq, d_model). Nothing is scaled. Raise a ValueError if seq is above
        the config's max_length.
        """
        seq = ids.shape[1]
        if seq > self.config.max_length:
            raise ValueError(f"The model reads {self.config.max_length} tokens at most, not {seq}.")
        positions = torch.arange(seq, device=ids.device)  # (seq,)
        return self.token(ids) + self.position(positions)

    def read_out(self, x: Tensor) -> Tensor:
        """From states, (..., d_model), to logits, (..., vocab_size).

        A logit is the dot product of a row of the token table with the state after `norm`.
        """
        normalised = self.norm(x)
        return normalised @ self.token.weight.T

    def forward(self, ids: Tensor) -> Tensor:
        """From ids, (batch, seq), to the logits of each next token, (batch, seq, vocab_size)."""
        x = self.embed(ids)  # (batch, seq, d_model)
        for block in self.blocks:
            x = block(x)
        return self.read_out(x)


def initialise(model: GPT) -> None:
    """Give a new model, in place, starting values from which it learns quickly. d_model is even.

    - The token table is normal random numbers, with a standard deviation of 1 / √d_model.
    - The position table is `sinusoidal_positions`, divided by √d_model.
    - In every block, the weights and the biases of `attention.w_o` and `feed_forward.w_2` are 0.

    The other parameters stay as they are, and every parameter can still learn.
    """
    config = model.config
    scale = 1 / math.sqrt(config.d_model)
    sinusoids = sinusoidal_positions(config.max_length, config.d_model)
    with torch.no_grad():
        model.token.weight.normal_(std=scale)
        model.position.weight.copy_(scale * sinusoids)
        for name, parameter in model.named_parameters():
            if ".w_o." in name or ".w_2." in name:
                parameter.zero_()


def windows(ids: list[int], length: int, stride: int) -> list[list[int]]:
    """Cut a long text into examples of length + 1 ids, which start at 0, stride, 2 * stride, ….

    Only whole examples are kept, so the result may be empty. length and stride are at least 1.
    """
    examples = []
    for start in range(0, len(ids) - length, stride):
        examples.append(ids[start : start + length + 1])
    return examples


def window_loss(model: GPT, batch: list[list[int]]) -> Tensor:
    """The mean loss of predicting each id of each example, but the first, from those before it.

    The examples come from `windows`, so they are equally long. Returns a tensor with no axes.
    """
    device = next(model.parameters()).device
    ids = torch.tensor(batch, device=device)  # (batch, length + 1)
    inputs = ids[:, :-1]  # (batch, length)
    targets = ids[:, 1:]  # (batch, length)
    logits = model(inputs)  # (batch, length, vocab_size)
    return cross_entropy(logits, targets)


def next_logits(model: GPT, ids: list[int]) -> Tensor:
    """The logits of the token after ids, (vocab_size,), computed without gradients.

    The model reads only the last max_length ids. Raise a ValueError if there are none.
    """
    if not ids:
        raise ValueError("The model needs at least one token to continue from.")
    recent = ids[-model.config.max_length :]
    device = next(model.parameters()).device
    with torch.no_grad():
        logits = model(torch.tensor([recent], device=device))  # (1, seq, vocab_size)
    return logits[0, -1]


def read_config(folder: Path) -> GPTConfig:
    """The sizes in the folder's config.json.

    In the order of `GPTConfig`, its entries are vocab_size, n_embd, n_head, n_layer, n_inner,
    n_positions and layer_norm_epsilon. If n_inner is absent or None, d_ff is 4 * d_model.

    An entry of SUPPORTED may be absent from the file. If it is there with another value, raise a
    ValueError whose message has the entry's name.
    """
    stored = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    for name, supported in SUPPORTED.items():
        if stored.get(name, supported) != supported:
            raise ValueError(f"{name} must be {supported!r}, and it is {stored[name]!r}.")
    d_ff = stored.get("n_inner")
    if d_ff is None:
        d_ff = 4 * stored["n_embd"]
    return GPTConfig(
        vocab_size=stored["vocab_size"],
        d_model=stored["n_embd"],
        n_heads=stored["n_head"],
        n_layers=stored["n_layer"],
        d_ff=d_ff,
        max_length=stored["n_positions"],
        eps=stored["layer_norm_epsilon"],
    )


def read_weights(folder: Path) -> dict[str, Tensor]:
    """Every tensor in the folder's model.safetensors, by name, in the layout of our layers.

    - No name starts with "transformer.", although some files have that before their names.
    - The weights of the layers c_attn, c_proj and c_fc are stored as (in, out), and returned as
      (out, in). No other tensor is transposed.
    - The weight and the bias of c_attn each give three tensors, for equal thirds of its outputs.
      Their names have "query", "key" and "value", in that order, and no name has "c_attn".
    """
    weights = {}
    for name, tensor in load_file(folder / "model.safetensors").items():
        name = name.removeprefix("transformer.")
        if name.endswith(("c_attn.weight", "c_proj.weight", "c_fc.weight")):
            tensor = tensor.T  # (out, in)
        if "c_attn" in name:
            for role, piece in zip(["query", "key", "value"], tensor.chunk(3)):
                weights[name.replace("c_attn", role)] = piece
        else:
            weights[name] = tensor
    return weights


def name_table(n_layers: int) -> dict[str, str]:
    """{ours: theirs}: for every parameter of `GPT`, its name in the result of `read_weights`.

    One entry is "token.weight": "wte.weight". To find the others, print the names and the shapes
    of both sides. The table has no other entries.
    """
    table = {"token.weight": "wte.weight", "position.weight": "wpe.weight"}
    # Each of the other layers has a weight and a bias.
    layers = {"norm": "ln_f"}
    in_a_block = {
        "norm_1": "ln_1",
        "attention.w_q": "attn.query",
        "attention.w_k": "attn.key",
        "attention.w_v": "attn.value",
        "attention.w_o": "attn.c_proj",
        "norm_2": "ln_2",
        "feed_forward.w_1": "mlp.c_fc",
        "feed_forward.w_2": "mlp.c_proj",
    }
    for i in range(n_layers):
        for ours, theirs in in_a_block.items():
            layers[f"blocks.{i}.{ours}"] = f"h.{i}.{theirs}"
    for ours, theirs in layers.items():
        table[f"{ours}.weight"] = f"{theirs}.weight"
        table[f"{ours}.bias"] = f"{theirs}.bias"
    return table


def load_gpt2(folder: Path) -> GPT:
    """The checkpoint in a folder, as a `GPT` in eval mode whose parameters can still learn.

    Every parameter comes from the file: if one is not there, that is an error. The file may also
    hold tensors that `GPT` does not need, such as a causal mask for each block.
    """
    config = read_config(folder)
    weights = read_weights(folder)
    table = name_table(config.n_layers)
    model = GPT(config)
    with torch.no_grad():
        for ours, parameter in model.named_parameters():
            parameter.copy_(weights[table[ours]])
    return model.eval()
