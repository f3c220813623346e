"""BERT's tokeniser, over the `tokenizers` library."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import tokenizers
import torch
from tokenizers import Encoding, decoders, models, normalizers, pre_tokenizers, processors
from torch import Tensor

Ids = Sequence[int] | Tensor
SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


class BertInput(NamedTuple):
    """The arguments of `Bert.forward`, each (batch, seq): call `bert(*inputs)`."""

    ids: Tensor
    segments: Tensor
    keep: Tensor


class WordPieceTokenizer:
    """BERT's tokeniser. `vocab` lists the pieces in the order of their ids."""

    def __init__(self, vocab: Sequence[str], lowercase: bool = True) -> None:
        self.vocab, self.lowercase = list(vocab), lowercase
        self.id_of = {piece: i for i, piece in enumerate(vocab)}
        if missing := [token for token in SPECIAL_TOKENS if token not in self.id_of]:
            raise ValueError(f"The vocabulary lacks the special tokens {', '.join(missing)}.")
        self.special_ids = [self.id_of[token] for token in SPECIAL_TOKENS]
        self.pad_id, self.unk_id, self.cls_id, self.sep_id, self.mask_id = self.special_ids

        self._backend = tokenizers.Tokenizer(models.WordPiece(self.id_of, unk_token="[UNK]"))
        self._backend.add_special_tokens(list(SPECIAL_TOKENS))
        # NFC first: the multilingual vocabulary has Hangul syllables, but not their parts.
        self._backend.normalizer = normalizers.Sequence(
            [normalizers.NFC(), normalizers.BertNormalizer(lowercase=lowercase)]
        )
        self._backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        self._backend.post_processor = processors.BertProcessing(
            ("[SEP]", self.sep_id), ("[CLS]", self.cls_id)
        )
        self._backend.decoder = decoders.WordPiece()

    def __len__(self) -> int:
        return len(self.vocab)

    def encode(self, text: str, pair: str | None = None, max_length: int | None = None) -> Encoding:
        """[CLS] text [SEP], or [CLS] text [SEP] pair [SEP]. See `.ids`, `.tokens`, `.offsets`."""
        if max_length is None:
            self._backend.no_truncation()
        else:
            self._backend.enable_truncation(max_length)
        return self._backend.encode(_capitalise_masks(text), pair and _capitalise_masks(pair))

    def batch(self, texts: Sequence[str | tuple[str, str]]) -> BertInput:
        """Texts or pairs of texts, padded to the longest."""
        if isinstance(texts, str) or not texts:
            raise ValueError("Pass a list of one or more texts, such as batch(['a sentence']).")
        rows = [self.encode(t) if isinstance(t, str) else self.encode(*t) for t in texts]
        longest = max(len(row) for row in rows)
        for row in rows:
            row.pad(longest, pad_id=self.pad_id)
        return BertInput(
            ids=torch.tensor([row.ids for row in rows]),
            segments=torch.tensor([row.type_ids for row in rows]),
            keep=torch.tensor([row.attention_mask for row in rows]).bool(),
        )

    def words(self, text: str) -> list[str]:
        """The steps before WordPiece: clean the text, then cut at spaces and punctuation."""
        clean = self._backend.normalizer.normalize_str(text)
        return [word for word, _ in self._backend.pre_tokenizer.pre_tokenize_str(clean)]

    def pieces(self, text: str) -> list[str]:
        """The text's pieces, without [CLS] and [SEP]."""
        return self.encode(text).tokens[1:-1]

    def labels(self, ids: Ids) -> list[str]:
        """A readable label for each id."""
        return [self.vocab[int(i)] for i in ids]

    def decode(self, ids: Ids) -> str:
        return self._backend.decode([int(i) for i in ids], skip_special_tokens=False)

    def is_special(self, ids: Tensor) -> Tensor:
        return torch.isin(ids, torch.tensor(self.special_ids, device=ids.device))


def _capitalise_masks(text: str) -> str:
    return re.sub(r"\[mask\]", "[MASK]", text, flags=re.IGNORECASE | re.ASCII)
