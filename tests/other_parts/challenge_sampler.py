"""No probabilities are drawn from: it adds Gumbel noise to the logits, and takes the largest."""

import math

import torch


def allowed(scores, k, p):
    best = scores.topk(min(k or len(scores), len(scores))).indices
    if p is None or p == 1:
        return best
    totals = scores[best].softmax(-1).cumsum(-1)
    return best[: int(torch.searchsorted(totals, p)) + 1]


def write_text(model, start, stop, limit, top_p=None, top_k=None, temperature=1.0):
    bad_k = top_k is not None and top_k <= 0
    bad_p = top_p is not None and (top_p <= 0 or top_p > 1)
    if temperature < 0 or bad_k or bad_p:
        raise ValueError("a setting is out of its range")
    new = []
    while len(new) < limit and new[-1:] != [stop]:
        scores = model([*start, *new]).double()
        if temperature > 0:
            scores = scores / temperature
            kept = allowed(scores, top_k, top_p)
            noisy = torch.full_like(scores, -math.inf)
            noisy[kept] = scores[kept] - torch.empty_like(scores[kept]).exponential_().log()
            scores = noisy
        new.append(scores.argmax().item())
    return new
