"""A challenge: the inputs and labels of a masked language model that must guess whole words."""

import torch
from torch import Tensor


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
    if not 0 <= rate <= 1:
        raise ValueError(f"rate must be from 0 to 1, and it is {rate}.")
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    is_ordinary = torch.tensor([piece not in special for piece in vocab], device=ids.device)
    starts_word = torch.tensor([not piece.startswith("##") for piece in vocab], device=ids.device)

    # 1. All the pieces of a word read the same random number.
    batch, seq = ids.shape
    word_numbers = starts_word[ids].cumsum(dim=1)  # (batch, seq), such as 1 2 2 2 3
    numbers = torch.rand(batch, seq + 1, device=ids.device)  # for the words 0 to seq
    word_draw = numbers.gather(1, word_numbers)  # (batch, seq)
    is_target = (word_draw < rate) & is_ordinary[ids]
    labels = ids.masked_fill(~is_target, -100)

    # 2. A second random number decides what the input shows.
    ordinary_ids = is_ordinary.nonzero().flatten()
    choices = torch.randint(len(ordinary_ids), ids.shape, device=ids.device)
    draw = torch.rand(ids.shape, device=ids.device)
    inputs = torch.where(is_target & (draw < 0.9), ordinary_ids[choices], ids)
    inputs = inputs.masked_fill(is_target & (draw < 0.8), vocab.index("[MASK]"))
    return inputs, labels
