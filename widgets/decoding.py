"""Chapter 14: five ways of decoding, side by side."""

from functools import lru_cache
from statistics import mean
from typing import Any

import torch

from course_utils.decoding import diversity, generate, repetition, token_log_probs
from widgets.charts import Tokens
from widgets.controls import button, slow_slider, text_box
from widgets.explorer import Explorer, View
from widgets.learner_text import gpt2_prompt
from widgets.shared_models import shared_gpt2

MAX_PROMPT, RUNS = 64, 4


@lru_cache(maxsize=32)
def _decode(
    prompt: tuple[int, ...], length: int, **options: Any
) -> tuple[list[list[int]], list[float]]:
    """The new ids of several runs, and GPT-2's own probability for each token of the first."""
    model, _ = shared_gpt2()
    ids = torch.tensor([prompt] * (RUNS if "seed" in options else 1))
    output = generate(model, ids, length, **options)
    texts = [row[len(prompt) :] for row in output.tolist()]
    texts = [row[: row.index(model.end_id) + 1] if model.end_id in row else row for row in texts]
    probs = token_log_probs(model, output[:1])[0, len(prompt) - 1 :].exp()
    # Without a seed nothing is random, so every run would be this one.
    return texts * (RUNS // len(texts)), probs[: len(texts[0])].tolist()


class DecodingExplorer(Explorer):
    """Greedy, beam, temperature, top-k and top-p on one prompt, with repetition and diversity."""

    title = "Five ways to continue a prompt"

    def __init__(self, prompt: str = "She opened the door and saw a") -> None:
        self.seed = 0
        super().__init__(
            prompt=text_box("Prompt", prompt),
            length=slow_slider("New tokens", 30, 5, 60, 5),
            beams=slow_slider("Beam width", 4, 2, 6),
            temperature=slow_slider("Temperature", 0.7, 0.1, 2.0, 0.1),
            top_k=slow_slider("Top-k", 40, 1, 200),
            top_p=slow_slider("Top-p", 0.9, 0.05, 1.0, 0.05),
            again=button("Sample again"),
        )

    def changed(self, name: str) -> None:
        self.seed += name == "again"

    def view(self) -> View:
        prompt, (_, tokenizer) = tuple(gpt2_prompt(self, MAX_PROMPT)), shared_gpt2()
        methods: dict[str, dict[str, Any]] = {
            "Greedy": {},
            f"Beam of {self['beams']}": {"beams": self["beams"]},
            f"Temperature {self['temperature']:g}": {
                "temperature": self["temperature"],
                "seed": self.seed,
            },
            f"Top-k {self['top_k']}": {"top_k": self["top_k"], "seed": self.seed},
            f"Top-p {self['top_p']:g}": {"top_p": self["top_p"], "seed": self.seed},
        }
        charts: list[Tokens] = []
        for name, options in methods.items():
            self.board.busy = " ".join([f"Writing: {name}…", *self.notes])
            texts, probs = _decode(prompt, self["length"], **options)
            charts.append(
                Tokens(
                    tokenizer.labels(texts[0]),
                    probs,
                    value_label="GPT-2's probability for the token",
                    show_scale=len(charts) == len(methods) - 1,
                    title=f"{name}: repetition {mean(map(repetition, texts)):.0%}, "
                    f"diversity {diversity(texts):.0%}, mean probability {mean(probs):.2f}",
                )
            )
            self.board.show(charts)  # each text appears as soon as it is written
        return View(
            "Repetition is the share of three-token runs that a text has already used. Diversity "
            f"is the share of two-token runs that are distinct across {RUNS} tries. "
            "The first try is shown.",
            charts,
            key=charts[0].title,
        )
