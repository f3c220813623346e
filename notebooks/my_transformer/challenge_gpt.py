"""A challenge: a GPT with a cache, from a blank file. It imports no other part."""

import torch
from torch import Tensor, nn


# Chapter 20r: check_part("challenge_gpt", step="make_gpt")
def make_gpt(vocab_size: int, max_length: int) -> nn.Module:
    """A new, untrained GPT of any design, which can read a text in pieces.

    `logits, cache = model(ids, cache)` reads the next piece of each text in a batch. ids is
    (batch, new), and holds only the new tokens, with no padding. The logits are
    (batch, new, vocab_size). For the first piece, the cache is None. After that, it is whatever
    the last call returned, in any form that you like. A whole text has max_length tokens at most.

    In eval mode, the logits at a position depend on the tokens up to it, on their order, and on
    nothing else: not on how the text was cut, and not on other texts that the model is reading.
    Token 64 by itself must cost less than a sixteenth of the matrix products of all 64 tokens.

    It must learn to continue 5 random tokens, from a vocabulary of 8, with the same 5 again. The
    check trains `model.parameters()` with Adam at a rate of 0.003, on batches of 32 texts. Within
    300 steps, 9 answers in 10 must be right. A width of 64 and two blocks are enough.
    You may use torch's layers, except those for attention, whole Transformers and RNNs.
    """
    raise NotImplementedError
