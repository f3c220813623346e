"""Chapter 18: the memory that a KV cache takes, beside that of the weights."""

import math
from typing import NamedTuple

from widgets.charts import BLUE, GREY, ORANGE, Bars, Chart, Lines, Series
from widgets.framework.controls import Menu, Option, Steps
from widgets.framework.explorer import Explorer
from widgets.framework.view import View
from widgets.words import say

CONTEXTS = [2**n for n in range(7, 18)]
MEGABYTE = 10**6


class Sizes(NamedTuple):
    """Of a Llama whose output layer is tied to its token table."""

    vocab_size: int
    n_layers: int
    n_heads: int
    d_head: int
    d_ff: int

    def cached_numbers(self, n_kv_heads: int) -> int:
        """For one token."""
        return 2 * self.n_layers * n_kv_heads * self.d_head

    def parameters(self, n_kv_heads: int) -> int:
        d_model = self.n_heads * self.d_head
        attention = 2 * d_model * (self.n_heads + n_kv_heads) * self.d_head
        feed_forward = 3 * d_model * self.d_ff
        block = attention + feed_forward + 2 * d_model  # with its two norms
        return self.vocab_size * d_model + self.n_layers * block + d_model


SMOLLM2 = Sizes(vocab_size=49_152, n_layers=30, n_heads=9, d_head=64, d_ff=1536)
MAX_LENGTH = 8192


class CacheExplorer(Explorer):
    """The context, the key heads and the number of texts, against the size of the cache."""

    title = say("The KV cache of a model with SmolLM2's sizes")

    def __init__(self) -> None:
        heads = [
            Option(9, say("9: one for each query head")),
            Option(3, say("3: as in SmolLM2")),
            Option(1, say("1: shared by all")),
        ]
        super().__init__(
            context=Steps(say("Context"), 1024, CONTEXTS),
            heads=Menu(say("Key heads"), 3, heads),
            texts=Steps(say("Texts at once"), 1, [1, 2, 4, 8, 16, 32, 64]),
            bits=Steps(say("Bits"), 32, [8, 16, 32]),
        )

    def view(self) -> View:
        per_token = SMOLLM2.cached_numbers(self["heads"]) * self["bits"] // 8
        cache = self._megabytes(self["context"], self["heads"])
        weights = SMOLLM2.parameters(self["heads"]) * self["bits"] / 8 / MEGABYTE
        summary = say(
            "Each token adds {per_token:,} bytes. The cache takes {cache:,.1f} MB, and the weights "
            "take {weights:,.0f} MB. The cache is the larger from a context of {even:,} tokens.",
            per_token=per_token,
            cache=cache,
            weights=weights,
            even=math.ceil(weights * MEGABYTE / (per_token * self["texts"])),
        )
        notes = []
        if self["context"] > MAX_LENGTH:
            notes.append(say("The real SmolLM2 reads at most {most:,} tokens.", most=MAX_LENGTH))
        bars = Bars(
            [say("weights"), say("cache")],
            [weights, cache],
            [GREY, BLUE],
            digits=1 if cache < 10 else 0,
            title=say("What one step reads"),
            x_label=say("megabytes"),
            width=0.36,
        )
        return View(summary, [self._growth(cache, weights), bars], notes=notes)

    def _megabytes(self, context: int, n_kv_heads: int) -> float:
        numbers = self["texts"] * context * SMOLLM2.cached_numbers(n_kv_heads)
        return numbers * self["bits"] / 8 / MEGABYTE

    def _growth(self, cache: float, weights: float) -> Chart:
        ungrouped = [self._megabytes(context, SMOLLM2.n_heads) for context in CONTEXTS]
        chosen = [self._megabytes(context, self["heads"]) for context in CONTEXTS]
        return Lines(
            [
                Series(say("weights"), CONTEXTS, [weights] * len(CONTEXTS), GREY, "dashed"),
                Series(say("cache with 9 key heads"), CONTEXTS, ungrouped, ORANGE, thickness=4),
                Series(say("your cache"), CONTEXTS, chosen, BLUE),
                Series("", [self["context"]], [cache], BLUE, "dots"),
            ],
            log_x=True,
            log_y=True,
            title=say("The cache grows with the context"),
            x_label=say("tokens in each text"),
            y_label=say("megabytes"),
            width=0.64,
        )
