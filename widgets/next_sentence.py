"""Chapter 10: does real BERT think that B follows A?"""

import torch

from course_utils.data import IS_NEXT
from widgets.charts import BLUE, GREEN, ORANGE, RED, Bars, Tokens
from widgets.controls import button, text_box
from widgets.explorer import Explorer, View
from widgets.learner_text import encode_with_notes
from widgets.shared_models import BERTS, chosen_bert, model_menu

MAX_TOKENS = 128


class NextSentenceExplorer(Explorer):
    """The next-sentence probability of any two texts."""

    title = "Is B next?"

    def __init__(
        self,
        text: str = "She went to the market.",
        pair: str = "She bought some bread and went home.",
        *,
        model: str = "english",
    ) -> None:
        super().__init__(
            text=text_box("Text A", text),
            pair=text_box("Text B", pair),
            model=model_menu(BERTS, model),
            swap=button("Swap A and B"),
        )

    def changed(self, name: str) -> None:
        if name == "swap":
            self.set(text=self["pair"], pair=self["text"])

    def view(self) -> View:
        text, pair = self.text("text"), self.text("pair")
        model, tokenizer = chosen_bert(self)
        encoding = encode_with_notes(self, tokenizer, text, pair, MAX_TOKENS)
        hidden = model.bert(torch.tensor([encoding.ids]), torch.tensor([encoding.type_ids]))
        probs = model.nsp(model.bert.pool(hidden))[0].softmax(dim=-1)
        return View(
            f"BERT's probability that B follows A is {probs[IS_NEXT]:.3f}.",
            [
                Tokens(
                    encoding.tokens,
                    colours=[(BLUE, ORANGE)[segment] for segment in encoding.type_ids],
                    legend={"segment 0": BLUE, "segment 1": ORANGE},
                    title="What BERT reads",
                ),
                Bars(
                    ["0: is next", "1: is not next"],
                    probs,
                    [GREEN, RED],
                    limits=(0, 1),
                    digits=3,
                    title="What the head on [CLS] answers",
                    x_label="probability",
                    height=64,
                ),
            ],
        )
