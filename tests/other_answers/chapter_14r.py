"""The answer for the review of generation."""

import torch


def by_the_nearest_shares(write):
    logits = torch.tensor([0.0, 1.0, 0.5, -0.5])
    texts = torch.tensor([write(lambda ids: logits, 20, seed) for seed in range(100, 140)])
    if (texts == texts[:, :1]).all():
        return "greedy" if (texts == 1).all() else "seed"
    shares = texts.flatten().bincount(minlength=4) / texts.numel()
    predicted = {
        "healthy": logits.softmax(0),
        "temperature": (2 * logits).softmax(0),
        "top-k": logits.where(logits > 0, -torch.inf).softmax(0),
    }
    return min(predicted, key=lambda fault: (predicted[fault] - shares).norm())


OTHER_ANSWERS = {"my_sampler_fault": by_the_nearest_shares}
