"""One run of a real model on a learner's text, kept so that every view of it is instant."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_utils.layers import entropy
from course_utils.layers.attention import Attend
from course_utils.models import switch_off, trace, use_attention
from widgets.explorers.learner_text import (
    broken_character_notes,
    encode_with_notes,
    truncation_note,
)
from widgets.framework.model_store import BERTS, DECODERS, shared_bert, shared_decoder

MAX_TOKENS = 512
THUMBNAIL = 16  # pixels a side

# For each habit, how strongly each query shows it: from (heads, queries, keys) to (heads, queries).
# The keys are the values of the explorer's `find` menu, which has labels of its own.
HABITS: dict[str, Callable[[Tensor], Tensor]] = {
    "looks at the next token": lambda weights: weights.diagonal(offset=1, dim1=-2, dim2=-1),
    "looks at the previous token": lambda weights: weights.diagonal(offset=-1, dim1=-2, dim2=-1),
    "looks at itself": lambda weights: weights.diagonal(offset=0, dim1=-2, dim2=-1),
    "looks at the first token": lambda weights: weights[..., 0],
    "looks at the last token": lambda weights: weights[..., -1],
    "spreads out the most": entropy,
}


@dataclass
class _Input:
    """A text that is ready for a model."""

    model: nn.Module
    hidden_states: Callable[[], Tensor]  # runs the model on the text
    tokens: list[str]
    sinks: Tensor  # (tokens,): True at the tokens that can be discounted
    notes: list[str]


class AttentionRun:
    def __init__(
        self,
        model_name: str,
        text: str,
        pair: str,
        attend: Attend | None,
        heads_off: frozenset[tuple[int, int]],
    ) -> None:
        prepare = _decoder_input if model_name in DECODERS else _bert_input
        given = prepare(model_name, text, pair)
        self.tokens, self.sinks, self.notes = given.tokens, given.sinks, given.notes
        self.movement: Tensor | None = None  # of each token's last state, with the heads off
        with use_attention(given.model, attend) if attend else nullcontext():
            with trace(given.model) as self.records, switch_off(given.model, heads_off):
                hidden = given.hidden_states()[0]  # (tokens, d_model)
            if heads_off:
                usual = given.hidden_states()[0]
                self.movement = (hidden - usual).norm(dim=-1) / usual.norm(dim=-1)

    @property
    def last_head(self) -> tuple[int, int]:
        """The highest layer, and the highest head."""
        return len(self.records) - 1, self.records[0].q.shape[1] - 1

    def matrix(self, layer: int, head: int, stage: str, discount: bool) -> Tensor:
        """One head's (queries, keys) at a stage: "scores", "scaled_scores" or "weights"."""
        record = self.records[layer]
        values = getattr(record, stage)[0, head]
        if stage == "weights":
            return self._discounted(values) if discount else values
        if record.mask is not None and stage == "scaled_scores":
            values = values.masked_fill(~record.mask, -torch.inf)
        if discount:
            values = values.masked_fill(self.sinks, torch.nan)
        return values

    def thumbnails(self, discount: bool) -> Tensor:
        """(layers, heads, n, n). Where tokens share a pixel it shows their largest weight."""
        size = min(THUMBNAIL, len(self.tokens))
        layers = []
        for record in self.records:
            weights = record.weights[0]  # (heads, queries, keys)
            if discount:
                weights = self._discounted(weights)
            layers.append(F.adaptive_max_pool2d(weights, size))
        return torch.stack(layers)

    def best_head(self, habit: str) -> tuple[int, int]:
        """The layer and the head that show the habit most."""
        layers = [HABITS[habit](record.weights[0]).sum(dim=-1) for record in self.records]
        strength = torch.stack(layers)  # (layers, heads)
        return divmod(int(strength.argmax()), strength.shape[1])

    def _discounted(self, weights: Tensor) -> Tensor:
        """The weights without the sinks, scaled to sum to 1 again. An empty row stays empty."""
        return F.normalize(weights.masked_fill(self.sinks, 0), p=1, dim=-1)


def _bert_input(model_name: str, text: str, pair: str) -> _Input:
    model, tokenizer = shared_bert(BERTS[model_name])
    encoding, notes = encode_with_notes(tokenizer, text, pair, MAX_TOKENS, "menu")
    ids = torch.tensor([encoding.ids])
    segments = torch.tensor([encoding.type_ids])
    sinks = torch.tensor(encoding.special_tokens_mask).bool()
    return _Input(model, partial(model.bert, ids, segments), encoding.tokens, sinks, notes)


def _decoder_input(model_name: str, text: str, pair: str) -> _Input:
    model, tokenizer = shared_decoder(model_name)
    if pair.strip():
        text = f"{text} {pair}"
    ids = torch.tensor([tokenizer.encode(text, plain=True).ids])  # (1, tokens)
    notes = []
    if ids.shape[1] > MAX_TOKENS:
        notes.append(truncation_note(ids.shape[1], MAX_TOKENS))
    tokens = tokenizer.labels(ids[0])[:MAX_TOKENS]
    notes += broken_character_notes(tokens, model_name)
    sinks = torch.arange(len(tokens)) == 0
    return _Input(model, partial(model.hidden_states, ids[:, :MAX_TOKENS]), tokens, sinks, notes)
