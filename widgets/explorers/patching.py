"""Chapter 25: copy one value from one text's run into another's, and see the prediction move."""

from torch import Tensor

from course_utils.data import BytePairTokenizer
from course_utils.models import GPT2_SMALL, GPT2Config
from widgets.charts import BLUE, GREY, ORANGE, Bars, Chart, Heatmap, Tokens
from widgets.charts.formats import shorten
from widgets.explorers.patching_run import Ids, Outcomes, run_pair, run_patches
from widgets.framework.controls import Menu, Option, Slider, TextBox
from widgets.framework.explorer import Changes, Explorer
from widgets.framework.model_store import shared_tokenizer
from widgets.framework.view import Hint, View
from widgets.words import say

CONFIG = GPT2Config()
MAX_TOKENS = 20  # the work grows with the square of this
SMALLEST_GAP = 0.5  # between the two texts' logit differences. An effect is divided by the gap
FIRST_COLUMNS = {"token": 3, "layer": 0, "head": 9}  # a column means another thing in each kind


class PatchingExplorer(Explorer):
    """Patch the stream at one token, a layer or a head of GPT-2, from the source into the target.

    The texts must have equally many tokens. An answer is one token. By default, it is the
    likeliest one after its text.
    """

    title = say("Activation patching")

    def __init__(
        self,
        source: str = "When John and Mary went out, John gave a drink to",
        target: str = "When John and Anna went out, John gave a drink to",
        source_answer: str = "",
        target_answer: str = "",
    ) -> None:
        kinds = [
            Option("token", say("the stream at one token")),
            Option("layer", say("one layer")),
            Option("head", say("one head")),
        ]
        super().__init__(
            source=TextBox(say("Source text"), source),
            target=TextBox(say("Target text"), target),
            source_answer=TextBox(say("Source's answer"), source_answer, optional=True),
            target_answer=TextBox(say("Target's answer"), target_answer, optional=True),
            kind=Menu(say("Patch"), "token", kinds),
            block=Slider(say("Block"), 4, 0, CONFIG.n_layers - 1),
            column=Slider(say("Column"), FIRST_COLUMNS["token"], 0),
        )

    def after_change(self, name: str) -> Changes:
        return {"column": FIRST_COLUMNS[self["kind"]]} if name == "kind" else {}

    def after_click(self, chart: str, row: int, column: int) -> Changes:
        return {"block": row, "column": column}

    def view(self) -> View:
        # 1. Read the texts and their answers, and see that a patch has something to move.
        tokenizer = self.work(shared_tokenizer, GPT2_SMALL, needs=GPT2_SMALL)
        source, target = self._texts(tokenizer)
        pair = self.work(run_pair, source, target, doing=say("Running the model…"))
        answers, notes = self._answers(tokenizer, pair)
        of_source, of_target = _logit_differences(pair, answers).tolist()
        if abs(of_source - of_target) < SMALLEST_GAP:
            raise Hint(
                say(
                    "The logit difference is {source:.1f} after the source, and {target:.1f} after "
                    "the target, so a patch has too little to move. Choose texts that lead to "
                    "different answers.",
                    source=of_source,
                    target=of_target,
                )
            )

        # 2. Try every patch of this kind.
        kind = self["kind"]
        doing = say("Patching each place in turn…")
        patched = self.work(run_patches, source, target, kind, keep=3, doing=doing)
        differences = _logit_differences(patched, answers)  # (blocks, columns)
        effects = (differences - of_target) / (of_source - of_target)
        effects = effects.round(decimals=4)  # a patch that changes nothing gives exactly 0

        # 3. Show the chosen one.
        columns = _columns(kind, tokenizer.labels(target))
        block, column = self["block"], min(self["column"], len(columns) - 1)
        summary = say(
            "Patching {place} moves the logit of “{first}” minus that of “{second}” from "
            "{target:.1f} to {patched:.1f}. The source has {source:.1f}, so the effect is "
            "{effect:.2f}.",
            place=_place(kind, block, column, columns[column]),
            first=tokenizer.label(answers[0]),
            second=tokenizer.label(answers[1]),
            target=of_target,
            patched=differences[block, column],
            source=of_source,
            effect=effects[block, column],
        )
        after, before = patched.at(block, column), pair.at(1)
        change = say(
            "The probability of “{first}” goes from {before:.3f} to {after:.3f}.",
            first=tokenizer.label(answers[0]),
            before=before.probabilities(answers)[0],
            after=after.probabilities(answers)[0],
        )
        charts = [
            _text(tokenizer, source, target, say("The source, which gives the value")),
            _text(tokenizer, target, source, say("The target, which receives it")),
            _effects(effects, kind, columns, (block, column)),
            _prediction(tokenizer, answers, after, before),
        ]
        key = say("the effect is {effect:.1f}.", effect=effects[block, column])
        return View(
            f"{summary} {change}", charts, key, notes, ranges={"column": (0, len(columns) - 1)}
        )

    def _texts(self, tokenizer: BytePairTokenizer) -> tuple[Ids, Ids]:
        source, target = (
            tuple(tokenizer.encode(self.text(name).rstrip(), plain=True).ids)
            for name in ("source", "target")
        )
        longest = max(len(source), len(target))
        if longest > MAX_TOKENS:
            raise Hint(
                say(
                    "One text has {length:,} tokens. Shorten it to {limit} or fewer.",
                    length=longest,
                    limit=MAX_TOKENS,
                )
            )
        if len(source) != len(target):
            raise Hint(
                say(
                    "The texts must have equally many tokens, so that each token has a partner. "
                    "The source has {n_source}: {source}. The target has {n_target}: {target}.",
                    n_source=len(source),
                    source=" | ".join(tokenizer.labels(source)),
                    n_target=len(target),
                    target=" | ".join(tokenizer.labels(target)),
                )
            )
        if source == target:
            raise Hint(say("The texts are the same, so no patch changes anything. Change a word."))
        return source, target

    def _answers(self, tokenizer: BytePairTokenizer, runs: Outcomes) -> tuple[list[int], list[str]]:
        """The source's answer and the target's, and the notes on them."""
        answers, notes, unlikely = [], [], []
        for name, likeliest in zip(["source_answer", "target_answer"], runs.likeliest):
            if word := self.text(name, required=False).strip():
                answers.append(_one_token(tokenizer, word))
                if answers[-1] not in likeliest:
                    unlikely.append(
                        say(
                            "“{word}” is not among the likeliest tokens after its text. Empty its "
                            "box to use the likeliest.",
                            word=word,
                        )
                    )
            else:
                answers.append(int(likeliest[0]))
                notes = [say("An answer that is left empty is the likeliest token after its text.")]
        if answers[0] == answers[1]:
            raise Hint(
                say(
                    "Both answers are “{answer}”, so there is nothing to compare. Type two "
                    "different answers, or change a text.",
                    answer=tokenizer.label(answers[0]),
                )
            )
        return answers, notes + unlikely


