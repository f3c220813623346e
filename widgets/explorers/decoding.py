"""Chapter 14: five ways of decoding, side by side."""

from statistics import mean
from typing import NamedTuple

import torch

from course_utils.decoding import diversity, generate, repetition, token_log_probs
from widgets.charts import Tokens
from widgets.charts.formats import amount
from widgets.explorers.learner_text import broken_character_notes, decoder_prompt
from widgets.framework.controls import Button, Remembered, Slider, TextBox
from widgets.framework.explorer import Changes, Explorer
from widgets.framework.model_store import DECODERS, model_label, model_menu, shared_decoder
from widgets.framework.view import View
from widgets.words import say

MAX_PROMPT = 64  # tokens
TRIES = 4


class _Method(NamedTuple):
    """The options of `generate`. A method with no seed is not random."""

    beams: int = 1
    temperature: float | None = None
    top_k: int | None = None
    top_p: float | None = None
    seed: int | None = None


class _Written(NamedTuple):
    tries: list[list[int]]  # the new ids of each try
    tokens: list[str]  # of the first try
    probs: list[float]  # the model's own probability for each token of the first try


class DecodingExplorer(Explorer):
    """Greedy, beam, temperature, top-k and top-p on one prompt, with repetition and diversity."""

    title = say("Five ways to continue a prompt")

    def __init__(
        self, prompt: str = "She opened the door and saw a", *, model: str = "gpt2"
    ) -> None:
        super().__init__(
            prompt=TextBox(say("Prompt"), prompt),
            length=Slider(say("New tokens"), 30, 5, 60, 5, on_release=True),
            beams=Slider(say("Beam width"), 4, 2, 6, on_release=True),
            temperature=Slider(say("Temperature"), 0.7, 0.1, 2.0, 0.1, on_release=True),
            top_k=Slider(say("Top-k"), 40, 1, 200, on_release=True),
            top_p=Slider(say("Top-p"), 0.9, 0.05, 1.0, 0.05, on_release=True),
            model=model_menu(DECODERS, model),
            again=Button(say("Sample again")),
            seed=Remembered(0),
        )

    def after_change(self, name: str) -> Changes:
        return {"seed": self["seed"] + 1} if name == "again" else {}

    def view(self) -> View:
        text = self.text("prompt", required=False)
        key = self["model"]
        prompt, notes = self.work(decoder_prompt, key, text, MAX_PROMPT, needs=DECODERS[key])
        methods = self._methods()
        charts: list[Tokens] = []
        for name, method in methods.items():
            written = self.work(
                _write,
                key,
                prompt,
                self["length"],
                method,
                keep=30,
                doing=say("Writing: {method}…", method=name),
                meanwhile=View("", list(charts), notes=notes),  # each text shows once it is written
            )
            is_last = len(charts) == len(methods) - 1
            charts.append(_strip(key, name, written, show_scale=is_last))
        summary = say(
            "Repetition is the share of three-token runs that a text has already used. Diversity "
            "is the share of two-token runs that are distinct across {tries} tries. "
            "The first try is shown.",
            tries=TRIES,
        )
        tokens = [token for chart in charts for token in chart.tokens]
        return View(summary, charts, charts[0].title, notes + broken_character_notes(tokens, key))

    def _methods(self) -> dict[str, _Method]:
        beams, temperature, seed = self["beams"], self["temperature"], self["seed"]
        return {
            say("Greedy"): _Method(),
            say("Beam of {width}", width=beams): _Method(beams),
            say("Temperature {t:g}", t=temperature): _Method(temperature=temperature, seed=seed),
            say("Top-k {k}", k=self["top_k"]): _Method(top_k=self["top_k"], seed=seed),
            say("Top-p {p:g}", p=self["top_p"]): _Method(top_p=self["top_p"], seed=seed),
        }


def _write(key: str, prompt: tuple[int, ...], length: int, method: _Method) -> _Written:
    model, tokenizer = shared_decoder(key)
    is_random = method.seed is not None
    ids = torch.tensor([prompt] * (TRIES if is_random else 1))
    output = generate(model, ids, length, **method._asdict())  # (tries, prompt + new)

    tries = []
    for new_ids in output[:, len(prompt) :].tolist():
        if model.end_id in new_ids:
            new_ids = new_ids[: new_ids.index(model.end_id) + 1]
        tries.append(new_ids)
    if not is_random:
        tries *= TRIES  # every try would be this one

    log_probs = token_log_probs(model, output[:1])[0]  # of every token but the first
    probs = log_probs[len(prompt) - 1 :].exp()
    return _Written(tries, tokenizer.labels(tries[0]), probs[: len(tries[0])].tolist())


def _strip(key: str, name: str, written: _Written, show_scale: bool) -> Tokens:
    title = say(
        "{method}: repetition {repetition:.0%}, diversity {diversity:.0%}, "
        "mean probability {probability}",
        method=name,
        repetition=mean(repetition(ids) for ids in written.tries),
        diversity=diversity(written.tries),
        probability=amount(mean(written.probs), 2),
    )
    return Tokens(
        written.tokens,
        written.probs,
        value_label=say("{model}'s probability for the token", model=model_label(key)),
        show_scale=show_scale,
        title=title,
    )
