"""Chapter 05: how the wiring of a block decides what survives a deep stack."""

from functools import cache

from course_utils.layers import norm_only, plain_stack, post_norm, pre_norm, probe_depth
from widgets.charts import BLUE, GREEN, ORANGE, RED, Lines, Series
from widgets.controls import menu, slider
from widgets.explorer import Explorer, View

WIRINGS = {
    "plain stack": (plain_stack, RED),
    "norm only": (norm_only, ORANGE),
    "post-norm": (post_norm, BLUE),
    "pre-norm": (pre_norm, GREEN),
}
CHOICES = {
    "all four": tuple(WIRINGS),
    "with residuals": ("post-norm", "pre-norm"),
    **{name: (name,) for name in WIRINGS},
}
FLOOR = 1e-16
_probe = cache(probe_depth)


class DepthExplorer(Explorer):
    """Depth and wiring, against the gradients and the likeness of tokens at each block."""

    title = "An untrained stack of blocks"

    def __init__(self) -> None:
        super().__init__(
            depth=slider("Depth", 12, 2, 32),
            wiring=menu("Wiring", CHOICES),
            seed=slider("Random seed", 0, 0, 9),
        )

    def view(self) -> View:
        probes = {n: _probe(WIRINGS[n][0], self["depth"], self["seed"]) for n in self["wiring"]}

        def chart(measure: str, title: str, width: float) -> Lines:
            blocks, is_gradient = range(1, self["depth"] + 1), measure != "likeness"
            series = [
                Series(name, blocks, getattr(probe, measure).clamp(min=FLOOR), WIRINGS[name][1])
                for name, probe in probes.items()
            ]
            return Lines(
                series,
                log_y=is_gradient,
                y_limits=None if is_gradient else (0, 1.05),
                title=title,
                x_label="block, from the bottom up",
                y_label=f"size, floored at {FLOOR:g}" if is_gradient else "mean cosine",
                width=width,
                height=180 if is_gradient else 120,
            )

        arrivals = ", ".join(f"{probe.gradient[0]:.1g} ({name})" for name, probe in probes.items())
        return View(
            f"Of a gradient of size 1 at the top, the first block gets {arrivals}.",
            [
                chart("gradient", "The gradient at each block's input", 0.5),
                chart("query_gradient", "The gradient on its query weights", 0.5),
                chart("likeness", "How alike the tokens have become", 1),
            ],
        )
