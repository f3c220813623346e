"""Chapter 07: scores, mask and weights, side by side."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from course_utils.layers import causal_mask, masked_softmax
from widgets.charts import Heatmap
from widgets.framework.controls import Menu, Option, Slider, TickBox
from widgets.framework.explorer import Explorer
from widgets.framework.view import View
from widgets.words import say

TARGET = ["<SOS>", "I", "go", "to", "school", "today"]
SOURCE = ["나는", "오늘", "학교에", "간다"]
PAD = "<PAD>"
MAX_PADDING = 3
CELL_WIDTH, CELL_HEIGHT = 31, 19  # pixels, enough for a number
LABELS_WIDTH, SCALE_WIDTH = 115, 65  # pixels beside the cells
MOST_KEYS_WITH_A_SCALE = 7


class _Kind(NamedTuple):
    hides_the_future: bool = False
    hides_padding: bool = False
    keys_are_the_source: bool = False


KINDS = {
    "causal": _Kind(hides_the_future=True),
    "padding": _Kind(hides_padding=True),
    "causal + padding": _Kind(hides_the_future=True, hides_padding=True),
    "cross-attention": _Kind(hides_padding=True, keys_are_the_source=True),
    "none": _Kind(),
}


class MaskExplorer(Explorer):
    """The kind of mask and the lengths, against the scores, the mask and the weights."""

    title = say("Masks, on made-up scores")

    def __init__(self) -> None:
        kinds = [
            Option("causal", say("causal")),
            Option("padding", say("padding")),
            Option("causal + padding", say("causal + padding")),
            Option("cross-attention", say("cross-attention")),
            Option("none", say("none")),
        ]
        super().__init__(
            kind=Menu(say("Mask"), "causal", kinds),
            length=Slider(say("Real tokens"), 4, 1, len(TARGET)),
            padding=Slider(say("Padding"), 0, 0, MAX_PADDING),
            late=TickBox(say("The mistake: zero the weights after the softmax")),
        )

    def view(self) -> View:
        # 1. Choose the queries and the keys.
        kind = KINDS[self["kind"]]
        words = TARGET[: self["length"]]
        padding = [PAD] * self["padding"]
        if kind.keys_are_the_source:
            queries, keys = words, SOURCE + padding
        else:
            queries, keys = words + padding, words + padding
        scores = _made_up_scores()[: len(queries), : len(keys)]

        # 2. Make the mask.
        is_real = torch.tensor([key != PAD for key in keys])
        mask = torch.ones_like(scores, dtype=torch.bool)
        if kind.hides_the_future:
            mask &= causal_mask(len(queries))
        if kind.hides_padding:
            mask &= is_real

        # 3. Apply it, too late or at the right time.
        if self["late"]:
            entering = scores
            weights = scores.softmax(dim=-1).masked_fill(~mask, 0.0)
        else:
            entering = scores.masked_fill(~mask, -torch.inf)
            weights = masked_softmax(scores, mask)

        # 4. Draw. The widest tables leave out the colour scale, so that two still fit in a row.
        show_scale = len(keys) <= MOST_KEYS_WITH_A_SCALE
        margins = LABELS_WIDTH + SCALE_WIDTH if show_scale else LABELS_WIDTH
        common: dict[str, Any] = {
            "rows": queries,
            "columns": keys,
            "x_label": say("key"),
            "y_label": say("query"),
            "width": 0.5,
            "height": max(170, CELL_HEIGHT * len(queries)),
            "min_width": CELL_WIDTH * len(keys) + margins,
            "show_scale": show_scale,
        }
        as_scores: dict[str, Any] = common | {"value_label": say("score"), "limits": (-3.5, 3.5)}
        as_mask: dict[str, Any] = common | {"value_label": say("allowed"), "limits": (0, 1)}
        as_weights: dict[str, Any] = common | {
            "value_label": say("weight"),
            "limits": (0, 1),
            "row_sums": True,
        }
        charts = [
            Heatmap(scores, title=say("1. Scores"), **as_scores),
            Heatmap(mask, title=say("2. The mask: 1 means “may attend”"), **as_mask),
            Heatmap(entering, title=say("3. What goes into the softmax"), **as_scores),
            Heatmap(weights, title=say("4. Weights"), **as_weights),
        ]
        summary = say(
            "{allowed} of {total} pairs are allowed. The smallest row sum is {smallest:.2f}, "
            "and padding gets {wasted:.0%} of the weight.",
            allowed=mask.count_nonzero(),
            total=mask.numel(),
            smallest=weights.sum(dim=-1).min(),
            wasted=weights[:, ~is_real].sum() / weights.sum(),
        )
        return View(summary, charts)


def _made_up_scores() -> Tensor:
    size = len(TARGET) + MAX_PADDING
    generator = torch.Generator().manual_seed(1)
    return torch.randn(size, size, generator=generator).round(decimals=1)
