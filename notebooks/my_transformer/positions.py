"""From token ids to vectors that also say where each token stands."""

import math

import torch
from torch import Tensor, nn


# Chapter 06: check_part("positions", step="sinusoidal_positions")
def sinusoidal_positions(length: int, d_model: int) -> Tensor:
    """The paper's position vectors, with a base of 10,000. d_model is even.

    Returns (length, d_model), in float32: one row for each position, counted from 0.
    The sines are in the even columns, and the cosines are in the odd columns.
    """
    raise NotImplementedError


# Chapter 06: check_part("positions", step="SinusoidalEmbedding")
class SinusoidalEmbedding(nn.Module):
    """Each token's vector, multiplied by √d_model, plus the vector of its position.

    Its only parameter is in `token`, an `nn.Embedding`. That table starts as normal random
    numbers with a standard deviation of 1 / √d_model, so that tokens and positions start at a
    similar size. The position vectors are not learned. In training, dropout acts on the sum.
    """

    def __init__(
        self, vocab_size: int, d_model: int, max_length: int = 256, dropout: float = 0.0
    ) -> None:
        raise NotImplementedError

    def forward(self, ids: Tensor) -> Tensor:
        """ids is (batch, seq), and seq is at most max_length. Returns (batch, seq, d_model).

        Optional: raise a ValueError if seq is above max_length.
        """
        raise NotImplementedError
