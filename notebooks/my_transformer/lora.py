"""Chatting with a model, and tuning it with low-rank adapters (LoRA).

A chat is a list of messages, such as [{"role": "user", "content": "Hello!"}]. The template that
turns it into ids is that of SmolLM2-Instruct.
"""

import json
import math
import shutil
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from .bpe import Tokenizer
from .checkpoint_files import holds_something_else, replacing, write_chat_files
from .decoding import greedy
from .inference import CachedModel
from .llama import Llama, name_table
from .training import IGNORE, cross_entropy, pad

Message = dict[str, str]  # its keys are "role" and "content"
Example = tuple[list[int], list[int]]  # the ids of a prompt, and the ids of its answer

START = "<|im_start|>"
END = "<|im_end|>"
ROLES = ("system", "user", "assistant")
DEFAULT_SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
MARK = "exported-by-my-transformer"  # the name of an empty file, which every export has


# Chapter 19: check_part("lora", step="chat_ids")
def chat_ids(tokenizer: Tokenizer, messages: list[Message]) -> list[int]:
    """The ids of a chat, up to the place where the assistant's next answer begins.

    A message becomes START, its role, a newline, its content, END and a newline. The role, the
    newline and the content are encoded as one text. After the last message come START, "assistant"
    and a newline. Unless the first message has the role "system", a system message with the
    content DEFAULT_SYSTEM goes before it.

    An empty list is a ValueError, and so is a role that is not in ROLES.
    """
    raise NotImplementedError


# Chapter 19: check_part("lora", step="reply")
def reply(model: Llama, tokenizer: Tokenizer, messages: list[Message], max_tokens: int) -> str:
    """The assistant's next answer, found by greedy search, with a new `CachedModel`.

    The search stops at END, or after max_tokens tokens. The text holds neither the prompt nor END.
    """
    raise NotImplementedError


# Chapter 19: check_part("lora", step="answer_batch")
def answer_batch(batch: list[Example]) -> tuple[Tensor, Tensor]:
    """The inputs and the targets, each (batch, seq), padded on the right.

    A row of inputs is the prompt and the answer without the last token. A target is the next
    token where that belongs to the answer, and IGNORE elsewhere. The inputs are padded with 0.
    Every prompt and every answer has at least one token.
    """
    raise NotImplementedError


# Chapter 19: check_part("lora", step="answer_loss")
def answer_loss(model: Llama, batch: list[Example]) -> Tensor:
    """The mean cross-entropy over all the answers' tokens, as a tensor with no axes.

    Only the states that have a target go through `model.output`.
    """
    raise NotImplementedError


# Chapter 19: check_part("lora", step="LoRALinear")
class LoRALinear(nn.Module):
    """A linear layer, plus an update of low rank: base(x) + (alpha / rank) * x Aᵀ Bᵀ.

    It keeps the layer that it is given as `base`, and the number alpha / rank as `scale`. It has
    two new parameters. `a` is (rank, in), and starts as normal random numbers with a standard
    deviation of 1 / sqrt(in). `b` is (out, rank), and starts at 0. The attribute `enabled` starts
    as True. While it is False, the result is base(x).
    """

    def __init__(self, base: nn.Linear, rank: int, alpha: float) -> None:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        """x is (..., in). Returns (..., out)."""
        raise NotImplementedError


# Chapter 19: check_part("lora", step="switch_adapters")
def find_adapters(model: nn.Module) -> dict[str, LoRALinear]:
    """Every `LoRALinear` in the model, by its full name, such as "blocks.0.attention.w_q"."""
    raise NotImplementedError


# Chapter 19: check_part("lora", step="switch_adapters")
def switch_adapters(model: nn.Module, enabled: bool) -> None:
    """Set `enabled` on every `LoRALinear` in the model."""
    raise NotImplementedError


# Chapter 19: check_part("lora", step="add_adapters")
def add_adapters(model: Llama, rank: int = 8, alpha: float = 16.0) -> None:
    """Freeze the model, and wrap `w_q` and `w_v` of every block in a `LoRALinear`, in place.

    After this, only the adapters' `a` and `b` can learn. If the model already has adapters, raise
    a ValueError and change nothing.
    """
    raise NotImplementedError


# Chapter 19: check_part("lora", step="save_adapters")
def save_adapters(model: Llama, path: Path) -> None:
    """Write what `add_adapters` added, and nothing else, to a safetensors file.

    Each `a` and `b` has its full name, such as "blocks.0.attention.w_q.a". The entry "scale" is a
    tensor with no axes, and holds the scale, which all the adapters share. If the model has no
    adapters, raise a ValueError and write nothing.

    Optional: do the same if `holds_something_else(path)`, and write through `replacing`, so that
    earlier adapters are kept. Both are ready in checkpoint_files.py.
    """
    raise NotImplementedError


# Chapter 19: check_part("lora", step="load_adapters")
def load_adapters(model: Llama, path: Path) -> None:
    """Give a model without adapters the ones that `save_adapters` wrote, in place.

    The rank and the scale come from the file. A file that was made for another number of blocks
    is a ValueError.

    Optional: so is a file with any other name or shape, and the model then stays as it was.
    """
    raise NotImplementedError


# Chapter 19: check_part("lora", step="merge_adapters")
def merge_adapters(model: Llama) -> None:
    """Replace each adapter, in place, by its own `base`, whose weight then includes the update.

    The model is then an ordinary `Llama`, which computes what it did with its adapters enabled.

    Optional: if a `base` is quantised, raise a ValueError and change nothing.
    """
    raise NotImplementedError


# Chapter 19: check_part("lora", step="export_llama")
def export_llama(model: Llama, source: Path, folder: Path) -> None:
    """Write the model as a checkpoint that `transformers` loads. It was loaded from `source`.

    The folder gets these files:
    - MARK, which is empty.
    - model.safetensors, with the names of `name_table`, and with the metadata {"format": "pt"}.
    - The source's config.json, with both "dtype" and "torch_dtype" set to "float32". It is UTF-8.
    - A copy of each of the source's TOKENIZER_FILES.

    The folder may be new, and so may its parents. It may also be empty, or an earlier export, which
    has the file MARK. For any other folder, for the source itself, and for a model that still has
    adapters, raise a ValueError and write nothing.

    Optional: do the same for a quantised model. Write through `replacing`, so that an export is
    whole, and an earlier one is kept. End with `write_chat_files`, so that it can chat and stop
    whatever its source was. Both are ready in checkpoint_files.py.
    """
    raise NotImplementedError
