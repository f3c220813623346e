"""A challenge: multi-head self-attention, from a blank file. It imports no other part."""

import torch
from torch import Tensor


# Chapter 03r: check_part("challenge_attention", step="self_attention")
def self_attention(
    x: Tensor, w_q: Tensor, w_k: Tensor, w_v: Tensor, w_o: Tensor, n_heads: int
) -> Tensor:
    """Multi-head self-attention. x is (batch, seq, d_model), and so is the result.

    Each matrix is (d_model, d_model), and multiplies from the right, as in x @ w_q. There are no
    biases. n_heads divides d_model. Head 0 has the first d_model / n_heads features of the
    queries, keys and values, head 1 has the next, and so on. The heads are joined in that order.
    It must be right for large scores too, and gradients must reach x and all four matrices.
    You may use torch's softmax, but none of its functions or layers for attention.
    """
    raise NotImplementedError
