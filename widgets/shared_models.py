"""The real models behind the explorers. Each is loaded once, however many explorers use it."""

from functools import cache
from typing import Any

from course_utils.data import BytePairTokenizer, WordPieceTokenizer
from course_utils.models import (
    BERT_BASE,
    BERT_MULTILINGUAL,
    GPT2,
    GPT2_SMALL,
    PretrainingBert,
    load_gpt2,
    load_pretraining_bert,
)
from course_utils.models.catalogue import CHECKPOINTS
from course_utils.models.hub import is_cached
from widgets.controls import menu
from widgets.explorer import Explorer

BERTS = {"english": BERT_BASE, "multilingual": BERT_MULTILINGUAL}
MODELS = BERTS | {"gpt2": GPT2_SMALL}
_TITLES = {"english": "English BERT", "multilingual": "Multilingual BERT", "gpt2": "GPT-2"}


@cache
def shared_bert(name: str) -> tuple[PretrainingBert, WordPieceTokenizer]:
    return load_pretraining_bert(name)


@cache
def shared_gpt2() -> tuple[GPT2, BytePairTokenizer]:
    return load_gpt2(GPT2_SMALL)


def with_size(title: str, name: str) -> str:
    """A menu entry, led by the size of the download if choosing it would start one."""
    return title if is_cached(name) else f"↓ {CHECKPOINTS[name].megabytes} MB: {title}"


def model_menu(models: dict[str, str], value: str) -> Any:
    if value not in models:
        raise ValueError(f"model must be one of {', '.join(map(repr, models))}, not {value!r}.")
    entries = {with_size(_TITLES[key], name): key for key, name in models.items()}
    return menu("Model", entries, value)


def announce_download(explorer: Explorer, name: str) -> None:
    if not is_cached(name):
        explorer.board.busy = f"Downloading {name}, {CHECKPOINTS[name].megabytes} MB, once…"


def chosen_bert(explorer: Explorer) -> tuple[PretrainingBert, WordPieceTokenizer]:
    announce_download(explorer, BERTS[explorer["model"]])
    return shared_bert(BERTS[explorer["model"]])
