"""Text that remembers where each of its characters came from, so that tokens can have offsets."""

from collections.abc import Callable
from dataclasses import dataclass

import regex

_SURROGATE = regex.compile(r"[\ud800-\udfff]")


def without_surrogates(text: str) -> str:
    """Half of a UTF-16 pair, as in an emoji that was cut in two, is no character. It becomes �."""
    return _SURROGATE.sub("\ufffd", text)


@dataclass(slots=True)
class Stretch:
    text: str
    places: list[int]  # for each character, its index in the original text

    @classmethod
    def whole(cls, text: str) -> "Stretch":
        return cls(without_surrogates(text), list(range(len(text))))

    def part(self, start: int, end: int) -> "Stretch":
        return Stretch(self.text[start:end], self.places[start:end])

    def offsets(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` lies in the original text."""
        return self.places[start], self.places[end - 1] + 1

    def prepend(self, prefix: str) -> "Stretch":
        if not self.text:
            return self
        return Stretch(prefix + self.text, self.places[:1] * len(prefix) + self.places)

    def map(self, change: Callable[[str], str]) -> "Stretch":
        """Change each character into none, one or several."""
        changed = list(map(change, self.text))
        text = "".join(changed)
        if len(text) == len(self.text) and all(changed):
            return Stretch(text, self.places)
        places = []
        for characters, place in zip(changed, self.places):
            places += [place] * len(characters)
        return Stretch(text, places)
