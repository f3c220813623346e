"""For each explorer of the chapters, the settings that the site offers.

Each grid holds the values that the chapter's "things to try" ask for, except those that need an
optional checkpoint. The controls appear on the page in the order of the grid.
"""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from tools.site.recording.grid import EVERY, AsMenu, Plan, Values, every_value
from tools.site.words import say
from widgets.explorers.fill_mask import FillMaskExplorer
from widgets.explorers.norm import TOKENS, X
from widgets.explorers.sampling import BARS

Choose = Callable[[Any], Sequence[Any]]


def also(name: str, *others: Any) -> Choose:
    """The value that the chapter gives this setting, and some others."""
    return lambda explorer: [explorer._panel.declared[name].value, *others]


def branch(name: str, values: Values, otherwise: Sequence[Any] = (), **where: Any) -> Choose:
    """`values` if the earlier settings are as in `where`. Elsewhere, the setting stays as it is.

    A setting whose entry in `where` is ... must have the value that the chapter gives it.
    """

    def choose(explorer: Any) -> Sequence[Any]:
        for other, wanted in where.items():
            usual = explorer._panel.declared[other].value
            if explorer[other] != (usual if wanted is ... else wanted):
                return otherwise or [explorer[name]]
        if values is None:
            return every_value(explorer, name, {})
        return values(explorer) if callable(values) else values

    return choose


def _draws(n: int, first: int = 0) -> AsMenu:
    seeds = range(first, first + n)
    return AsMenu(lambda: say("Random draw"), seeds, lambda _, seed: str(seed - first + 1))


def _cell_name(_: Any, cell: tuple[int, int]) -> str:
    return say("{token}, feature {number}", token=TOKENS[cell[0]], number=cell[1])


def _words_to_hide(explorer: FillMaskExplorer) -> list[frozenset[int]]:
    encoding, _ = explorer._encoded()
    pairs = zip(encoding.word_ids, encoding.tokens)
    words = {word for word, token in pairs if word is not None and token != "[MASK]"}
    return [frozenset(), *(frozenset([word]) for word in sorted(words))]


def _hidden_word(explorer: FillMaskExplorer, hidden: frozenset[int]) -> str:
    encoding, _ = explorer._encoded()
    pieces = [token for word, token in zip(encoding.word_ids, encoding.tokens) if word in hidden]
    return " ".join(pieces) or say("none")


def _added_tokens(n: int) -> AsMenu:
    """No token, or one of the n likeliest."""

    def values(explorer: Any) -> list[tuple[int, ...]]:
        return [(), *(explorer.after_click("token", row, 0)["added"] for row in range(n))]

    def name_of(explorer: Any, added: tuple[int, ...]) -> str:
        reading = explorer._reading()
        return reading.likeliest[reading.ids.tolist().index(*added)] if added else say("none")

    return AsMenu(lambda: say("Added token"), values, name_of)


def _merges(*more: int) -> Choose:
    """Every number of merges at which the text's tokens change."""

    def values(explorer: Any) -> list[int]:
        found = [0]
        while len(found) == len(set(found)):
            explorer._suppose({"n_merges": found[-1]})
            found.append(explorer.after_change("next")["n_merges"])
        return sorted({*found, *(n for n in more if n < found[-1])})

    return values


_DOT_PRODUCT = {"query": EVERY, "stretch": [0.0, 0.5, 1.0, 1.5, 2.0], "turn": EVERY}
_MARKET, _BREAD = "She went to the market.", "She bought some bread and went home."
_JUPITER = "Jupiter is the largest planet in the solar system."
_TEMPERATURES = [0.1, 0.3, 0.5, 0.7, 0.85, 1.0, 1.25, 1.5, 2.0]
_LOG_RATIOS = [-15.0, -12.0, -10.0, -8.0, -6.0, *(float(n) for n in range(-5, 6))]
_PROMPTS = ("The United States of", "Every morning, I go to")

