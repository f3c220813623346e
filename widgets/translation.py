"""Chapter 08: a translation, one step at a time."""

from functools import cache
from itertools import cycle

import torch

from course_utils.data import SOS, UnknownWordError, WordVocabulary, korean_english
from course_utils.data.grammar import glosses
from course_utils.decoding import generate
from course_utils.models import GivenSource, Transformer, TransformerConfig
from course_utils.training import Translator
from widgets.charts import BLUE, ORANGE, Bars, Heatmap, Tokens
from widgets.controls import button, slider, text_box
from widgets.explorer import Explorer, Hint, View

MAX_SOURCE, MAX_STEPS = 20, 30
GLOSSES = glosses()
_world = cache(korean_english)


@cache
def _practice_translator() -> Translator:
    pairs = _world().train
    vocabulary = WordVocabulary(text for pair in pairs for text in pair[:2])
    torch.manual_seed(0)
    translator = Translator(Transformer(TransformerConfig(len(vocabulary))), vocabulary)
    translator.fit(pairs, epochs=4, batch_size=64, learning_rate=3e-3)
    return translator


class TranslationExplorer(Explorer):
    """Step through decoding. With no translator, it first trains one on the generated grammar."""

    title = "Decoding, step by step"

    def __init__(
        self, translator: Translator | None = None, text: str = "나는 학교에 간다"
    ) -> None:
        self.translator = translator or _practice_translator()
        if isinstance(self.translator.vocabulary, WordVocabulary):
            self.title += ", in the generated grammar"
        self._unseen = cycle(_world().held_out)
        super().__init__(
            text=text_box("Sentence", text),
            step=slider("Step", 2, 1, MAX_STEPS),
            another=button("Another Korean sentence"),
        )

    def changed(self, name: str) -> None:
        if name == "another":
            self.set(text=next(self._unseen).source)

    def picked(self, chart: str, row: int, column: int) -> None:
        self.set(step=row + 1)

    def view(self) -> View:
        model, vocabulary = self.translator.model, self.translator.vocabulary
        try:
            ids = vocabulary.encode(self.text("text"))
        except UnknownWordError as error:
            raise Hint(str(error)) from error
        if not ids:
            raise Hint("Type a sentence, such as 나는 학교에 간다.")
        if len(ids) > MAX_SOURCE:
            self.notes.append(f"The sentence was truncated to its first {MAX_SOURCE} tokens.")
        source = torch.tensor([ids[:MAX_SOURCE]])
        target = generate(GivenSource(model, source), torch.tensor([[SOS]]), MAX_STEPS)
        words, source_words = vocabulary.labels(target[0]), vocabulary.labels(source[0])
        self.controls["step"].max = len(words) - 1
        step = self["step"]
        best = model(source, target[:, :step])[0, -1].softmax(dim=-1).topk(5)
        looks = self.translator.cross_attention(source, target[:, :-1])[0].mean(dim=(0, 1))
        looks[step:] = torch.nan
        focus, translation = source_words[looks[step - 1].argmax()], vocabulary.decode(target[0])
        return View(
            f"Step {step} writes “{words[step]}”, looking most at “{focus}”. "
            f"The whole translation: {translation}",
            [
                Tokens(
                    source_words,
                    looks[step - 1],
                    captions=[GLOSSES.get(word, "") for word in source_words],
                    value_label="mean weight",
                    show_scale=False,
                    title="The encoder reads all of this",
                    width=0.5,
                ),
                Tokens(
                    words[: step + 1],
                    colours=[BLUE] * step + [ORANGE],
                    legend={"reads": BLUE, "writes": ORANGE},
                    title="The decoder",
                    width=0.5,
                ),
                Heatmap(
                    looks,
                    words[1:],
                    source_words,
                    "mean weight",
                    (0, 1),
                    outline=(step - 1, None),
                    title="Cross-attention. Grey rows are still to come",
                    x_label="source word",
                    y_label="word written",
                    width=0.6,
                    height=max(170, 20 * len(words)),
                    pick="step",
                ),
                Bars(
                    vocabulary.labels(best.indices),
                    best.values,
                    [ORANGE] + [BLUE] * 4,
                    limits=(0, 1),
                    title="Candidates at this step",
                    x_label="probability",
                    width=0.4,
                    height=170,
                ),
            ],
            key=translation,
        )
