"""The steps that turn pieces back into text."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

from course_utils.data.tokenizing.byte_characters import from_byte_characters, from_byte_piece
from course_utils.data.tokenizing.steps import Step, pattern_of, prepend_scheme, unsupported

Decoder = Callable[[list[str]], list[str]]

_NO_SPACE_BEFORE = (".", "?", "!", ",", "n't", "'m", "'s", "'ve", "'re")


def decoder(step: Step) -> Decoder:
    match step["type"]:
        case "ByteLevel":
            return _byte_level
        case "WordPiece":
            return partial(_wordpiece, step["prefix"], step["cleanup"])
        case "Metaspace":
            return partial(_metaspace, step["replacement"], prepend_scheme(step))
        case "Replace":
            pattern = pattern_of(step)
            return lambda pieces: [pattern.sub(lambda _: step["content"], text) for text in pieces]
        case "ByteFallback":
            return _byte_fallback
        case "Fuse":
            return lambda pieces: ["".join(pieces)]
        case "Strip":
            return lambda pieces: [_strip(step, piece) for piece in pieces]
    raise unsupported("decoder", "type", step["type"])


def _byte_level(pieces: list[str]) -> list[str]:
    raw = b"".join(from_byte_characters(piece) for piece in pieces)
    return [raw.decode(errors="replace")]


def _wordpiece(prefix: str, cleanup: bool, pieces: list[str]) -> list[str]:
    texts = pieces[:1]
    for piece in pieces[1:]:
        if piece.startswith(prefix):
            texts.append(piece.removeprefix(prefix))
        elif cleanup and piece.startswith(_NO_SPACE_BEFORE):
            texts.append(piece)
        else:
            texts.append(" " + piece)
    return texts


def _metaspace(mark: str, scheme: str, pieces: list[str]) -> list[str]:
    texts = [piece.replace(mark, " ") for piece in pieces]
    if pieces and scheme != "never":
        texts[0] = pieces[0].replace(mark, "")
    return texts


def _byte_fallback(pieces: list[str]) -> list[str]:
    texts: list[str] = []
    for is_bytes, run in groupby(pieces, key=lambda piece: bool(from_byte_piece(piece))):
        if is_bytes:
            raw = b"".join(from_byte_piece(piece) for piece in run)
            try:
                texts.append(raw.decode())
            except UnicodeDecodeError:
                texts += ["\ufffd"] * len(raw)
        else:
            texts += run
    return texts


def _strip(step: Step, piece: str) -> str:
    for _ in range(step["start"]):
        piece = piece.removeprefix(step["content"])
    for _ in range(step["stop"]):
        piece = piece.removesuffix(step["content"])
    return piece
