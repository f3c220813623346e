"""The two ways in which a vocabulary writes a byte."""

import re


def _byte_table() -> dict[str, int]:
    """GPT-2's vocabulary writes a printable byte as itself, and the n-th other as chr(256 + n)."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(byte): byte for byte in printable}
    for n, byte in enumerate(others):
        byte_of[chr(256 + n)] = byte
    return byte_of


BYTE_OF = _byte_table()
_CHARACTER_OF = {byte: character for character, byte in BYTE_OF.items()}


def as_byte_characters(text: str) -> str:
    return "".join(_CHARACTER_OF[byte] for byte in text.encode())


def from_byte_characters(piece: str) -> bytes:
    """A piece that holds any other character is plain text."""
    if set(piece) <= BYTE_OF.keys():
        return bytes(BYTE_OF[character] for character in piece)
    return piece.encode()


def as_byte_pieces(text: str) -> list[str]:
    """A vocabulary of characters can spell what it lacks in pieces such as <0xEB>."""
    return [f"<0x{byte:02X}>" for byte in text.encode()]


def from_byte_piece(piece: str) -> bytes:
    """The one byte of a piece such as <0xEB>. Any other piece gives no bytes."""
    return bytes.fromhex(piece[3:5]) if re.fullmatch("<0x[0-9A-F]{2}>", piece) else b""
