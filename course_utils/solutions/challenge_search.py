"""A challenge: a search by words, with a formula of your own."""

import math
import re
from collections import Counter


def _terms(text: str) -> list[str]:
    """Each Hangul syllable, and each run of other letters and digits."""
    return re.findall(r"[가-힣]|[^\W_가-힣]+", text.lower())


def search(passages: list[str], question: str, k: int) -> list[int]:
    """The indices of the best k passages for the question, best first, as Python integers.

    Any formula will do, if it keeps these rules. Use no library for searching.

    - A passage that shares a word with the question is found. One that shares no letter or digit
      with it is left out, so the result may be shorter than k, or empty.
    - Capitals and punctuation do not hide a word. Nor does a Korean particle: 학교에 finds 학교의.
    - If all else is equal, a passage ranks higher when it has more of the question's words, when
      its word is in fewer passages, or when it is shorter.
    - A passage that repeats one word of the question many times ranks below a short passage that
      has all of its words.

    Any text may be empty, and so may the list. Do not change the list. Raise a ValueError if k
    is negative.
    """
    if k < 0:
        raise ValueError(f"k must be 0 or more, and it is {k}.")
    asked = set(_terms(question))
    passage_terms = [_terms(passage) for passage in passages]
    n_holding = Counter(term for terms in passage_terms for term in set(terms))

    scores = {}
    for i, terms in enumerate(passage_terms):
        shared = asked & set(terms)  # in a set, a repeat adds nothing
        if shared:
            weights = [math.log(1 + len(passages) / n_holding[term]) for term in shared]
            scores[i] = math.fsum(weights) / len(terms) ** 0.25
    ranking = sorted(scores, key=lambda i: scores[i], reverse=True)
    return ranking[:k]
