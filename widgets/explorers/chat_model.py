"""The model behind the chat explorer: what it reads of a conversation, and its next token."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import ModuleType
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from course_utils.data import ChatTokenizer
from course_utils.decoding.choosing import refuse_nan
from course_utils.decoding.tuned_step import tuned
from course_utils.devices import device_for, device_of
from course_utils.layers import KVCache
from course_utils.models import SMOLLM2, Llama
from course_utils.models.checkpoints.llama_tokenizer import read_llama_tokenizer
from course_utils.models.checkpoints.reading import read_config
from course_utils.models.hub import checkpoint_folder
from course_utils.training.coverage import has_hangul
from widgets.words import say, whole_characters

MAX_MESSAGE, MAX_PROMPT = 300, 1000  # tokens
END = "<|im_end|>"

Ids = tuple[int, ...]
Exchange = tuple[str, str]  # a message, and its answer


class Prompt(NamedTuple):
    ids: Ids
    notes: list[str]


@cache
def chat_tokenizer() -> ChatTokenizer:
    """SmolLM2's tokeniser alone, because a learner may bring their own copy of the model."""
    folder = checkpoint_folder(SMOLLM2)
    return read_llama_tokenizer(folder, read_config(folder, {}))


def chat_prompt(system: str, earlier: tuple[Exchange, ...], message: str) -> Prompt:
    """The conversation in SmolLM2's template. The oldest exchanges go if it is too long."""
    notes = _reading_notes(system + message)
    if any(_shortened(text) != text for text in (system, message)):
        notes.append(
            say("The model reads only the first {limit} tokens of a message.", limit=MAX_MESSAGE)
        )
    first = [{"role": "system", "content": _shortened(system)}] if system.strip() else []
    last = [{"role": "user", "content": _shortened(message)}]
    between = []
    for question, answer in earlier:
        between.append({"role": "user", "content": _shortened(question)})
        between.append({"role": "assistant", "content": answer})

    ids = chat_tokenizer().chat_ids(first + between + last)[0]
    if len(ids) > MAX_PROMPT:
        note = say(
            "The conversation is longer than {limit:,} tokens, so the model no longer reads its "
            "oldest messages.",
            limit=MAX_PROMPT,
        )
        notes.append(note)
    while len(ids) > MAX_PROMPT and between:
        between = between[2:]
        ids = chat_tokenizer().chat_ids(first + between + last)[0]
    return Prompt(tuple(ids.tolist()), notes)


def _shortened(text: str) -> str:
    ids = chat_tokenizer().encode(text, plain=True).ids
    if len(ids) <= MAX_MESSAGE:
        return text
    return whole_characters(chat_tokenizer().decode(ids[:MAX_MESSAGE]))


def _reading_notes(text: str) -> list[str]:
    notes = []
    if has_hangul(text):
        notes.append(
            say("SmolLM2 was trained on English. It reads Korean as bytes, and cannot use it.")
        )
    if any(token in text for token in ("<|im_start|>", END, "<|endoftext|>")):
        note = say(
            "Your text spells one of the template's own tokens. The model reads it as ordinary "
            "characters, so it cannot begin or end a message."
        )
        notes.append(note)
    return notes


class Writer:
    """Gives the likeliest next token. Its cache is right for one state of the model's weights."""

    def __init__(
        self,
        model: nn.Module,
        inference: ModuleType | None,
        lora: ModuleType | None,
        adapter_is_on: bool,
        fingerprint: int,  # not read: other weights must make another Writer
    ) -> None:
        device = device_for(model)
        if device != device_of(model):  # moving it there and back for each token would be slow
            model = copy.deepcopy(model).to(device)
        self._model, self._lora, self._adapter_is_on = model, lora, adapter_is_on
        self._next_logits: Callable[[list[int]], Tensor]
        if isinstance(model, Llama):
            self._next_logits = _Cached(model)
        elif inference is not None:
            self._next_logits = _LearnersCached(inference, model)
        else:
            self._next_logits = lambda ids: model(torch.tensor([ids], device=device))[0, -1]

    def next_token(self, ids: Ids) -> int:
        with self._adapters_switched():
            logits = self._next_logits(list(ids))
        expected = (len(chat_tokenizer()),)
        if logits.shape != expected:
            raise ValueError(
                say(
                    "The model must give SmolLM2's logits for one token, {expected}, and it gave "
                    "{shape}.",
                    expected=expected,
                    shape=tuple(logits.shape),
                )
            )
        refuse_nan(logits)
        return int(logits.argmax())

    @contextmanager
    def _adapters_switched(self) -> Iterator[None]:
        """The notebook's cells use the same model, so each adapter is left as it was found."""
        before = [(adapter, adapter.enabled) for adapter in adapters_of(self._model)]
        try:
            if self._lora is not None:
                self._lora.switch_adapters(self._model, self._adapter_is_on)
            yield
        finally:
            for adapter, enabled in before:
                adapter.enabled = enabled


def adapters_of(model: nn.Module) -> list[Any]:
    return [module for module in model.modules() if "enabled" in vars(module)]


class _LearnersCached:
    """A learner's `CachedModel` need not survive Stop, so a new one follows an unfinished call."""

    def __init__(self, inference: ModuleType, model: nn.Module) -> None:
        self._make = partial(inference.CachedModel, model)
        self._cached = self._make()
        self._is_unfinished = False

    def __call__(self, ids: list[int]) -> Tensor:
        if self._is_unfinished:
            self._cached = self._make()
        self._is_unfinished = True
        logits: Tensor = self._cached(ids)
        self._is_unfinished = False
        return logits


class _Cached:
    """The course's own Llama, which reads again only what differs from its last text."""

    def __init__(self, model: Llama) -> None:
        self._model = tuned(model)
        self._device = device_of(model)
        self._cache = KVCache()
        self._read: list[int] = []

    def __call__(self, ids: list[int]) -> Tensor:
        shared = 0
        for old, new in zip(self._read, ids[:-1]):
            if old != new:
                break
            shared += 1
        self._read = ids[:shared]  # in case the call is stopped half way through the layers
        self._cache.truncate(shared)
        batch = torch.tensor([ids], device=self._device)
        logits = self._model.next_logits(batch, self._cache)[0]
        self._read = ids
        return logits
