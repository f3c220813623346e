"""Chapter 10: real BERT's guesses for the words that you hide."""

from types import ModuleType

import torch
from torch import Tensor, nn

from course_utils.data import Encoding
from course_utils.data.encoder_tokenizer import EncoderTokenizer
from course_utils.models.hub import checkpoint_folder
from widgets.charts import BLUE, Bars, Chart, Tokens
from widgets.explorers.learner_text import encode_with_notes
from widgets.explorers.own_parts import check_is_part, whose_part
from widgets.framework.controls import Remembered, TextBox
from widgets.framework.explorer import Changes, Explorer
from widgets.framework.model_store import BERTS, model_menu, shared_bert
from widgets.framework.view import View
from widgets.words import say, say_count

MAX_TOKENS, MAX_CHARTED, CANDIDATES = 128, 6, 6


class FillMaskExplorer(Explorer):
    """Click any word of your own sentence to mask it, or type [MASK].

    Pass `part=load_part("pretraining", …)` to have your own code load and run the model.
    """

    title = say("Fill the mask")

    def __init__(
        self,
        text: str = "The capital of France is [MASK].",
        *,
        model: str = "english",
        part: ModuleType | None = None,
    ) -> None:
        check_is_part(part, "pretraining")
        self._part = part
        super().__init__(
            text=TextBox(say("Text"), text),
            model=model_menu(BERTS, model),
            clicked=Remembered(frozenset()),  # the numbers of the words that were clicked
        )

    def after_change(self, name: str) -> Changes:
        return {"clicked": frozenset()} if name in ("text", "model") else {}

    def after_click(self, chart: str, row: int, column: int) -> Changes:
        encoding, _ = self._encoded()
        word = encoding.word_ids[row]
        if word is None:  # [CLS] and [SEP] belong to no word
            return {}
        if word in self["clicked"]:
            return {"clicked": self["clicked"] - {word}}
        return {"clicked": self["clicked"] | {word}}

    def _tokenizer(self) -> EncoderTokenizer:
        name = BERTS[self["model"]]
        _, tokenizer = self.work(shared_bert, name, doing=say("Loading the model…"), needs=name)
        return tokenizer

    def _encoded(self) -> tuple[Encoding, list[str]]:
        text = self.text("text")
        return encode_with_notes(self._tokenizer(), text, "", MAX_TOKENS, "menu")

    def _guesses(self, ids: tuple[int, ...], mask_id: int) -> Tensor:
        name = BERTS[self["model"]]
        if self._part is None:
            model, _ = shared_bert(name)
            return self.work(_guess, model, ids, mask_id)
        own = self.work(_load_with_part, self._part, name, doing=say("Loading the model…"))
        return self.work(_guess, own, ids, mask_id)

    def view(self) -> View:
        # 1. Hide the words that were clicked.
        encoding, notes = self._encoded()
        if self._part is not None:
            notes.append(whose_part(self._part))
        tokenizer = self._tokenizer()
        clicked = torch.tensor([word in self["clicked"] for word in encoding.word_ids])
        ids = torch.tensor(encoding.ids).masked_fill(clicked, tokenizer.mask_id)  # (seq,)
        is_mask = ids == tokenizer.mask_id
        strip = Tokens(
            tokenizer.labels(ids),
            colours=[BLUE if masked else "" for masked in is_mask],
            captions=[token if hidden else "" for token, hidden in zip(encoding.tokens, clicked)],
            title=say("What BERT reads"),
            hint=say("Click a word to hide it, and again to bring it back."),
            pick="token",
        )

        # 2. Account for the masks that are missing.
        typed = tokenizer.encode(self.text("text")).ids.count(tokenizer.mask_id)
        cut_off = typed - encoding.ids.count(tokenizer.mask_id)
        if cut_off and not is_mask.any():
            return View(_cut_off(cut_off), [strip], notes=notes)
        if not is_mask.any():
            summary = say("Nothing is masked yet. Click a word, or type [MASK].")
            return View(summary, [strip], notes=notes)
        if cut_off:
            notes.append(_cut_off(cut_off))

        # 3. Guess.
        probs = self._guesses(tuple(ids.tolist()), tokenizer.mask_id)  # (masks, vocab)
        summary = say(
            "For mask 1, BERT's guess is “{token}”, at {probability:.2f}.",
            token=tokenizer.vocab[probs[0].argmax()],
            probability=probs[0].max(),
        )
        charts = [strip, *_candidates(tokenizer, probs)]
        return View(summary, charts, notes=notes + _mask_notes(len(probs)))


def _load_with_part(part: ModuleType, name: str) -> nn.Module:
    with torch.random.fork_rng(devices=[]):  # building a model draws random numbers
        return part.load_masked_language_model(checkpoint_folder(name))


def _guess(model: nn.Module, ids: tuple[int, ...], mask_id: int) -> Tensor:
    batch = torch.tensor([ids])
    targets = batch == mask_id
    logits = model(batch, torch.zeros_like(batch), torch.ones_like(targets), targets)
    if isinstance(logits, tuple):  # the course's model also gives those of its next-sentence head
        logits, _ = logits
    return logits.softmax(dim=-1)


def _cut_off(count: int) -> str:
    return say_count(
        "{count} [MASK] was cut off, because it comes after the limit of {limit} tokens. "
        "Shorten the text.",
        "{count} masks were cut off, because they come after the limit of {limit} tokens. "
        "Shorten the text.",
        count,
        limit=MAX_TOKENS,
    )


def _mask_notes(n_masks: int) -> list[str]:
    notes = []
    if n_masks > 1:
        notes.append(say("Each mask is guessed by itself, so the guesses may not fit together."))
    if n_masks > MAX_CHARTED:
        notes.append(
            say(
                "Only the first {n} of the {total} masks are charted.", n=MAX_CHARTED, total=n_masks
            )
        )
    return notes


def _candidates(tokenizer: EncoderTokenizer, probs: Tensor) -> list[Chart]:
    charts: list[Chart] = []
    for number, mask_probs in enumerate(probs[:MAX_CHARTED], start=1):
        best = mask_probs.topk(CANDIDATES)
        bars = Bars(
            tokenizer.labels(best.indices),
            best.values,
            limits=(0, 1),
            digits=3,
            title=say("Candidates for mask {number}", number=number),
            x_label=say("probability"),
            width=0.5 if len(probs) < 3 else 1 / 3,
            height=140,
        )
        charts.append(bars)
    return charts
