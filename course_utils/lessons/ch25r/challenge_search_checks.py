"""A search, judged by its rankings. No case asks for a score, or for one formula."""

from collections.abc import Sequence
from typing import Any

from course_utils.checker import Case, Step, call, require, require_refusal
from course_utils.language import say

# They share no letter with any question below, and make the questions' words rare.
OTHERS = ["fog", "wok", "jog", "fox"]

MISSED = say("A passage that shares a word with the question is left out, although k has room.")
UNRELATED = say("A passage that has nothing in common with the question is in the result.")
CAPITALS = say("Capitals hide a word. Compare the texts in lower case.")
PUNCTUATION = say("Punctuation hides a word. Cutting at spaces leaves it on the word.")
PARTICLE = say("A Korean particle hides a word. Compare pieces that are smaller than a word.")
RARE = say("A word that few passages have should count for more than one that many have.")
SHORTER = say("Of two passages with the same words of the question, the shorter should be first.")
SHORTER_IF_COMMON = say(
    "The shorter passage should be first even if every passage has the word. Keep the "
    "word's weight above 0."
)
REPEATS = say("A passage wins by repeating one word. Limit what the repeats of a word can add.")


def ranked(part: Any, passages: Sequence[str], question: str, k: int) -> list[str]:
    """The passages that are found, after the rules that hold for every ranking."""
    ranking = call(part.search, list(passages), question, k)
    require(
        isinstance(ranking, list)
        and all(isinstance(i, int) and 0 <= i < len(passages) for i in ranking)
        and len(set(ranking)) == len(ranking),
        say("It should return a list of the passages' indices, as Python integers, each once."),
    )
    require(len(ranking) <= k, say("The result has more than k passages."))
    found = [passages[i] for i in ranking]
    require(not set(found) & {*OTHERS, ""}, UNRELATED)
    return found


def about(question: str, passages: Sequence[str], k: int) -> str:
    return f"search({list(passages)}, {question!r}, {k})"


def finds(hint: str, question: str, related: list[str], k: int = 9) -> Case:
    """All the related passages are found, as far as k allows."""
    passages = [OTHERS[0], *related, "", *OTHERS[1:]]

    def run(part: Any) -> None:
        require(len(ranked(part, passages, question, k)) == min(k, len(related)), hint)

    return Case(about(question, passages, k), run)


def prefers(
    hint: str, question: str, better: str, worse: str, *more: str, others: Sequence[str] = OTHERS
) -> Case:
    """It is tried in both orders, so that a tie does not pass."""
    passages = [worse, *more, *others, better]

    def run(part: Any) -> None:
        for order in (passages, passages[::-1]):
            found = ranked(part, order, question, len(passages))
            require(better in found and worse in found, MISSED)
            require(found.index(better) < found.index(worse), hint)
            require(
                ranked(part, order, question, 1) == found[:1],
                say("With k = 1, it does not give the best passage. Sort before you cut."),
            )

    return Case(about(question, passages, len(passages)), run)


def refuses(part: Any) -> None:
    hint = say("A negative k should raise a ValueError.")
    require_refusal(hint, lambda: part.search(["bus"], "bus", -1))


PATTERN = r"r'[가-힣]|[^\W_가-힣]+'"
IN_ALL = ["bus late", "bus early", "red bus"]

SEARCH = Step(
    "search",
    cases=[
        finds(MISSED, "bus", ["the bus"]),
        finds(MISSED, "bus", IN_ALL, k=2),
        finds(MISSED, "bus", IN_ALL, k=0),
        finds(MISSED, "14", ["gate 14"]),
        finds(MISSED, "zzz", []),
        finds(MISSED, "", []),
        Case(about("bus", [], 3), lambda part: ranked(part, [], "bus", 3)),
        Case(
            about("bus", IN_ALL, 3),
            lambda part: require(len(ranked(part, IN_ALL, "bus", 3)) == 3, MISSED),
        ),
        finds(CAPITALS, "BUS", ["the bus"]),
        finds(CAPITALS, "bus", ["THE BUS"]),
        finds(PUNCTUATION, "bus?", ["the (bus)."]),
        finds(PARTICLE, "학교에", ["학교의 정문"]),
        prefers(
            say("A passage with more of the question's words should be first."),
            "red bus",
            "red bus",
            "red van",
            "bus van",
        ),
        prefers(RARE, "red bus", "bus kit", "red jam", "red fog", "red wok", "red fox"),
        prefers(
            say("A word is rare if few passages have it, however often those passages repeat it."),
            "red bus",
            "bus kit",
            "red jam",
            *["bus bus"] * 5,
            *["red fog"] * 6,
        ),
        prefers(SHORTER, "bus", "bus kit", "bus kit jam van hill mint"),
        prefers(SHORTER, "bus", "bus kit jam", "bus kit jam van"),
        prefers(SHORTER_IF_COMMON, "bus", "bus kit", "bus kit jam van", others=[]),
        prefers(REPEATS, "red bus", "red bus kit", " ".join(["red"] * 12), "bus jam"),
        Case(about("bus", ["bus"], -1), refuses),
    ],
    mistakes={
        UNRELATED: {"scores = {}": "scores = dict.fromkeys(range(len(passages)), 0)"},
        CAPITALS: {"text.lower()": "text"},
        PUNCTUATION: {PATTERN: r"r'[가-힣]|[^\s가-힣]+'"},
        PARTICLE: {PATTERN: r"r'\w+'"},
        RARE: {"math.log(1 + len(passages) / n_holding[term])": "1"},
        SHORTER: {"len(terms) ** 0.25": "1"},
        REPEATS: {"asked & set(terms)": "[term for term in terms if term in asked]"},
    },
)

STEPS = [SEARCH]
