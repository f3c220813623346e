"""Chapter 09: from two texts to the vectors that enter BERT."""

import torch

from widgets.charts import BLUE, GREY, ORANGE, Heatmap, Tokens
from widgets.controls import text_box
from widgets.explorer import Explorer, View
from widgets.learner_text import encode_with_notes
from widgets.shared_models import BERTS, chosen_bert, model_menu

MAX_TOKENS, FEATURES = 64, 32


class InputExplorer(Explorer):
    """Two text boxes, against pieces, ids and the three embeddings."""

    title = "The anatomy of BERT's input"

    def __init__(
        self, text: str = "The dog snores.", pair: str = "The cat naps.", *, model: str = "english"
    ) -> None:
        super().__init__(
            text=text_box("Text A", text),
            pair=text_box("Text B", pair, "Optional. Type here, then press Enter"),
            model=model_menu(BERTS, model),
        )

    def view(self) -> View:
        text, pair = self.text("text"), self.text("pair", required=False)
        model, tokenizer = chosen_bert(self)
        encoding = encode_with_notes(self, tokenizer, text, pair, MAX_TOKENS)
        tokens, tables = encoding.tokens, model.bert.embeddings
        parts = {
            "Token": tables.token(torch.tensor(encoding.ids)),
            "+ Segment": tables.segment(torch.tensor(encoding.type_ids)),
            "+ Position": tables.position(torch.arange(len(tokens))),
        }
        parts["= Their sum, before LayerNorm"] = torch.stack(list(parts.values())).sum(dim=0)
        strip = Tokens(
            tokens,
            colours=[
                GREY if special else (BLUE, ORANGE)[segment]
                for special, segment in zip(encoding.special_tokens_mask, encoding.type_ids)
            ],
            captions=[str(i) for i in encoding.ids],
            legend={"text A": BLUE, "text B": ORANGE, "added by the tokeniser": GREY},
            title="Pieces, with their ids",
        )
        heatmaps = [
            Heatmap(
                vectors[:, :FEATURES],
                tokens,
                title=title,
                x_label=f"feature (the first {FEATURES} of {vectors.shape[1]})",
                y_label="token",
                width=0.5,
                height=min(320, max(90, 14 * len(tokens))),
            )
            for title, vectors in parts.items()
        ]
        in_b, continuing = sum(encoding.type_ids), sum(token.startswith("##") for token in tokens)
        return View(
            f"{len(tokens)} tokens: {len(tokens) - in_b} in segment 0 and {in_b} in segment 1. "
            f"Pieces that continue a word (##): {continuing}.",
            [strip, *heatmaps],
        )
