"""GPT-2's tokeniser, over the `tokenizers` library."""

import tokenizers
import torch
from tokenizers import Encoding
from torch import Tensor

from course_utils.data.tokenizers import Ids


class BytePairTokenizer:
    """GPT-2's tokeniser. Its pieces are runs of bytes, so one may hold part of a character."""

    def __init__(self, backend: tokenizers.Tokenizer) -> None:
        self._backend = backend

    def __len__(self) -> int:
        return self._backend.get_vocab_size()

    def encode(self, text: str) -> Encoding:
        return self._backend.encode(text)

    def ids(self, text: str) -> Tensor:
        """A batch of one, (1, seq), ready for the model."""
        return torch.tensor([self.encode(text).ids], dtype=torch.long)

    def decode(self, ids: Ids) -> str:
        return self._backend.decode([int(i) for i in ids], skip_special_tokens=False)

    def labels(self, ids: Ids) -> list[str]:
        """A readable label for each token of a text: `␣cat`, or `나(1/3)` for a first byte."""
        pieces = [self._bytes(int(i)) for i in ids]
        owners = [token for token, piece in enumerate(pieces) for _ in piece]  # one for each byte
        labels, start = [""] * len(pieces), 0
        for char in b"".join(pieces).decode("utf-8", "surrogateescape"):
            raw = char.encode("utf-8", "surrogateescape")
            sharers = sorted(set(owners[start : start + len(raw)]))
            start += len(raw)
            shown = _VISIBLE.get(char, char if char.isprintable() else f"<{raw.hex().upper()}>")
            for part, token in enumerate(sharers, 1):
                labels[token] += shown if len(sharers) == 1 else f"{shown}({part}/{len(sharers)})"
        return labels

    def label(self, token_id: int) -> str:
        """One token out of context. A stray byte is shown in hexadecimal, as `<EB>`."""
        return self.labels([token_id])[0]

    def _bytes(self, token_id: int) -> bytes:
        piece = self._backend.id_to_token(token_id)
        if piece is None:
            raise ValueError(f"There is no token {token_id}: the vocabulary has {len(self)}.")
        return bytes(_BYTE_OF[char] for char in piece)


_VISIBLE = {" ": "␣", "\n": "↵", "\t": "⇥"}
# GPT-2's vocabulary writes a printable byte as itself, and the n-th other byte as chr(256 + n).
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]
_BYTE_OF = {chr(b): b for b in _PRINTABLE} | {chr(256 + n): b for n, b in enumerate(_OTHERS)}
