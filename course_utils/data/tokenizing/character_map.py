"""SentencePiece's table of replacements, which tokenizer.json calls a precompiled normaliser."""

import base64
import struct
from functools import lru_cache

import regex

from course_utils.data.tokenizing.stretch import Stretch

_GRAPHEME = regex.compile(r"\X")  # a character with its accents, or a whole emoji
_MOST_BYTES = 5  # a longer grapheme is looked up one character at a time


class CharacterMap:
    """The table holds a size, a trie of that many bytes, and replacements that each end in NUL.

    The trie is a double array in the layout of the darts-clone library: 32 bits for each node.
    """

    def __init__(self, table_in_base64: str) -> None:
        table = base64.b64decode(table_in_base64)
        [size] = struct.unpack_from("<I", table)
        self._nodes = struct.unpack_from(f"<{size // 4}I", table, offset=4)
        self._replacements = table[4 + size :]
        self._replace = lru_cache(maxsize=50_000)(self._replace_grapheme)

    def __call__(self, stretch: Stretch) -> Stretch:
        graphemes = _GRAPHEME.findall(stretch.text)
        replaced = list(map(self._replace, graphemes))
        new_graphemes = [text for text, _ in replaced]
        if new_graphemes == graphemes:
            return stretch
        places = []
        start = 0
        for grapheme, (_, sources) in zip(graphemes, replaced):
            for source in sources:
                places.append(stretch.places[start + source])
            start += len(grapheme)
        return Stretch("".join(new_graphemes), places)

    def _replace_grapheme(self, grapheme: str) -> tuple[str, list[int]]:
        """The new text, and for each of its characters, the index of the old one."""
        whole = self._look_up(grapheme) if len(grapheme.encode()) <= _MOST_BYTES else None
        if whole is not None:
            return whole, [min(i, len(grapheme) - 1) for i in range(len(whole))]
        replaced = Stretch.whole(grapheme).map(self._replace_character)
        return replaced.text, replaced.places

    def _replace_character(self, character: str) -> str:
        replacement = self._look_up(character)
        return character if replacement is None else replacement

    def _look_up(self, text: str) -> str | None:
        """The replacement for the shortest start of the text that has one."""
        position = _offset_of_children(self._nodes[0])
        for byte in text.encode():
            position ^= byte
            node = self._nodes[position]
            label = node & 0x800000FF
            if byte == 0 or label != byte:
                return None
            position ^= _offset_of_children(node)
            ends_an_entry = node & 0x100
            if ends_an_entry:
                start = self._nodes[position] & 0x7FFFFFFF
                end = self._replacements.index(b"\0", start)
                return self._replacements[start:end].decode()
        return None


def _offset_of_children(node: int) -> int:
    """The top 22 bits. If bit 9 is set, they count in steps of 256."""
    offset = node >> 10
    return offset * 256 if node & 0x200 else offset
