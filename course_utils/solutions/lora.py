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


def chat_ids(tokenizer: Tokenizer, messages: list[Message]) -> list[int]:
    """The ids of a chat, up to the place where the assistant's next answer begins.

    A message becomes START, its role, a newline, its content, END and a newline. The role, the
    newline and the content are encoded as one text. After the last message come START, "assistant"
    and a newline. Unless the first message has the role "system", a system message with the
    content DEFAULT_SYSTEM goes before it.

    An empty list is a ValueError, and so is a role that is not in ROLES.
    """
    if not messages:
        raise ValueError("A chat needs at least one message.")
    if messages[0]["role"] != "system":
        messages = [{"role": "system", "content": DEFAULT_SYSTEM}] + messages

    start_id = tokenizer.special_ids[START]
    end_id = tokenizer.special_ids[END]
    ids = []
    for message in messages:
        role = message["role"]
        if role not in ROLES:
            raise ValueError(f"A role must be one of {ROLES}, and one is {role!r}.")
        text_ids = tokenizer.encode(role + "\n" + message["content"])
        ids += [start_id] + text_ids + [end_id] + tokenizer.encode("\n")
    return ids + [start_id] + tokenizer.encode("assistant\n")


def reply(model: Llama, tokenizer: Tokenizer, messages: list[Message], max_tokens: int) -> str:
    """The assistant's next answer, found by greedy search, with a new `CachedModel`.

    The search stops at END, or after max_tokens tokens. The text holds neither the prompt nor END.
    """
    prompt = chat_ids(tokenizer, messages)
    end_id = tokenizer.special_ids[END]
    new_ids = greedy(CachedModel(model), prompt, end_id, max_tokens)
    if end_id in new_ids:  # it can only be the last one
        new_ids = new_ids[:-1]
    return tokenizer.decode(new_ids)


def answer_batch(batch: list[Example]) -> tuple[Tensor, Tensor]:
    """The inputs and the targets, each (batch, seq), padded on the right.

    A row of inputs is the prompt and the answer without the last token. A target is the next
    token where that belongs to the answer, and IGNORE elsewhere. The inputs are padded with 0.
    Every prompt and every answer has at least one token.
    """
    inputs = []
    targets = []
    for prompt, answer in batch:
        inputs.append(prompt + answer[:-1])
        targets.append([IGNORE] * (len(prompt) - 1) + answer)
    return pad(inputs, 0), pad(targets, IGNORE)


def answer_loss(model: Llama, batch: list[Example]) -> Tensor:
    """The mean cross-entropy over all the answers' tokens, as a tensor with no axes.

    Only the states that have a target go through `model.output`.
    """
    inputs, targets = answer_batch(batch)  # each (batch, seq)
    device = next(model.parameters()).device
    inputs = inputs.to(device)
    targets = targets.to(device)
    hidden = model.hidden_states(inputs)  # (batch, seq, d_model)
    counted = targets != IGNORE
    logits = model.output(hidden[counted])  # (n, vocab_size)
    return cross_entropy(logits, targets[counted])


class LoRALinear(nn.Module):
    """A linear layer, plus an update of low rank: base(x) + (alpha / rank) * x Aᵀ Bᵀ.

    It keeps the layer that it is given as `base`, and the number alpha / rank as `scale`. It has
    two new parameters. `a` is (rank, in), and starts as normal random numbers with a standard
    deviation of 1 / sqrt(in). `b` is (out, rank), and starts at 0. The attribute `enabled` starts
    as True. While it is False, the result is base(x).
    """

    def __init__(self, base: nn.Linear, rank: int, alpha: float) -> None:
        super().__init__()
        self.base = base
        self.scale = alpha / rank
        self.enabled = True
        self.a = nn.Parameter(torch.randn(rank, base.in_features) / math.sqrt(base.in_features))
        self.b = nn.Parameter(torch.zeros(base.out_features, rank))
        self.to(base.weight.device)

    def forward(self, x: Tensor) -> Tensor:
        """x is (..., in). Returns (..., out)."""
        output = self.base(x)
        if not self.enabled:
            return output
        narrow = x @ self.a.T  # (..., rank)
        update = narrow @ self.b.T  # (..., out)
        return output + self.scale * update


def find_adapters(model: nn.Module) -> dict[str, LoRALinear]:
    """Every `LoRALinear` in the model, by its full name, such as "blocks.0.attention.w_q"."""
    adapters = {}
    for name, module in model.named_modules():
        if isinstance(module, LoRALinear):
            adapters[name] = module
    return adapters


def switch_adapters(model: nn.Module, enabled: bool) -> None:
    """Set `enabled` on every `LoRALinear` in the model."""
    for adapter in find_adapters(model).values():
        adapter.enabled = enabled


