"""Chapter 13: the tree that beam search grows, on a table or on a real model."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from course_utils.decoding import BeamStep, NextTokenModel, beam_search, garden_path
from course_utils.layers import KVCache
from widgets.charts import BLUE, GREEN, ORANGE, Node, Tree
from widgets.explorers.learner_text import broken_character_notes, decoder_prompt
from widgets.framework.controls import Menu, Option, Slider, TextBox
from widgets.framework.explorer import Changes, Explorer
from widgets.framework.model_store import DECODERS, model_label, shared_decoder
from widgets.framework.view import View
from widgets.words import on_one_line, say

MAX_STEPS, MAX_PROMPT = 6, 64
DROPPED = "#c8c8c8"
DROPPED_SHOWN = 2  # at each step

Path = tuple[int, ...]  # the ids that were written after the prompt


@dataclass
class _Search:
    steps: list[BeamStep]
    prompt_length: int
    end_id: int
    label: Callable[[int], str]
    decode: Callable[[Tensor], str]
    notes: list[str]


class BeamExplorer(Explorer):
    """The search tree, by step and beam width. `model` is "table", "gpt2" or "smollm2"."""

    title = say("Beam search")

    def __init__(
        self, prompt: str = "The best thing about school is", *, model: str = "table"
    ) -> None:
        if model not in ("table", *DECODERS):
            raise ValueError(
                say("model must be 'table', 'gpt2' or 'smollm2', not {model!r}.", model=model)
            )
        models = [Option("table", say("The small table"))]
        models += [Option(key, model_label(key), name) for key, name in DECODERS.items()]
        super().__init__(
            prompt=TextBox(say("Prompt"), prompt),
            model=Menu(say("Model"), model, models),
            beams=Slider(say("Beam width"), 2, 1, 4),
            step=Slider(say("Step"), 3, 1),
        )

    def after_change(self, name: str) -> Changes:
        if name == "prompt" and self["model"] == "table":  # which reads no prompt
            return {"model": "gpt2"}
        return {}

    def view(self) -> View:
        if self["model"] == "table":
            search = self.work(_search_the_table, self["beams"], keep=4)
            title = say("Each box has the probability of the whole path to it")
        else:
            search = self.work(
                _search_with_a_model,
                self["model"],
                self.text("prompt", required=False),
                self["beams"],
                keep=4,
                doing=say("Searching…"),
                needs=DECODERS[self["model"]],
            )
            title = say("Each box has the log-probability of the whole path to it")
        steps = search.steps[: self["step"]]
        leader, log_prob = _leader(search, steps[-1])
        nodes = _nodes(search, steps, leader, in_logs=self["model"] != "table")
        labels = [node.label for node in nodes]
        legend = {
            say("best so far"): ORANGE,
            say("kept"): BLUE,
            say("ended"): GREEN,
            say("dropped"): DROPPED,
        }
        summary = self._summary(search, len(steps), leader, math.exp(log_prob))
        notes = search.notes + broken_character_notes([summary, *labels], self["model"])
        # A model's search may end early at one width, and that must not shorten the slider.
        last_step = len(search.steps) if self["model"] == "table" else MAX_STEPS
        if len(steps) < min(self["step"], last_step):
            notes.append(say("The search ended at step {step}.", step=len(steps)))
        return View(
            summary,
            [Tree(nodes, legend=legend, title=title, x_label=say("step"))],
            notes=notes,
            ranges={"step": (1, last_step)},
        )

    def _summary(self, search: _Search, step: int, leader: Path, probability: float) -> str:
        has_ended = leader[-1] == search.end_id
        words = leader[:-1] if has_ended else leader
        values = {
            "step": step,
            "width": self["beams"],
            "text": on_one_line(search.decode(torch.tensor(words).long())).strip() or "␣",
            "length": len(leader),
            "probability": probability,
        }
        if not has_ended:
            return say(
                "Step {step}, width {width}: the leader is “{text}”, "
                "with probability {probability:.2g}.",
                **values,
            )
        if not words:
            return say(
                "Step {step}, width {width}: the leader is the text that ended at step 1 with "
                "nothing added, with probability {probability:.2g}.",
                **values,
            )
        return say(
            "Step {step}, width {width}: the leader is “{text}”, which ended at step {length}, "
            "with probability {probability:.2g}.",
            **values,
        )


def _search_the_table(beams: int) -> _Search:
    table = garden_path()
    steps = _steps(table, (table.start_id,), beams)
    return _Search(steps, 1, table.end_id, table.words.__getitem__, table.decode, [])


def _search_with_a_model(key: str, text: str, beams: int) -> _Search:
    model, tokenizer = shared_decoder(key)
    prompt, notes = decoder_prompt(key, text, MAX_PROMPT)
    steps = _steps(model, prompt, beams)
    return _Search(steps, len(prompt), model.end_id, tokenizer.label, tokenizer.decode, notes)


def _steps(model: NextTokenModel, prompt: Path, beams: int) -> list[BeamStep]:
    # Search one step further than is shown, because the last step ends every text.
    ids = torch.tensor([prompt])
    search = beam_search(model, ids, MAX_STEPS + 1, beams, length_penalty=0.0, cache=KVCache())
    return list(search)[:MAX_STEPS]


def _leader(search: _Search, step: BeamStep) -> tuple[Path, float]:
    """The likeliest text, whether it is running or ended earlier, and its log-probability."""
    ids = step.leaders(search.end_id)[0]
    # With no length penalty, the score of a text that has ended is its log-probability.
    log_probs = [score for score, _ in step.finished[0].texts]
    log_probs.append(float(step.log_probs[0, 0]))
    return tuple(ids[search.prompt_length :].tolist()), max(log_probs)


def _nodes(search: _Search, steps: list[BeamStep], leader: Path, in_logs: bool) -> list[Node]:
    """The candidates that were kept or ended, and the best few that were dropped at each step."""
    nodes = [Node(say("start"), parent=-1, colour=ORANGE)]
    node_at: dict[Path, int] = {(): 0}
    for step in steps:
        running = step.running[0].tolist()
        width = len(running)
        for rank, log_prob in enumerate(step.log_probs[0].tolist()):
            is_shown = rank in running or rank < width + DROPPED_SHOWN
            if log_prob == -math.inf or not is_shown:
                continue
            path = tuple(step.candidates[0, rank, search.prompt_length :].tolist())
            if path == leader[: len(path)]:
                colour = ORANGE
            elif path[-1] == search.end_id:
                colour = GREEN if rank < width else DROPPED
            else:
                colour = BLUE if rank in running else DROPPED
            caption = f"{log_prob:z.1f}" if in_logs else f"{math.exp(log_prob):.3g}"
            node_at[path] = len(nodes)
            nodes.append(Node(search.label(path[-1]), node_at[path[:-1]], caption, colour))
    return nodes
