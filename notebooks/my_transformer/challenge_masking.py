"""A challenge: the inputs and labels of a masked language model that must guess whole words."""

import torch
from torch import Tensor


# Chapter 12r: check_part("challenge_masking", step="mask_words")
def mask_words(ids: Tensor, vocab: list[str], rate: float = 0.15) -> tuple[Tensor, Tensor]:
    """The corrupted inputs, and the labels. Both are tensors of ids, (batch, seq).

    `vocab[i]` is the piece with the id i. The special tokens are "[PAD]", "[UNK]", "[CLS]",
    "[SEP]" and "[MASK]", wherever they stand in `vocab`. All other pieces are ordinary. A word is
    an ordinary piece together with the pieces that follow it and start with "##".

    - Each word is chosen with the probability `rate`, anew in every row and in every call. All
      the pieces of a chosen word are targets, and no other token is.
    - In the inputs, 80% of the targets are "[MASK]", 10% are a random ordinary piece of `vocab`,
      and 10% are unchanged. You may decide this for each piece, or for each word.
    - The label of a target is its original id. Every other token stays as it is in the inputs,
      and has the label -100.

    Change neither argument, and set no seed. Raise a ValueError unless 0 <= rate <= 1.
    """
    raise NotImplementedError
