"""Tokens that are found whole in a text, before it is cut into words."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import regex

from course_utils.data.tokenizing.stretch import Stretch

_WORD_CHARACTER = regex.compile(r"\w")
_SPACES = regex.compile(r"\s*")
_SPACES_BACKWARDS = regex.compile(r"\s*", regex.REVERSE)


@dataclass(frozen=True)
class AddedToken:
    """The fields have the names of tokenizer.json."""

    content: str
    single_word: bool = False  # it is not found inside a longer word
    lstrip: bool = False  # it takes the spaces before it
    rstrip: bool = False  # it takes the spaces after it
    normalized: bool = True  # it is looked for after the text is normalised
    special: bool = False  # it is a signal to the model, and no word

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "AddedToken":
        """Unless its options say otherwise, a special token is found only as it is spelled."""
        known = {name: options[name] for name in cls.__dataclass_fields__ if name in options}
        known.setdefault("normalized", not known.get("special"))
        return cls(**known)


Accept = Callable[[AddedToken, int, int], bool]  # is it that token, at these offsets?


class TokenFinder:
    def __init__(self, token_spelled: Mapping[str, AddedToken]) -> None:
        self._token_spelled = token_spelled
        longest_first = sorted(filter(None, token_spelled), key=len, reverse=True)
        never = "(?!)"
        self._pattern = regex.compile("|".join(map(regex.escape, longest_first)) or never)

    def split(
        self, stretch: Stretch, accept: Accept
    ) -> Iterator[tuple[Stretch, AddedToken | None]]:
        """The added tokens, and with None, the text between them."""
        text = stretch.text
        done = 0
        for match in self._pattern.finditer(text):
            token = self._token_spelled[match[0]]
            start, end = match.span()
            neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
            if token.single_word and _WORD_CHARACTER.search(neighbours):
                continue
            if not accept(token, *stretch.offsets(start, end)):
                continue
            if token.lstrip and done < start:
                start = _SPACES_BACKWARDS.match(text, done, start).start()
            if token.rstrip:
                end = _SPACES.match(text, end).end()
            if done < start:
                yield stretch.part(done, start), None
            yield stretch.part(start, end), token
            done = end
        if done < len(text):
            yield stretch.part(done, len(text)), None
