"""A challenge: a language model of your own design, from a blank file. It imports no other part."""

import torch
from torch import Tensor, nn


# Chapter 08r: check_part("challenge_decoder", step="make_model")
def make_model(vocab_size: int, max_length: int) -> nn.Module:
    """A new, untrained language model of any design. A width of 64 and one block are enough.

    `model(ids)` takes ids of shape (batch, seq), where seq is from 1 to max_length. It returns
    logits of shape (batch, seq, vocab_size). Every id is a real token: there is no padding.
    In eval mode, the logits at a position depend on the tokens up to that position, on their
    order, and on nothing else.

    It must be able to learn. In the check's task, every position but the first must name the
    previous token. The check trains `model.parameters()` with Adam at a rate of 0.003, on batches
    of 32 random rows of 6 tokens, from a vocabulary of 8. Within 400 steps, 90% must be right.
    You may use torch's layers, except those for attention, whole Transformers and RNNs.
    """
    raise NotImplementedError
