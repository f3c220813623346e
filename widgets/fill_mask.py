"""Chapter 10: real BERT's guesses for the words that you hide."""

import torch

from widgets.charts import BLUE, Bars, Chart, Tokens
from widgets.controls import text_box
from widgets.explorer import Explorer, View
from widgets.learner_text import encode_with_notes
from widgets.shared_models import BERTS, chosen_bert, model_menu

MAX_TOKENS, MAX_CHARTED, CANDIDATES = 128, 6, 6


class FillMaskExplorer(Explorer):
    """Click any word of your own sentence to mask it, or type [MASK]."""

    title = "Fill the mask"

    def __init__(
        self, text: str = "The capital of France is [MASK].", *, model: str = "english"
    ) -> None:
        self.clicked: set[int] = set()  # word numbers
        super().__init__(text=text_box("Text", text), model=model_menu(BERTS, model))

    def changed(self, name: str) -> None:
        self.clicked.clear()

    def picked(self, chart: str, row: int, column: int) -> None:
        if (word := self._word_of_token[row]) is not None:  # [CLS] and [SEP] belong to no word
            self.clicked ^= {word}

    def view(self) -> View:
        text = self.text("text")
        model, tokenizer = chosen_bert(self)
        encoding = encode_with_notes(self, tokenizer, text, "", MAX_TOKENS)
        self._word_of_token: list[int | None] = encoding.word_ids
        clicked = torch.tensor([word in self.clicked for word in encoding.word_ids])
        ids = torch.tensor(encoding.ids).masked_fill(clicked, tokenizer.mask_id)[None]
        targets = ids == tokenizer.mask_id
        strip = Tokens(
            tokenizer.labels(ids[0]),
            colours=[BLUE if target else "" for target in targets[0]],
            captions=[token if hidden else "" for token, hidden in zip(encoding.tokens, clicked)],
            title="Click a word to hide it, and again to bring it back",
            pick="token",
        )
        if not targets.any():
            return View("Nothing is masked yet. Click a word, or type [MASK].", [strip])

        logits, _ = model(ids, torch.zeros_like(ids), torch.ones_like(targets), targets)
        best = logits.softmax(dim=-1).topk(CANDIDATES)
        if len(logits) > 1:
            self.notes.append(
                "Each mask is guessed by itself, so the guesses may not fit together."
            )
        if len(logits) > MAX_CHARTED:
            self.notes.append(
                f"Only the first {MAX_CHARTED} of the {len(logits)} masks are charted."
            )
        charts: list[Chart] = [
            Bars(
                tokenizer.labels(candidates),
                probs,
                limits=(0, 1),
                digits=3,
                title=f"Candidates for mask {number}",
                x_label="probability",
                width=0.5 if len(logits) < 3 else 1 / 3,
                height=140,
            )
            for number, probs, candidates in zip(range(1, MAX_CHARTED + 1), *best)
        ]
        guess = tokenizer.vocab[best.indices[0, 0]]
        return View(
            f"For mask 1, BERT's guess is “{guess}”, at {best.values[0, 0]:.2f}.", [strip, *charts]
        )
