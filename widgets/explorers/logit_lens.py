"""Chapter 16: the prediction that can be read from the residual stream after each block."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from course_utils.data import BytePairTokenizer
from course_utils.devices import CPU, moved
from course_utils.layers import causal_mask
from course_utils.models import GPT2, GPT2_SMALL, GPT2Config
from widgets.charts import BLUE, GREY, Bars, Chart, Heatmap, Tokens
from widgets.charts.formats import amount
from widgets.explorers.characters import Characters
from widgets.explorers.own_model import training_notes
from widgets.explorers.own_parts import WhoseNote
from widgets.framework.controls import Slider, TextBox
from widgets.framework.explorer import Changes, Explorer
from widgets.framework.model_store import fingerprint, shared_gpt2, shared_tokenizer
from widgets.framework.view import Hint, View
from widgets.words import say

MAX_TOKENS = 32
BARS = 8


class _Reading(NamedTuple):
    """What the lens shows of one text. Depth 0 is the embeddings, before any block."""

    best_ids: Tensor  # (depths, seq, BARS), likeliest first
    best_probs: Tensor  # (depths, seq, BARS)
    final_probs: Tensor  # (depths, seq, BARS): what the whole model gives to those same tokens
    answer_probs: Tensor  # (depths, seq): of the token that the whole model finds likeliest
    answer_ranks: Tensor  # (depths, seq): of the same token, counted from 1


class LogitLensExplorer(Explorer):
    """Read a prediction from the states after each block, as if it were the last block.

    It runs the course's GPT-2, or `model`, which is a `GPT` of chapter 16. If that model reads
    characters, pass them as `characters`, in the order of their ids. Otherwise it must have GPT-2's
    vocabulary.
    """

    title = say("The logit lens")

    def __init__(
        self,
        text: str = "The Eiffel Tower is in the city of",
        *,
        model: nn.Module | None = None,
        characters: Sequence[str] | None = None,
    ) -> None:
        _check_arguments(model, characters)
        self._own = model
        config: Any = GPT2Config() if model is None else model.config
        self._characters = None if characters is None else Characters(characters, config.vocab_size)
        self._n_blocks: int = config.n_layers
        self._limit: int = min(MAX_TOKENS, config.max_length)
        super().__init__(
            text=TextBox(say("Text"), text),
            blocks=Slider(say("Blocks run"), self._n_blocks, 0, self._n_blocks),
            tokens=Slider(say("Tokens read"), MAX_TOKENS, 1),
        )

    def after_change(self, name: str) -> Changes:
        return {"tokens": MAX_TOKENS} if name == "text" else {}

    def after_click(self, chart: str, row: int, column: int) -> Changes:
        if chart == "cell":
            return {"blocks": row, "tokens": column + 1}
        return {"blocks": row}

    def view(self) -> View:
        vocabulary = self._characters or self.work(shared_tokenizer, GPT2_SMALL, needs=GPT2_SMALL)
        ids, notes = self._ids(vocabulary)
        version = 0 if self._own is None else fingerprint(self._own)
        reading = self.work(_read, self._own, version, ids, doing=say("Running the model…"))

        depth = self["blocks"]
        place = min(self["tokens"], len(ids)) - 1
        tokens = vocabulary.labels(ids)
        guesses = [vocabulary.label(i) for i in reading.best_ids[:, place, 0].tolist()]
        likeliest = [vocabulary.label(i) for i in reading.best_ids[depth, place].tolist()]
        summary = say(
            "With {depth} of {total} blocks, the likeliest token after “{token}” is “{guess}”, at "
            "{probability}. The whole model's answer, “{answer}”, has rank {rank:,} there.",
            depth=depth,
            total=self._n_blocks,
            token=tokens[place],
            guess=guesses[depth],
            probability=amount(float(reading.best_probs[depth, place, 0]), 2),
            answer=guesses[-1],
            rank=reading.answer_ranks[depth, place],
        )
        charts = [
            _guesses_by_depth(guesses, reading.best_probs[:, place, 0], tokens[place]),
            _answers(reading.answer_probs, tokens, depth, place),
            _likeliest(likeliest, reading, depth, place),
        ]
        if self._own is not None:
            notes += [
                WhoseNote(say("This runs on the model that was passed in from the notebook."))
            ]
            notes += training_notes(self._own)
        key = say(
            "after {token}, the likeliest next token is {guess}.",
            token=tokens[place],
            guess=guesses[depth],
        )
        return View(summary, charts, key, notes, ranges={"tokens": (1, len(ids))})

    def _ids(self, vocabulary: Characters | BytePairTokenizer) -> tuple[tuple[int, ...], list[str]]:
        """The last ids of the text, and the notes on it."""
        text = self.text("text")
        notes = []
        if isinstance(vocabulary, Characters):
            ids = vocabulary.ids(text)
        else:
            ids = vocabulary.encode(text, plain=True).ids
            if text.endswith(" "):
                advice = say(
                    "GPT-2's words carry the space before them. Try deleting the space at the end."
                )
                notes.append(advice)
        if len(ids) > self._limit:
            note = say(
                "The text has {length:,} tokens, and the model reads only the last {limit} here.",
                length=len(ids),
                limit=self._limit,
            )
            notes.append(note)
        return tuple(ids[-self._limit :]), notes


def _check_arguments(model: Any, characters: Sequence[str] | None) -> None:
    if model is None:
        if characters is not None:
            raise ValueError(
                say("`characters` is the vocabulary of your own model. Pass `model` too.")
            )
        return
    needed = ("config", "embed", "blocks", "read_out")
    if not isinstance(model, nn.Module) or not all(hasattr(model, name) for name in needed):
        raise TypeError(
            say(
                "`model` must be a GPT of chapter 16, with `config`, `embed`, `blocks` and "
                "`read_out`. This is a {kind}.",
                kind=type(model).__name__,
            )
        )
    config: Any = model.config
    vocab_size = config.vocab_size
    if characters is None and vocab_size != GPT2Config().vocab_size:
        raise ValueError(
            say(
                "The model has {vocab_size:,} tokens, so its vocabulary is not GPT-2's. Pass "
                "its `characters`, in the order of their ids.",
                vocab_size=vocab_size,
            )
        )


def _logits_of_gpt2(model: GPT2, ids: Tensor) -> list[Tensor]:
    seq = ids.shape[1]
    states = [model.token(ids) + model.position(torch.arange(seq))]
    for block in model.blocks:
        states.append(block(states[-1], causal_mask(seq)))
    return [model.output(model.norm(x))[0] for x in states]


def _logits_of_own(model: Any, ids: Tensor) -> list[Tensor]:
    states = [model.embed(ids)]
    for block in model.blocks:
        states.append(block(states[-1].clone()))  # the learner's block may change its input
    return [model.read_out(x)[0] for x in states]


@torch.no_grad()
def _read(own: nn.Module | None, version: int, ids: tuple[int, ...]) -> _Reading:
    """`version` changes when the model learns more, so that no old reading is reused."""
    batch = torch.tensor([ids])
    if own is None:
        logits_by_depth = _logits_of_gpt2(shared_gpt2()[0], batch)
    else:
        with moved(own, CPU):
            logits_by_depth = _logits_of_own(own, batch)
    final = logits_by_depth[-1].softmax(dim=-1)  # (seq, vocab)
    answers = logits_by_depth[-1].argmax(dim=-1, keepdim=True)  # (seq, 1)

    rows = []
    for logits in logits_by_depth:
        if not logits.isfinite().all():
            raise Hint(say("The model's logits are not finite. Train it again with a lower rate."))
        probs = logits.softmax(dim=-1)  # (seq, vocab)
        best = logits.topk(min(BARS, logits.shape[-1])).indices  # (seq, BARS)
        is_ahead = logits > logits.gather(1, answers)  # (seq, vocab)
        row = _Reading(
            best_ids=best,
            best_probs=probs.gather(1, best),
            final_probs=final.gather(1, best),
            answer_probs=probs.gather(1, answers)[:, 0],
            answer_ranks=1 + is_ahead.sum(dim=1),
        )
        rows.append(row)
    return _Reading(*(torch.stack(field) for field in zip(*rows)))


def _guesses_by_depth(guesses: list[str], probs: Tensor, token: str) -> Chart:
    return Tokens(
        guesses,
        probs,
        captions=[str(depth) for depth in range(len(guesses))],
        value_label=say("probability"),
        title=say("The likeliest token after “{token}”, by the number of blocks run", token=token),
        hint=say("Click one."),
        pick="depth",
    )


def _answers(probs: Tensor, tokens: list[str], depth: int, place: int) -> Chart:
    return Heatmap(
        probs,
        columns=tokens,
        value_label=say("probability"),
        limits=(0, 1),
        outline=(depth, place),
        title=say("The probability of the whole model's answer"),
        hint=say("Click a cell."),
        x_label=say("the last token read"),
        y_label=say("blocks run"),
        width=0.64,
        height=250,
        pick="cell",
    )


def _likeliest(labels: list[str], reading: _Reading, depth: int, place: int) -> Chart:
    return Bars(
        labels,
        reading.best_probs[depth, place],
        behind=reading.final_probs[depth, place],
        legend={say("here"): BLUE, say("whole model"): GREY},
        title=say("The likeliest in the marked cell"),
        x_label=say("probability"),
        width=0.36,
        height=250,
    )
