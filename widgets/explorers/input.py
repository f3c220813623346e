"""Chapter 09: from two texts to the vectors that enter BERT."""

import torch

from course_utils.data import Encoding
from widgets.charts import BLUE, GREY, ORANGE, Chart, Heatmap, Tokens
from widgets.explorers.learner_text import encode_with_notes
from widgets.framework.controls import TextBox
from widgets.framework.explorer import Explorer
from widgets.framework.model_store import BERTS, model_menu, shared_bert
from widgets.framework.view import View
from widgets.words import say

MAX_TOKENS, FEATURES = 64, 32


class InputExplorer(Explorer):
    """Two text boxes, against pieces, ids and the three embeddings."""

    title = say("The anatomy of BERT's input")

    def __init__(
        self, text: str = "The dog snores.", pair: str = "The cat naps.", *, model: str = "english"
    ) -> None:
        super().__init__(
            text=TextBox(say("Text A"), text),
            pair=TextBox(say("Text B"), pair, optional=True),
            model=model_menu(BERTS, model),
        )

    def view(self) -> View:
        text, pair = self.text("text"), self.text("pair", required=False)
        name = BERTS[self["model"]]
        model, tokenizer = self.work(shared_bert, name, doing=say("Loading the model…"), needs=name)
        encoding, notes = encode_with_notes(tokenizer, text, pair, MAX_TOKENS, "menu")
        tokens = encoding.tokens

        tables = model.bert.embeddings
        token = tables.token(torch.tensor(encoding.ids))  # (seq, d_model)
        segment = tables.segment(torch.tensor(encoding.type_ids))
        position = tables.position(torch.arange(len(tokens)))
        charts = [
            _pieces(encoding),
            _vectors(say("Token"), token, tokens),
            _vectors(say("+ Segment"), segment, tokens),
            _vectors(say("+ Position"), position, tokens),
            _vectors(say("= Their sum, before LayerNorm"), token + segment + position, tokens),
        ]
        summary = say(
            "{total} tokens: {in_a} in segment 0 and {in_b} in segment 1. "
            "Pieces that continue a word (##): {continuing}.",
            total=len(tokens),
            in_a=encoding.type_ids.count(0),
            in_b=encoding.type_ids.count(1),
            continuing=len([piece for piece in tokens if piece.startswith("##")]),
        )
        return View(summary, charts, notes=notes)


def _pieces(encoding: Encoding) -> Chart:
    colours = []
    for is_special, segment in zip(encoding.special_tokens_mask, encoding.type_ids):
        if is_special:
            colours.append(GREY)
        else:
            colours.append(BLUE if segment == 0 else ORANGE)
    return Tokens(
        encoding.tokens,
        colours=colours,
        captions=[str(token_id) for token_id in encoding.ids],
        legend={say("text A"): BLUE, say("text B"): ORANGE, say("added by the tokeniser"): GREY},
        title=say("Pieces, with their ids"),
    )


def _vectors(title: str, vectors: torch.Tensor, tokens: list[str]) -> Chart:
    return Heatmap(
        vectors[:, :FEATURES],
        tokens,
        value_label=say("value"),
        title=title,
        x_label=say("feature (the first {n} of {total})", n=FEATURES, total=vectors.shape[1]),
        y_label=say("token"),
        width=0.5,
        height=max(90, 14 * len(tokens)),
    )
