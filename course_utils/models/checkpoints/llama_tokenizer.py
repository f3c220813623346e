"""A Llama's tokeniser and its chat template, from a checkpoint's files."""

from pathlib import Path

from course_utils.data.byte_pair import is_byte_level
from course_utils.data.chat import ChatTokenizer
from course_utils.data.tokenizing import Step
from course_utils.models.checkpoints.gpt2_tokenizer import build_pipeline, read_byte_pair_steps
from course_utils.models.checkpoints.reading import Settings, is_present, read_file
from course_utils.models.checkpoints.tokenizer_files import read_tokenizer_settings, text_of

# These classes stand for SentencePiece's BPE over characters, which Llama 1 and 2 use.
SENTENCEPIECE_CLASSES = ["LlamaTokenizer", "LlamaTokenizerFast"]


def read_llama_tokenizer(folder: Path, config: Settings) -> ChatTokenizer:
    """`config` is the checkpoint's config.json."""
    settings = read_tokenizer_settings(folder, config)
    description = read_byte_pair_steps(folder, settings)
    if settings["tokenizer_class"] in SENTENCEPIECE_CLASSES and not is_byte_level(description):
        _mark_spaces(description, settings)
    pipeline = build_pipeline(folder, config, settings, description)
    special_tokens = {
        field: text_of(value)
        for field, value in settings.items()
        if field.endswith("_token") and isinstance(value, str | dict)
    }
    return ChatTokenizer(pipeline, _read_template(folder, settings), special_tokens)


def _mark_spaces(description: Step, settings: Settings) -> None:
    """A space is written as ▁. Two settings, and not tokenizer.json, say where one is added."""
    steps: list[Step] = [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
    ]
    if settings.get("add_prefix_space") is False:
        where = "never"
    else:
        where = "always" if settings.get("legacy") else "first"  # "always": after special tokens
        steps.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    description["normalizer"] = None
    description["pre_tokenizer"] = {
        "type": "Metaspace",
        "replacement": "▁",
        "prepend_scheme": where,
        "split": False,
    }
    description["decoder"] = {"type": "Sequence", "decoders": steps}


def _read_template(folder: Path, settings: Settings) -> str | None:
    path = folder / "chat_template.jinja"
    if is_present(path):
        return read_file(path, lambda path: path.read_text("utf-8"))
    template = settings.get("chat_template")
    if isinstance(template, list):  # several, each with a name
        return {entry["name"]: entry["template"] for entry in template}.get("default")
    return template
