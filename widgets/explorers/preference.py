"""Chapter 20: what β and the margin of one pair do to the DPO loss and to its gradient."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from widgets.charts import BLUE, GREEN, GREY, ORANGE, RED, Bars, Chart, Lines, Series
from widgets.charts.formats import amount
from widgets.framework.controls import Slider, Steps
from widgets.framework.explorer import Explorer
from widgets.framework.view import View
from widgets.words import say

BETAS = [0.05, 0.1, 0.2, 0.5, 1.0]
USUAL_BETA = 0.1
LOWEST_RATIO, HIGHEST_RATIO = -15.0, 5.0
WIDEST_MARGIN = HIGHEST_RATIO - LOWEST_RATIO


class PreferenceExplorer(Explorer):
    """β and the log-ratios of one pair, against its DPO loss and the size of the gradient."""

    title = say("The DPO loss of one pair. The margin is the chosen log-ratio minus the rejected")

    def __init__(self) -> None:
        super().__init__(
            chosen=Slider(say("Chosen log-ratio"), 0.0, LOWEST_RATIO, HIGHEST_RATIO, 0.5),
            rejected=Slider(say("Rejected log-ratio"), 0.0, LOWEST_RATIO, HIGHEST_RATIO, 0.5),
            beta=Steps(say("β"), 0.5, BETAS),
        )

    def view(self) -> View:
        beta = self["beta"]
        margin = torch.tensor([self["chosen"] - self["rejected"]])
        summary = say(
            "The margin is {margin:.1f}, the loss is {loss}, "
            "and the size of its gradient is {gradient}.",
            margin=margin.item(),
            loss=amount(_loss(margin, beta).item(), 3),
            gradient=amount(_gradient_size(margin, beta).item(), 3),
        )
        charts = [
            _against_the_margin(_loss, margin, beta, say("Loss")),
            _against_the_margin(_gradient_size, margin, beta, say("Size of the gradient")),
            _log_ratios(self["chosen"], self["rejected"]),
        ]
        return View(summary, charts)


def _loss(margins: Tensor, beta: float) -> Tensor:
    return -F.logsigmoid(beta * margins)


def _gradient_size(margins: Tensor, beta: float) -> Tensor:
    """The slope of the loss against the margin, without its minus sign."""
    return beta * torch.sigmoid(-beta * margins)


def _against_the_margin(
    function: Callable[[Tensor, float], Tensor], margin: Tensor, beta: float, title: str
) -> Chart:
    margins = torch.linspace(-WIDEST_MARGIN, WIDEST_MARGIN, 161)
    usual = function(margins, USUAL_BETA)
    curve = function(margins, beta)
    return Lines(
        [
            Series(say("β = {beta}", beta=USUAL_BETA), margins, usual, GREY, "dashed", thickness=4),
            Series(say("your β"), margins, curve, BLUE),
            Series("", margin, function(margin, beta), ORANGE, "dots"),
        ],
        title=title,
        x_label=say("margin"),
        width=0.35,
    )


def _log_ratios(chosen: float, rejected: float) -> Chart:
    return Bars(
        [say("chosen"), say("rejected")],
        [chosen, rejected],
        [GREEN, RED],
        limits=(LOWEST_RATIO, HIGHEST_RATIO),
        digits=1,
        title=say("Change since the reference"),
        x_label=say("log-ratio"),
        width=0.3,
    )
