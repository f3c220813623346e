"""BERT's tokeniser: from raw text to the ids that the real model was trained on."""

import json
import re
import string
import unicodedata
from collections.abc import Container, Sequence
from pathlib import Path

from torch import Tensor

from .training import pad

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
LONGEST_WORD = 100  # in characters

# The first and the last code point of each block of Chinese characters. Hangul is not among them.
CHINESE_BLOCKS = (
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x2A6DF),
    (0x2A700, 0x2CEAF),
    (0x2F800, 0x2FA1F),
)

Text = str | tuple[str, str]  # one text, or a pair of texts


# Chapter 09: check_part("wordpiece", step="clean")
def clean(text: str) -> str:
    """The text without its invisible characters.

    A tab, a line feed and a carriage return each become one space. Every other character whose
    `unicodedata.category` is Cc, Cf or Co is dropped, and so is U+FFFD, the mark of a broken byte.
    All the other characters stay.
    """
    raise NotImplementedError


# Chapter 09: check_part("wordpiece", step="strip_accents")
def strip_accents(text: str) -> str:
    """The text in the Unicode form NFD, without the characters of category Mn: café gives cafe.

    NFD also takes each Hangul syllable apart into its letters, and they stay apart.
    """
    raise NotImplementedError


# Chapter 09: check_part("wordpiece", step="split_words")
def split_words(text: str, lowercase: bool = True) -> list[str]:
    """Clean the text, and cut it into words at white space of any kind.

    With `lowercase`, the text loses its accents and its capitals before it is cut. Without it,
    both stay. Each punctuation mark and each character in CHINESE_BLOCKS is a word by itself.
    Punctuation is whatever is in `string.punctuation`, or has a Unicode category that starts
    with P. No word is empty.
    """
    raise NotImplementedError


# Chapter 09: check_part("wordpiece", step="wordpiece")
def wordpiece(word: str, vocab: Container[str]) -> list[str]:
    """Cut a word into pieces of the vocabulary, from the left, always the longest that fits.

    Every piece but the first is written with ## before it. If no piece fits at some point, or if
    the word is longer than LONGEST_WORD, the whole word is ["[UNK]"].
    """
    raise NotImplementedError


# Chapter 09: check_part("wordpiece", step="truncate")
def truncate(first: list[str], second: list[str], room: int) -> tuple[list[str], list[str]]:
    """Cut pieces from the ends of two texts, no more than needed, so that `room` pieces are left.

    The longer text is cut first. If both must be cut, the shorter text keeps half of the room,
    rounded down, and the longer text keeps the rest. Of two equal texts, the first counts as the
    shorter. Returns both texts, in the order in which they were given. The lists that were given
    do not change.
    """
    raise NotImplementedError


# Chapter 09: check_part("wordpiece", step="Tokenizer")
class Tokenizer:
    """BERT's tokeniser. `vocab` lists the pieces in the order of their ids.

    Other parts read two attributes: `vocab`, that list, and `id_of`, a dict from piece to id.
    The special tokens can have any ids.
    """

    def __init__(self, vocab: Sequence[str], lowercase: bool = True) -> None:
        raise NotImplementedError

    def pieces(self, text: str) -> list[str]:
        """The text's pieces. A special token in the text, such as [MASK], stays one piece.

        That is so even when no space separates it from its neighbours, as in "It is [MASK]."
        Only the exact spellings in SPECIAL_TOKENS count: [mask] is ordinary text.
        """
        raise NotImplementedError

    def encode(
        self, text: str, pair: str | None = None, max_length: int = 512
    ) -> tuple[list[int], list[int]]:
        """The ids and the segments of "[CLS] text [SEP]", or of "[CLS] text [SEP] pair [SEP]".

        The segment is 0 up to and including the first [SEP], and 1 after it. The texts are cut, by
        the rule of `truncate`, so that there are at most max_length ids, special tokens included.
        """
        raise NotImplementedError

    def batch(self, texts: Sequence[Text], max_length: int = 512) -> tuple[Tensor, Tensor, Tensor]:
        """Encode texts, or pairs of texts, and pad them on the right to the longest.

        A pair is a tuple or a list of two texts. Returns ids, segments and keep, each (batch, seq).
        At the padding, the id is that of [PAD], and the segment is 0. keep is boolean. It is False
        at the padding, and True elsewhere, even at a [PAD] that is written in a text.
        """
        raise NotImplementedError


# Chapter 09: check_part("wordpiece", step="load_tokenizer")
def load_tokenizer(folder: Path) -> Tokenizer:
    """The tokeniser of the checkpoint in a folder.

    vocab.txt is in UTF-8, with one piece on each line. Only a line feed ends a line: a piece may
    hold other characters at which `splitlines` would cut, or which `strip` would remove. The last
    line may lack its line feed. In tokenizer_config.json, "do_lower_case" says whether to
    lowercase. If that file or that entry is missing, it is true.

    Optional: `transformers` 5 saves no vocab.txt. Then read tokenizer.json, whose "model" has a
    "vocab" from pieces to ids. Raise a ValueError for rules that we do not follow: another "type"
    than "WordPiece", gaps between the ids, "added_tokens" beyond SPECIAL_TOKENS, and in
    tokenizer_config.json a "strip_accents" that disagrees with "do_lower_case", or a false
    "tokenize_chinese_chars".
    """
    raise NotImplementedError
