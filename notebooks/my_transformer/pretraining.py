"""The masked language model: hide some tokens, and learn to guess them."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .bert import Bert, load_bert, read_weights
from .norm import LayerNorm
from .training import IGNORE, cross_entropy
from .wordpiece import SPECIAL_TOKENS, Text, Tokenizer


# Chapter 10: check_part("pretraining", step="mask_tokens")
def mask_tokens(
    ids: Tensor,
    special: Tensor,
    mask_id: int,
    vocab_size: int,
    rate: float = 0.15,
    mask_share: float = 0.8,
    random_share: float = 0.1,
) -> tuple[Tensor, Tensor]:
    """The corrupted inputs, and the labels. Both are (batch, seq), like ids and special.

    Each token becomes a target with the probability `rate`, but never where `special` is True.
    A target is replaced by mask_id with the probability mask_share, and by a random id of the
    whole vocabulary with the probability random_share. Otherwise it stays as it is. The label is
    the original id at every target, and IGNORE elsewhere. Use torch's random numbers. Each of the
    three probabilities may be 0 or 1. The tensors that were given do not change.
    """
    raise NotImplementedError


# Chapter 10: check_part("pretraining", step="MaskedLanguageModel")
class MaskedLanguageModel(nn.Module):
    """BERT, kept in the attribute `bert`, with the head that guesses tokens.

    The head is `dense`, an `nn.Linear` from d_model to d_model, then the exact GELU, then the
    layer norm `norm` with the config's eps, and then an output layer. That layer's weight is
    BERT's own table of tokens, and not a copy. Its bias is the parameter `bias`, (vocab,), which
    starts at 0.
    """

    def __init__(self, bert: Bert) -> None:
        raise NotImplementedError

    def forward(self, ids: Tensor, segments: Tensor, keep: Tensor, is_target: Tensor) -> Tensor:
        """The logits at the targets only, (targets, vocab), in reading order, row after row.

        The four inputs are (batch, seq). is_target is boolean, and may be False everywhere.
        """
        raise NotImplementedError


# Chapter 10: check_part("pretraining", step="mlm_loss")
def mlm_loss(
    model: MaskedLanguageModel,
    batch: list[Text],
    tokenizer: Tokenizer,
    max_length: int = 128,
    rate: float = 0.15,
    mask_share: float = 0.8,
    random_share: float = 0.1,
) -> Tensor:
    """Encode and corrupt a batch of texts, and give the mean cross-entropy at the targets.

    None of the SPECIAL_TOKENS is ever a target. The last three arguments are for `mask_tokens`.
    The model runs once, in the mode that it is in. If no token becomes a target, the loss is 0.
    """
    raise NotImplementedError


# Chapter 10: check_part("pretraining", step="load_masked_language_model")
def load_masked_language_model(folder: Path) -> MaskedLanguageModel:
    """The checkpoint in a folder, with its real head, in eval mode. It can still learn.

    In the result of `read_weights`, the names of the head's tensors start with "cls.predictions.".
    Any that go on with "decoder." are copies of tied weights, and some files lack them.

    Optional: raise a ValueError if the decoder's weight differs from the table of tokens.
    """
    raise NotImplementedError


# Chapter 10: check_part("pretraining", step="fill_mask")
def fill_mask(
    model: MaskedLanguageModel, tokenizer: Tokenizer, text: str, k: int = 5
) -> list[list[tuple[str, float]]]:
    """For each [MASK] in the text, its k likeliest pieces as (piece, probability), best first.

    The probabilities are over the whole vocabulary. They are found without dropout, and the model
    is left in eval mode.
    """
    raise NotImplementedError
