"""GPT-2's tokeniser."""

import torch
from torch import Tensor

from course_utils.data.encoder_tokenizer import Ids
from course_utils.data.tokenizing import Encoding, Pipeline
from course_utils.data.tokenizing.byte_characters import from_byte_characters, from_byte_piece
from course_utils.data.tokenizing.steps import Step, steps_of

_VISIBLE = {" ": "␣", "\n": "↵", "\t": "⇥"}


class BytePairTokenizer:
    """GPT-2's tokeniser. Its pieces are runs of bytes, so one may hold part of a character.

    It also takes a BPE over characters, which some models of GPT-2's shape were trained with.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._is_byte_level = is_byte_level(pipeline.description)

    def __len__(self) -> int:
        return len(self._pipeline.id_of)

    def encode(self, text: str, *, plain: bool = False) -> Encoding:
        """`<|endoftext|>` in the text is that special token. With `plain`, it is ordinary text."""
        tokens = self._pipeline.tokens(text, self._pipeline.special_tokens if plain else ())
        return self._pipeline.frame.around(tokens)

    def ids(self, text: str) -> Tensor:
        """A batch of one, (1, seq), ready for the model."""
        return torch.tensor([self.encode(text).ids], dtype=torch.long)

    def decode(self, ids: Ids) -> str:
        return self._pipeline.decode(int(i) for i in ids)

    def labels(self, ids: Ids) -> list[str]:
        """A readable label for each token of a text: `␣cat`, or `나(1/3)` for a first byte."""
        # 1. Note which token each byte comes from.
        pieces = [self._bytes(int(i)) for i in ids]
        token_of_byte = []
        for token, piece in enumerate(pieces):
            token_of_byte.extend([token] * len(piece))

        # 2. Give each character to the tokens that hold its bytes.
        labels = [""] * len(pieces)
        start = 0
        for character in b"".join(pieces).decode("utf-8", "surrogateescape"):
            end = start + len(character.encode("utf-8", "surrogateescape"))
            tokens = sorted(set(token_of_byte[start:end]))
            shown = _visible(character)
            if len(tokens) == 1:
                labels[tokens[0]] += shown
            else:
                for part, token in enumerate(tokens, start=1):
                    labels[token] += f"{shown}({part}/{len(tokens)})"
            start = end
        return labels

    def label(self, token_id: int) -> str:
        """One token out of context. A stray byte is shown in hexadecimal, as `<EB>`."""
        return self.labels([token_id])[0]

    def _bytes(self, token_id: int) -> bytes:
        piece = self._pipeline.piece_at.get(token_id)
        if piece is None:
            raise self._pipeline.no_such_token(token_id)
        if token_id in self._pipeline.added_tokens:  # these are stored as plain text
            return piece.encode()
        if self._is_byte_level:
            return from_byte_characters(piece)
        # A BPE over characters writes a space as ▁, and a single byte as <0xEB>.
        return from_byte_piece(piece) or piece.replace("▁", " ").encode()


def is_byte_level(description: Step) -> bool:
    """A byte-level tokeniser writes a space as Ġ before it looks anything up."""
    return any(step["type"] == "ByteLevel" for step in steps_of(description.get("pre_tokenizer")))


def _visible(character: str) -> str:
    if character in _VISIBLE:
        return _VISIBLE[character]
    if character.isprintable():
        return character
    raw = character.encode("utf-8", "surrogateescape")
    return f"<{raw.hex().upper()}>"
