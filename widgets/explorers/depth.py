"""Chapter 05: how the wiring of a block decides what survives a deep stack."""

from torch import Tensor

from course_utils.layers import norm_only, plain_stack, post_norm, pre_norm, probe_depth
from course_utils.layers.wiring import Probe
from widgets.charts import BLUE, GREEN, ORANGE, RED, Chart, Lines, Series
from widgets.charts.formats import exact_number
from widgets.framework.controls import Menu, Option, Slider
from widgets.framework.explorer import Explorer
from widgets.framework.view import View
from widgets.words import say

# The keys are the menu's values. Where two lines meet, the thin one shows on the thick one.
WIRINGS = {
    "plain stack": (plain_stack, RED, 6.0),
    "norm only": (norm_only, ORANGE, 2.0),
    "post-norm": (post_norm, BLUE, 6.0),
    "pre-norm": (pre_norm, GREEN, 2.0),
}
FLOOR = 1e-16


class DepthExplorer(Explorer):
    """Depth and wiring, against the gradients and the likeness of tokens at each block."""

    title = say("An untrained stack of blocks")

    def __init__(self) -> None:
        choices = [
            Option(tuple(WIRINGS), say("all four")),
            Option(("post-norm", "pre-norm"), say("with residuals")),
        ]
        choices += [Option((wiring,), name) for wiring, name in _names().items()]
        super().__init__(
            depth=Slider(say("Depth"), 12, 2, 32),
            wiring=Menu(say("Wiring"), tuple(WIRINGS), choices),
            seed=Slider(say("Random seed"), 0, 0, 9),
        )

    def view(self) -> View:
        probes = self.work(_probe, self["wiring"], self["depth"], self["seed"], keep=100)
        gradients = {wiring: probe.gradient for wiring, probe in probes.items()}
        on_queries = {wiring: probe.query_gradient for wiring, probe in probes.items()}
        likeness = {wiring: probe.likeness for wiring, probe in probes.items()}
        charts = [
            _gradient_chart(say("The gradient at each block's input"), gradients),
            _gradient_chart(say("The gradient on its query weights"), on_queries),
            Lines(
                _series(likeness),
                y_limits=(min(0.0, *(float(values.min()) for values in likeness.values())), 1.05),
                title=say("How alike the tokens have become"),
                x_label=say("block, from the bottom up"),
                y_label=say("mean cosine"),
                height=120,
            ),
        ]
        arrivals = [
            f"{exact_number(float(sizes[0]), digits=1)} ({_names()[wiring]})"
            for wiring, sizes in gradients.items()
        ]
        summary = say(
            "Of a gradient of size 1 at the top, the first block gets {sizes}.",
            sizes=", ".join(arrivals),
        )
        return View(summary, charts)


def _names() -> dict[str, str]:
    return {
        "plain stack": say("plain stack"),
        "norm only": say("norm only"),
        "post-norm": say("post-norm"),
        "pre-norm": say("pre-norm"),
    }


def _probe(wirings: tuple[str, ...], depth: int, seed: int) -> dict[str, Probe]:
    probes = {}
    for wiring in wirings:
        function, _, _ = WIRINGS[wiring]
        probes[wiring] = probe_depth(function, depth, seed)
    return probes


def _series(values_by_wiring: dict[str, Tensor]) -> list[Series]:
    series = []
    for wiring, values in values_by_wiring.items():
        _, colour, thickness = WIRINGS[wiring]
        blocks = range(1, len(values) + 1)
        series.append(Series(_names()[wiring], blocks, values, colour, thickness=thickness))
    return series


def _gradient_chart(title: str, sizes_by_wiring: dict[str, Tensor]) -> Chart:
    floored = {wiring: sizes.clamp(min=FLOOR) for wiring, sizes in sizes_by_wiring.items()}
    return Lines(
        _series(floored),
        log_y=True,
        title=title,
        x_label=say("block, from the bottom up"),
        y_label=say("size, at least {floor:g}", floor=FLOOR),
        width=0.5,
        height=180,
    )