PLANS = [
    Plan("00", "explorer", _DOT_PRODUCT),
    Plan("01", "explorer", _DOT_PRODUCT, needs=["imports", "lookup-table", "embeddings"]),
    Plan("02", "explorer", {"d_k": EVERY, "power": EVERY}),
    Plan(
        "03",
        "explorer",
        {
            "text": also("text", "I go to school.", "She gave her dog a bone."),
            "view": branch("view", EVERY, text=...),
            "stage": branch("stage", EVERY, text=..., view="heatmap"),
            "discount": branch("discount", EVERY, text=..., view="heatmap", stage="weights"),
            "layer": EVERY,
            "head": EVERY,
            "query": branch("query", EVERY, stage="weights", discount=False),
        },
        buttons=["find"],
        actions_depend_on=["text"],
    ),
    Plan(
        "04",
        "explorer",
        {
            "cell": AsMenu(
                lambda: say("The outlier's place"), list(product(*map(range, X.shape))), _cell_name
            ),
            "norm": EVERY,
            "outlier": [float(n) for n in range(-20, 21, 2)],
        },
        actions_depend_on=[],
    ),
    Plan(
        "05",
        "explorer",
        {
            "wiring": EVERY,
            "seed": branch("seed", range(5), wiring=("post-norm", "pre-norm")),
            "depth": [2, 4, 8, 12, 20, 32],
        },
        shares_work=True,
    ),
    Plan(
        "06", "explorer", {"d_model": EVERY, "base": EVERY, "position": EVERY}, actions_depend_on=[]
    ),
    Plan("07", "explorer", {"kind": EVERY, "length": EVERY, "padding": EVERY, "late": EVERY}),
    Plan("07b", "explorer", {"rate": EVERY, "warmup": EVERY, "seed": [0, 1]}, shares_work=True),
    Plan(
        "08",
        "explorer",
        {"text": also("text", "나는 빵을 안 먹었다", "나는 김치를 먹었다"), "step": EVERY},
        needs=["imports", "grammar", "never-together", "training"],
    ),
    Plan(
        "08",
        "real-explorer",
        {"text": also("text", "나는 🦊를 봤어.", "나는 학교에 간다."), "step": EVERY},
        needs=["tatoeba", "padding", "real-training"],
    ),
    Plan(
        "09",
        "explorer",
        {"text": also("text", "Gyeongbokgung 😀", "나는 학교에 간다"), "pair": also("pair", "")},
    ),
    Plan(
        "10",
        "corruption-explorer",
        {
            "seed": _draws(4, first=2),
            "masked": [0, 50, 80, 100],
            "random": lambda explorer: [n for n in (0, 10, 50) if n + explorer["masked"] <= 100],
            "rate": [5, 15, 25, 40, 60, 100],
        },
        buttons=["again"],
    ),
    Plan(
        "10",
        "fill-mask-explorer",
        {
            "text": also(
                "text",
                "The keys to the cabinet [MASK] on the table.",
                "The key to the cabinets [MASK] on the table.",
                "He works as a [MASK].",
                "She works as a [MASK].",
            ),
            "clicked": AsMenu(lambda: say("Also hide"), _words_to_hide, _hidden_word),
        },
    ),
    Plan(
        "10",
        "next-sentence-explorer",
        {"text": [_MARKET, _BREAD, _JUPITER], "pair": [_BREAD, _MARKET, _JUPITER]},
        buttons=["swap"],
    ),
    Plan(
        "11",
        "sentiment-explorer",
        {"text": also("text", "A dull and stupid film.", "not bad at all", "I fell asleep twice.")},
        needs=["imports", "tools", "reviews", "sentiment", "sentiment-score"],
    ),
    Plan(
        "11",
        "pair-explorer",
        {"pair": also("pair", "I never skip school.", "I am a student.")},
        needs=["inference"],
    ),
    Plan(
        "11",
        "similarity-explorer",
        {"pair": also("pair", "The price of oil fell today.", "A child is not walking to school.")},
        needs=["similarity"],
    ),
    Plan(
        "11b",
        "tagger-explorer",
        {
            "text": also(
                "text", "Mr Washington lives in Washington.", "I flew from Seoul to Rome."
            ),
            "word": EVERY,
        },
        needs=["imports", "mirror-tokenhead", "by-hand", "lazy", "tagging-loss-code", "tagging"],
    ),
    Plan(
        "11b",
        "reader-explorer",
        {
            "question": also(
                "question",
                "Who created the alphabet?",
                "How many letters does it have?",
                "What is the capital of France?",
            )
        },
        needs=["offsets", "span-loss-code", "questions", "reading"],
    ),
    Plan(
        "11c",
        "explorer",
        {
            "text": also(
                "text",
                "지금 거실 창문 열었니",
                "지금 거실 창문 열어줘",
                "Are you going to school?",
                "누가 이 시간에 학교에 가겠니",
            )
        },
        needs=["imports", "settings", "read", "summary", "split", "sample", "train"],
    ),
    Plan(
        "12",
        "explorer",
        {
            "positives": [1, 5, 10, 30, 50, 70, 90, 95, 99],
            "hits": [0, 20, 40, 60, 80, 90, 95, 100],
            "rejections": [0, 5, 10, 20, 40, 60, 80, 90, 100],
        },
    ),
    Plan(
        "13",
        "explorer",
        {
            "model": ["table", "gpt2"],
            "prompt": branch("prompt", also("prompt", "Every morning, I go to"), model="gpt2"),
            "beams": EVERY,
            "step": EVERY,
        },
    ),
    Plan(
        "14",
        "explorer",
        {
            "prompt": also("prompt", *_PROMPTS),
            "added": _added_tokens(5),
            "top_k": branch("top_k", [0, 5, 40], added=()),
            "top_p": branch("top_p", [0.1, 0.3, 0.5, 0.7, 0.9, 1.0], [0.9, 1.0], added=()),
            "temperature": _TEMPERATURES,
        },
        buttons=["undo"],
        actions_depend_on=["prompt", "added"],
    ),
    Plan(
        "14",
        "explorer",
        {
            "prompt": also("prompt", *_PROMPTS),
            "added": _added_tokens(BARS),
            "temperature": _TEMPERATURES,
        },
        actions_depend_on=["prompt", "added"],
        alias="front-page",
        code="SamplingExplorer()",
    ),
    Plan(
        "14",
        "side-by-side",
        {"length": [30, 60], "temperature": [0.7, 1.5]},
        shares_work=True,
    ),
    Plan(
        "15",
        "explorer",
        {"text": also("text", "it's IT'S it’s", "unbelievable 12345"), "n_merges": _merges(1300)},
        buttons=["undo", "next"],
    ),
    Plan(
        "15",
        "explorer-own",
        {"vocabulary": EVERY, "text": also("text", "똠얌꿍"), "n_merges": _merges()},
        needs=["bytes-in-python", "readable", "same-as-by-hand", "korean-texts", "learn-korean"],
        buttons=["undo", "next"],
    ),
    Plan(
        "16",
        "explorer",
        {
            "text": also("text", "red fox, blue cat, green dog. red fox, blue cat, green"),
            "tokens": EVERY,
            "blocks": EVERY,
        },
        needs=["imports", "load-text", "new-model", "look-at-the-files", "same-logits"],
        actions_depend_on=[],
    ),
    Plan(
        "17",
        "rotary-explorer",
        {
            "query": EVERY,
            "base": [100, 10_000, 100_000],
            "position": [0, 1, 2, 5, 10, 50, 100, 200],
            "distance": [0, 1, 2, 4, 8, 12, 16, 20, 30, 40, 60, 80, 100, 120],
        },
    ),
    Plan(
        "17",
        "attention-explorer",
        {"layer": EVERY, "head": EVERY, "query": EVERY},
        buttons=["find"],
        actions_depend_on=[],
    ),
    Plan("18", "cache-explorer", {"heads": EVERY, "bits": EVERY, "texts": EVERY, "context": EVERY}),
    Plan(
        "18",
        "quantisation-explorer",
        {
            "scales": EVERY,
            "output": branch("output", EVERY, scales="group"),
            "bits": branch("bits", [3, 4, 6, 8], [4, 6], scales="row"),
        },
        needs=["imports", "load-gpt2"],
        shares_work=True,
    ),
    Plan(
        "19",
        "explorer",
        {
            "system": ["", "Answer as: | who | what | where |"],
            "last": AsMenu(
                lambda: say("Your message"),
                also(
                    "last",
                    "Nora left a bottle at the cinema.",
                    "What is the capital of France?",
                    "What is 17 times 23?",
                ),
                lambda _, message: message,
            ),
            "adapter": EVERY,
            "template": EVERY,
        },
        needs=["imports", "conversation", "cases", "targets", "score-before", "train", "new-code"],
        shares_work=True,
    ),
    Plan("20", "explorer", {"beta": EVERY, "chosen": _LOG_RATIOS, "rejected": _LOG_RATIOS}),
]