def _one_token(tokenizer: BytePairTokenizer, word: str) -> int:
    """A word gets the space that it would have after a text."""
    ids = tokenizer.encode(f" {word}" if word[0].isalnum() else word, plain=True).ids
    if len(ids) > 1:
        raise Hint(
            say(
                "An answer must be one token, and “{word}” has {length:,}: {tokens}. Choose a "
                "shorter or more common English word.",
                word=shorten(word, 30),
                length=len(ids),
                tokens=shorten(" | ".join(tokenizer.labels(ids)), 80),
            )
        )
    return ids[0]


def _logit_differences(runs: Outcomes, answers: list[int]) -> Tensor:
    logits = runs.logits(answers)
    return logits[..., 0] - logits[..., 1]


def _columns(kind: str, tokens: list[str]) -> list[str]:
    if kind == "token":
        return tokens
    if kind == "layer":
        return [say("attention"), say("MLP")]
    return [str(head) for head in range(CONFIG.n_heads)]


def _place(kind: str, block: int, column: int, label: str) -> str:
    if kind == "token":
        return say("the stream that enters block {block} at “{token}”", block=block, token=label)
    if kind == "layer":
        return say("the {layer} of block {block}", layer=label, block=block)
    return say("head {block}.{head}", block=block, head=column)


def _text(tokenizer: BytePairTokenizer, ids: Ids, other: Ids, title: str) -> Chart:
    colours = ["" if own == partner else ORANGE for own, partner in zip(ids, other)]
    return Tokens(tokenizer.labels(ids), colours=colours, title=title)


def _effects(effects: Tensor, kind: str, columns: list[str], chosen: tuple[int, int]) -> Chart:
    largest = max(float(effects.abs().max()), 0.1)
    x_labels = {"token": say("token"), "layer": say("layer"), "head": say("head")}
    return Heatmap(
        effects,
        columns=columns,
        value_label=say("effect"),
        limits=(-largest, largest),
        outline=chosen,
        title=say("The effect of each patch alone"),
        hint=say("Click a cell."),
        x_label=x_labels[kind],
        y_label=say("block"),
        width=0.6,
        height=240,
        pick="cell",
    )


def _prediction(
    tokenizer: BytePairTokenizer, answers: list[int], patched: Outcomes, target: Outcomes
) -> Chart:
    ids = list(dict.fromkeys(answers + patched.likeliest.tolist()))
    return Bars(
        tokenizer.labels(ids),
        patched.probabilities(ids),
        behind=target.probabilities(ids),
        limits=(0, 1),
        legend={say("patched"): BLUE, say("no patch"): GREY},
        title=say("The token after the target"),
        x_label=say("probability"),
        width=0.4,
        height=240,
    )
