"""A challenge: multi-head self-attention, from a blank file. It imports no other part."""

import torch
from torch import Tensor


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
    queries = (x @ w_q).chunk(n_heads, dim=-1)  # n_heads of (batch, seq, d_head)
    keys = (x @ w_k).chunk(n_heads, dim=-1)
    values = (x @ w_v).chunk(n_heads, dim=-1)
    heads = []
    for q, k, v in zip(queries, keys, values):
        d_head = q.shape[-1]
        scores = q @ k.mT / d_head**0.5  # (batch, queries, keys)
        weights = scores.softmax(dim=-1)
        heads.append(weights @ v)  # (batch, seq, d_head)
    joined = torch.cat(heads, dim=-1)  # (batch, seq, d_model)
    return joined @ w_o
