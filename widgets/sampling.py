"""Chapter 14: temperature, top-k and top-p over all of GPT-2's vocabulary."""

from collections.abc import Callable

import torch
from torch import Tensor

from course_utils.decoding import next_token_probs
from course_utils.layers import entropy
from widgets.charts import BLUE, GREY, ORANGE, Bars, Chart, Lines, Series, Tokens
from widgets.controls import button, slider, text_box
from widgets.explorer import Explorer, View
from widgets.learner_text import gpt2_prompt
from widgets.shared_models import shared_gpt2

SHOWN, MAX_PROMPT, MAX_ADDED = 20, 256, 200


class SamplingExplorer(Explorer):
    """Shape GPT-2's next-token distribution, then draw a token or click one.

    Pass `next_token_probs` to shape it with your own function.
    """

    title = "GPT-2's next token"

    def __init__(
        self,
        prompt: str = "She opened the door and saw a",
        *,
        next_token_probs: Callable[..., Tensor] = next_token_probs,
    ) -> None:
        self.next_token_probs = next_token_probs
        self.added: list[int] = []
        self._read: list[int] = []
        self._generator = torch.Generator().manual_seed(0)
        super().__init__(
            prompt=text_box("Prompt", prompt),
            temperature=slider("Temperature", 1.0, 0.0, 2.0, 0.05),
            top_k=slider("Top-k (0 = off)", 0, 0, 100),
            top_p=slider("Top-p", 0.9, 0.0, 1.0, 0.01),
            draw=button("Draw a token"),
            undo=button("Undo"),
        )

    def changed(self, name: str) -> None:
        if name == "prompt":
            self.added = []
        elif name == "undo":
            self.added = self.added[:-1]
        elif name == "draw":
            self._add(int(torch.multinomial(self.probs, 1, generator=self._generator)))

    def picked(self, chart: str, row: int, column: int) -> None:
        if row < SHOWN:
            self._add(row)

    def _add(self, rank: int) -> None:
        if len(self.added) < MAX_ADDED:
            self.added.append(int(self.order[rank]))
        else:
            self.notes.append(
                f"That is the limit of {MAX_ADDED} tokens. Undo, or change the prompt."
            )

    def view(self) -> View:
        model, tokenizer = shared_gpt2()
        ids = gpt2_prompt(self, MAX_PROMPT) + self.added
        if ids != self._read:  # run and sort once for each text, so that the sliders are instant
            logits = model.next_logits(torch.tensor([ids]))[0].double()
            self.logits, self.order = logits.sort(descending=True)
            self.labels, self._read = [tokenizer.label(int(i)) for i in self.order[:SHOWN]], ids
        before = self.next_token_probs(self.logits, self["temperature"])
        self.probs = probs = self.next_token_probs(
            self.logits, self["temperature"], self["top_k"] or None, self["top_p"]
        )
        kept = int(probs.count_nonzero())
        tokens = tokenizer.labels(ids)[-60:]
        new = min(len(self.added), len(tokens))
        return View(
            f"{kept:,} of {len(probs):,} tokens {'is' if kept == 1 else 'are'} kept, holding "
            f"{before[:kept].sum():.0%} of the probability. Entropy: {entropy(probs):.1f} bits.",
            [
                Tokens(
                    tokens,
                    colours=[""] * (len(tokens) - new) + [ORANGE] * new,
                    title="The text so far (␣ is a space)"
                    if len(ids) <= 60
                    else "The last 60 tokens",
                ),
                Bars(
                    self.labels,
                    probs[:SHOWN],
                    behind=before[:SHOWN],
                    digits=3,
                    legend={"kept": BLUE, "before the cut": GREY},
                    title=f"The {SHOWN} likeliest. Click one to add it",
                    x_label="probability",
                    width=0.5,
                    height=320,
                    pick="token",
                ),
                _running_total(before, kept),
            ],
            key=f"the likeliest next token is {self.labels[0]}, at {probs[0]:.2f}.",
        )


def _running_total(probs: Tensor, kept: int) -> Chart:
    spaced = torch.logspace(0, 1, 80, base=len(probs)).round().long().clamp(max=len(probs))
    ranks = torch.cat([spaced, torch.tensor([kept])]).unique()
    total = probs.cumsum(dim=0)[ranks - 1]
    return Lines(
        [
            Series("kept", ranks[ranks <= kept], total[ranks <= kept], BLUE, "area"),
            Series("cut", ranks[ranks >= kept], total[ranks >= kept], GREY, "area"),
            Series("", [kept], total[ranks == kept], BLUE, "dots"),
        ],
        log_x=True,
        x_limits=(1, len(probs)),
        y_limits=(0, 1.02),
        title="The whole vocabulary, likeliest first",
        x_label="number of tokens",
        y_label="their total probability",
        width=0.5,
        height=320,
    )
