"""Chapter 03: every head of a real model, on the learner's own text."""

from functools import partial

import torch

from course_utils.layers.attention import Attend
from widgets.attention_run import HABITS, AttentionRun
from widgets.charts import Chart, Heatmap, Links, Tokens
from widgets.controls import menu, slider, span, text_box, tick_box
from widgets.explorer import Explorer, View
from widgets.learner_text import encode_with_notes
from widgets.shared_models import MODELS, announce_download, chosen_bert, model_menu, shared_gpt2

MAX_TOKENS, MAX_LINKED = 512, 40
STAGES = {"weights": "weight", "scaled_scores": "q·k / √d_k", "scores": "q·k"}


class AttentionExplorer(Explorer):
    """All layers and heads of BERT or GPT-2. Pass `attend` to run the model on your function."""

    title = "Attention inside a real model"

    def __init__(
        self,
        text: str = "The cat sat on the mat because it was tired.",
        pair: str = "",
        *,
        model: str = "english",
        attend: Attend | None = None,
    ) -> None:
        self.attend = attend
        self.heads_off: set[tuple[int, int]] = set()
        self.tokens: list[str] = []
        self._ran: object = None
        stages = {"1. scores": "scores", "2. scaled": "scaled_scores", "3. softmax": "weights"}
        super().__init__(
            text=text_box("Text", text),
            pair=text_box("Second text", pair, "Optional. Type here, then press Enter"),
            model=model_menu(MODELS, model),
            view=menu("View", ["heatmap", "links"]),
            stage=menu("Stage", stages, "weights"),
            layer=slider("Layer", 2, 0, 11),
            head=slider("Head", 0, 0, 11),
            find=menu("Find the head", {"that…": "", **{habit: habit for habit in HABITS}}),
            query=slider("Query token", 1, 0, 1),
            zoom=span("Tokens shown"),
            discount=tick_box("Discount special tokens"),
            off=tick_box("Head off"),
        )

    def changed(self, name: str) -> None:
        if name == "off":
            self.heads_off ^= {(self["layer"], self["head"])}
        elif name == "model":
            self.heads_off.clear()
        elif name == "find" and self["find"]:
            self._run()
            layer, head = self.run.best_head(self["find"])
            self.set(layer=layer, head=head)
        if name in ("text", "pair", "model", "layer", "head"):
            self.set(find="")

    def picked(self, chart: str, row: int, column: int) -> None:
        if chart == "overview":
            self.set(layer=row, head=column, find="")
        else:
            self.set(query=self["zoom"][0] + row)

    def view(self) -> View:
        self._run()
        layer, head, query, discount = self["layer"], self["head"], self["query"], self["discount"]
        self.set(off=(layer, head) in self.heads_off)
        weights = self.run.matrix(layer, head, "weights", discount)
        first, last = self["zoom"]
        shown = slice(first, last + 1)
        if discount:
            what = "The first token is" if self["model"] == "gpt2" else "[CLS] and [SEP] are"
            self.notes.append(
                f"{what} left out of the keys, and each row is scaled to sum to 1 again."
            )
        charts = [
            Heatmap(
                self.run.thumbnails(discount),
                limits=(0, 1),
                outline=(layer, head),
                value_label="weight",
                title="Every head. Click one",
                x_label="head",
                y_label="layer",
                width=0.46,
                height=300,
                pick="overview",
            ),
            self._links(weights, shown) if self["view"] == "links" else self._heatmap(shown),
        ]
        if self.run.movement is not None:
            charts.append(self._damage(self.run.movement[shown], shown))
        key = int(weights[query].argmax())
        yours = f" Running on {getattr(self.attend, '__name__', 'your function')}()." * bool(
            self.attend
        )
        return View(
            f"Layer {layer}, head {head}: “{self.tokens[query]}” gives its largest weight, "
            f"{weights[query, key]:.2f}, to “{self.tokens[key]}”.{yours}",
            charts,
        )

    def _heatmap(self, shown: slice) -> Chart:
        stage, tokens, row = self["stage"], self.tokens[shown], self["query"] - shown.start
        return Heatmap(
            self.run.matrix(self["layer"], self["head"], stage, self["discount"])[shown, shown],
            tokens,
            tokens,
            value_label=STAGES[stage],
            limits=(0, 1) if stage == "weights" else None,
            outline=(row, None) if 0 <= row < len(tokens) else None,
            title=f"Layer {self['layer']}, head {self['head']}. Click a row",
            x_label="key",
            y_label="query",
            width=0.54,
            height=300,
            pick="query",
        )

    def _links(self, weights: torch.Tensor, shown: slice) -> Chart:
        if shown.stop - shown.start > MAX_LINKED:
            shown = slice(shown.start, shown.start + MAX_LINKED)
            self.notes.append(f"Links show {MAX_LINKED} tokens at a time. Move “Tokens shown”.")
        if self["stage"] != "weights":
            self.notes.append(
                "Links always show weights. The other stages are in the heatmap view."
            )
        return Links(
            weights[shown, shown],
            self.tokens[shown],
            self["query"] - shown.start,
            title=f"Layer {self['layer']}, head {self['head']}. Point at a query",
            width=0.54,
            height=290,
            pick="query",
        )

    def _damage(self, movement: torch.Tensor, shown: slice) -> Chart:
        heads = "; ".join(f"layer {layer}, head {head}" for layer, head in sorted(self.heads_off))
        return Tokens(
            self.tokens[shown],
            movement,
            limits=(0, max(0.1, round(float(movement.max()) + 0.05, 1))),
            value_label="change in the last layer's vector, as a share of its length",
            title=f"Switched off: {heads}",
        )

    def _run(self) -> None:
        """Run the model, unless nothing that it depends on has changed."""
        text, pair = self.text("text"), self.text("pair", required=False)
        settings = text, pair, self["model"], frozenset(self.heads_off)
        if settings != self._ran:
            self.board.busy, self._ran, n_notes = "Running the model…", None, len(self.notes)
            tokens = (
                self._run_gpt2(text, pair)
                if self["model"] == "gpt2"
                else self._run_bert(text, pair)
            )
            if tokens != self.tokens:
                self.controls["query"].max = self.controls["zoom"].max = len(tokens) - 1
                self.set(zoom=(0, len(tokens) - 1))
            self.tokens, self._ran, self._run_notes = tokens, settings, self.notes[n_notes:]
        self.notes += self._run_notes

    def _run_bert(self, text: str, pair: str) -> list[str]:
        model, tokenizer = chosen_bert(self)
        encoding = encode_with_notes(self, tokenizer, text, pair, MAX_TOKENS)
        ids, segments = torch.tensor([encoding.ids]), torch.tensor([encoding.type_ids])
        sinks = torch.tensor(encoding.special_tokens_mask).bool()
        run = partial(model.bert, ids, segments)
        self.run = AttentionRun(model, run, sinks, self.attend, self.heads_off)
        return encoding.tokens

    def _run_gpt2(self, text: str, pair: str) -> list[str]:
        announce_download(self, MODELS["gpt2"])
        model, tokenizer = shared_gpt2()
        ids = tokenizer.ids(f"{text} {pair}" if pair.strip() else text)
        if ids.shape[1] > MAX_TOKENS:
            self.notes.append(
                f"The text has {ids.shape[1]:,} tokens, and was truncated to {MAX_TOKENS}."
            )
        tokens = tokenizer.labels(ids[0])[:MAX_TOKENS]
        sinks = torch.arange(len(tokens)) == 0
        run = partial(model.hidden_states, ids[:, :MAX_TOKENS])
        self.run = AttentionRun(model, run, sinks, self.attend, self.heads_off)
        return tokens
