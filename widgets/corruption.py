"""Chapter 10: what MLM does to a text before BERT sees it."""

import torch

from course_utils.data import IGNORE, mask_tokens
from course_utils.models import BERT_TINY
from widgets.charts import BLUE, GREEN, RED, Bars, Tokens
from widgets.controls import button, slider, text_box
from widgets.explorer import Explorer, View
from widgets.learner_text import encode_with_notes
from widgets.shared_models import shared_bert

TEXT = (
    "Every morning the teacher walks to school along the river, buys warm bread at the market, "
    "and reads two short letters before the first students come through the old green gate."
)
FATES = {"masked": BLUE, "replaced at random": RED, "left as it was": GREEN}
DRAWS, MAX_TOKENS = 500, 128


class CorruptionExplorer(Explorer):
    """Sliders for the rates of MLM's corruption, on your own text."""

    title = "Corrupting a text for MLM"

    def __init__(self, text: str = TEXT) -> None:
        self.seed = 2  # with the usual text, this draw has all three kinds of target
        super().__init__(
            text=text_box("Text", text),
            rate=slider("Targets, %", 15, 1, 100),
            masked=slider("Masked, %", 80, 0, 100, 5),
            random=slider("Random, %", 10, 0, 100, 5),
            again=button("Draw again"),
        )

    def changed(self, name: str) -> None:
        self.seed += name == "again"
        if name in ("masked", "random"):  # the two shares cannot pass 100% together
            other = "random" if name == "masked" else "masked"
            self.set(**{other: min(self[other], 100 - self[name])})

    def view(self) -> View:
        _, tokenizer = shared_bert(BERT_TINY)  # BERT-base's vocabulary, in a smaller download
        encoding = encode_with_notes(self, tokenizer, self.text("text"), "", MAX_TOKENS)
        ids = torch.tensor(encoding.ids).expand(DRAWS, -1)
        special = tokenizer.is_special(ids)
        inputs, labels = mask_tokens(
            ids,
            special,
            tokenizer.mask_id,
            len(tokenizer),
            torch.Generator().manual_seed(self.seed),
            rate=self["rate"] / 100,
            mask_share=self["masked"] / 100,
            random_share=min(self["random"], 100 - self["masked"]) / 100,
        )
        targets = labels != IGNORE
        fate = torch.where(inputs == tokenizer.mask_id, 0, torch.where(inputs != ids, 1, 2))
        shares = 100 * fate[targets].bincount(minlength=3) / (~special).sum().clamp(min=1)
        colours = list(FATES.values())
        return View(
            f"Targets in this draw: {targets[0].sum()} of {(~special[0]).sum()} ordinary tokens. "
            "Only they count in the loss.",
            [
                Tokens(
                    tokenizer.labels(inputs[0]),
                    colours=[
                        colours[f] if target else "" for f, target in zip(fate[0], targets[0])
                    ],
                    captions=[
                        t if target else "" for t, target in zip(encoding.tokens, targets[0])
                    ],
                    legend=FATES,
                    title="What BERT reads, with the answer under each target",
                ),
                Bars(
                    list(FATES),
                    shares,
                    colours,
                    digits=1,
                    title=f"Over {DRAWS} draws",
                    x_label="% of all ordinary tokens",
                    height=80,
                ),
            ],
        )