def add_adapters(model: Llama, rank: int = 8, alpha: float = 16.0) -> None:
    """Freeze the model, and wrap `w_q` and `w_v` of every block in a `LoRALinear`, in place.

    After this, only the adapters' `a` and `b` can learn. If the model already has adapters, raise
    a ValueError and change nothing.
    """
    if find_adapters(model):
        raise ValueError("The model already has adapters. Merge them, or load the model again.")
    model.requires_grad_(False)
    block: Any  # a LlamaBlock
    for block in model.blocks:
        block.attention.w_q = LoRALinear(block.attention.w_q, rank, alpha)
        block.attention.w_v = LoRALinear(block.attention.w_v, rank, alpha)


def save_adapters(model: Llama, path: Path) -> None:
    """Write what `add_adapters` added, and nothing else, to a safetensors file.

    Each `a` and `b` has its full name, such as "blocks.0.attention.w_q.a". The entry "scale" is a
    tensor with no axes, and holds the scale, which all the adapters share. If the model has no
    adapters, raise a ValueError and write nothing.

    Optional: do the same if `holds_something_else(path)`, and write through `replacing`, so that
    earlier adapters are kept. Both are ready in checkpoint_files.py.
    """
    adapters = find_adapters(model)
    if not adapters:
        raise ValueError("The model has no adapters. Save them before you merge them.")
    if holds_something_else(path):
        raise ValueError(f"{path} is not a file of adapters. Name a new file.")
    tensors: dict[str, Tensor] = {}
    for name, adapter in adapters.items():
        tensors[f"{name}.a"] = adapter.a
        tensors[f"{name}.b"] = adapter.b
        tensors["scale"] = torch.tensor(adapter.scale)
    with replacing(path) as draft:
        save_file(tensors, draft)


def _shapes_in_a_file(model: Llama, rank: int) -> dict[str, tuple[int, ...]]:
    config = model.config
    d_head = config.d_model // config.n_heads
    shapes: dict[str, tuple[int, ...]] = {"scale": ()}
    for i in range(config.n_layers):
        for layer, n_heads in [("w_q", config.n_heads), ("w_v", config.n_kv_heads)]:
            shapes[f"blocks.{i}.attention.{layer}.a"] = (rank, config.d_model)
            shapes[f"blocks.{i}.attention.{layer}.b"] = (n_heads * d_head, rank)
    return shapes


def load_adapters(model: Llama, path: Path) -> None:
    """Give a model without adapters the ones that `save_adapters` wrote, in place.

    The rank and the scale come from the file. A file that was made for another number of blocks
    is a ValueError.

    Optional: so is a file with any other name or shape, and the model then stays as it was.
    """
    tensors = load_file(path)
    rank = len(tensors.get("blocks.0.attention.w_q.a", []))
    shapes = {name: tensor.shape for name, tensor in tensors.items()}
    if shapes != _shapes_in_a_file(model, rank):
        raise ValueError(f"The names or shapes in {path} are not those of this model's adapters.")
    scale = tensors.pop("scale").item()
    add_adapters(model, rank=rank, alpha=scale * rank)
    model.load_state_dict(tensors, strict=False)  # not strict: the file has no frozen weights


def merge_adapters(model: Llama) -> None:
    """Replace each adapter, in place, by its own `base`, whose weight then includes the update.

    The model is then an ordinary `Llama`, which computes what it did with its adapters enabled.

    Optional: if a `base` is quantised, raise a ValueError and change nothing.
    """
    adapters = find_adapters(model)
    for name, adapter in adapters.items():
        if not isinstance(adapter.base, nn.Linear):
            raise ValueError(f"{name} is quantised. Merge into a float32 model, and then quantise.")
    for name, adapter in adapters.items():
        with torch.no_grad():
            update = adapter.b @ adapter.a  # (out, in)
            adapter.base.weight += adapter.scale * update
        model.set_submodule(name, adapter.base)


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
    # 1. Refuse anything that would lose somebody's files, or the tuning.
    if find_adapters(model):
        raise ValueError("The model still has adapters. Merge them first.")
    table = name_table(model.config)
    if table.keys() - model.state_dict().keys():
        raise ValueError("The model is quantised. Export the float32 model.")
    if folder.resolve() == source.resolve():
        raise ValueError(f"{folder} is the source. Name a new folder.")
    if folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists():
        raise ValueError(f"{folder} holds files, and is not an earlier export. Name a new folder.")

    # 2. The weights, under their published names, and the config that describes them.
    weights: dict[str, Tensor] = {}
    for ours, theirs in table.items():
        weights[theirs] = model.get_parameter(ours)
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    config["dtype"] = "float32"
    config["torch_dtype"] = "float32"  # the older name of the same entry

    # 3. Write a draft, which becomes the folder when it is complete.
    with replacing(folder) as draft:
        draft.mkdir()
        (draft / MARK).touch()
        save_file(weights, draft / "model.safetensors", metadata={"format": "pt"})
        (draft / "config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")
        for name in TOKENIZER_FILES:
            shutil.copyfile(source / name, draft / name)
        write_chat_files(source, draft)
