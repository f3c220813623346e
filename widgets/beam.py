"""Chapter 13: the tree that beam search grows, on a table or on GPT-2."""

import math
from collections.abc import Callable

import torch

from course_utils.decoding import BeamStep, NextTokenModel, beam_search, garden_path
from course_utils.layers import KVCache
from course_utils.models import GPT2_SMALL
from widgets.charts import BLUE, GREEN, ORANGE, Node, Tree
from widgets.controls import menu, slider, text_box
from widgets.explorer import Explorer, View
from widgets.learner_text import gpt2_prompt
from widgets.shared_models import announce_download, shared_gpt2, with_size

MAX_STEPS, MAX_PROMPT, DROPPED = 6, 64, "#c8c8c8"
LEGEND = {"best so far": ORANGE, "kept": BLUE, "ended": GREEN, "dropped": DROPPED}


class BeamExplorer(Explorer):
    """The search tree, by step and beam width. `model` is "table" or "gpt2"."""

    title = "Beam search"

    def __init__(
        self, prompt: str = "The best thing about school is", *, model: str = "table"
    ) -> None:
        if model not in ("table", "gpt2"):
            raise ValueError(f"model must be 'table' or 'gpt2', not {model!r}.")
        self._searched: object = None
        models = {"The small table": "table", with_size("GPT-2", GPT2_SMALL): "gpt2"}
        super().__init__(
            prompt=text_box("GPT-2's prompt", prompt),
            model=menu("Model", models, model),
            beams=slider("Beam width", 2, 1, 4),
            step=slider("Step", 3, 1, MAX_STEPS),
        )

    def changed(self, name: str) -> None:
        if name == "prompt":
            self.set(model="gpt2")

    def view(self) -> View:
        model: NextTokenModel
        label: Callable[[int], str]
        if self["model"] == "table":
            model = table = garden_path()
            prompt, label, decode = [table.start_id], table.words.__getitem__, table.decode
        else:
            announce_download(self, GPT2_SMALL)
            model, tokenizer = shared_gpt2()
            prompt, label, decode = gpt2_prompt(self, MAX_PROMPT), tokenizer.label, tokenizer.decode
        if (self["model"], prompt, self["beams"]) != self._searched:
            # One step more than is shown, because the last step ends every text.
            ids = torch.tensor([prompt])
            search = beam_search(model, ids, MAX_STEPS + 1, self["beams"], 0.0, cache=KVCache())
            self._steps = list(search)[:MAX_STEPS]
            self._searched = self["model"], prompt, self["beams"]
        self.controls["step"].max = len(self._steps)
        steps = self._steps[: self["step"]]
        best, log_prob = steps[-1].candidates[0, 0, len(prompt) :], steps[-1].log_probs[0, 0]
        in_logs = self["model"] == "gpt2"
        nodes = _nodes(steps, len(prompt), model.end_id, label, in_logs)
        return View(
            f"Step {len(steps)}, width {self['beams']}: the leader is “{decode(best).strip()}”, "
            f"with probability {log_prob.exp():.2g}.",
            [
                Tree(
                    nodes,
                    legend=LEGEND,
                    title=f"Each box has the {'log-' * in_logs}probability of the whole path to it",
                    x_label="step",
                )
            ],
        )


def _nodes(
    steps: list[BeamStep], start: int, end_id: int, label: Callable[[int], str], in_logs: bool
) -> list[Node]:
    """The candidates that were kept or ended, and the best two that were dropped at each step."""
    nodes, index = [Node("start", -1, colour=ORANGE)], {tuple[int, ...](): 0}
    leader = tuple(steps[-1].candidates[0, 0, start:].tolist())
    for step in steps:
        running = step.running[0].tolist()
        for rank, log_prob in enumerate(step.log_probs[0].tolist()):
            path = tuple(step.candidates[0, rank, start:].tolist())
            if log_prob == -math.inf or (rank >= len(running) + 2 and rank not in running):
                continue
            if path == leader[: len(path)]:
                colour = ORANGE
            elif path[-1] == end_id:
                colour = GREEN if rank < len(running) else DROPPED
            else:
                colour = BLUE if rank in running else DROPPED
            caption = f"{log_prob:.1f}" if in_logs else f"{math.exp(log_prob):.3g}"
            index[path] = len(nodes)
            nodes.append(Node(label(path[-1]), index[path[:-1]], caption, colour))
    return nodes
