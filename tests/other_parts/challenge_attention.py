"""All the heads at once, with the matrices split in place of their results."""

import math

import torch


def self_attention(tokens, to_q, to_k, to_v, to_output, h):
    width = tokens.shape[-1]
    to_q, to_k, to_v = (w.reshape(width, h, -1) for w in (to_q, to_k, to_v))
    pairing = torch.einsum("ahd,bhd->hab", to_q, to_k) * math.sqrt(h / width)
    scores = torch.einsum("nia,hab,njb->nhij", tokens, pairing, tokens)
    weights = (scores - scores.logsumexp(-1, keepdim=True)).exp()
    writing = torch.einsum("ahd,hdb->hab", to_v, to_output.reshape(h, -1, width))
    return torch.einsum("nhij,nja,hab->nib", weights, tokens, writing)
