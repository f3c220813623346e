"""A challenge: a search by words, with a formula of your own."""

import math
import re
from collections import Counter


# Chapter 25r: check_part("challenge_search", step="search")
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
    raise NotImplementedError
