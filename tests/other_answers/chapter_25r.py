"""The answer for the review of the electives."""

import torch


def with_no_gradients(loss_of):
    def change(token, rewards):
        """How the loss moves when one token of the first reply becomes less likely."""
        log_probs = torch.zeros(4, 5)
        log_probs[0, token] = -1
        return float(loss_of(log_probs, torch.tensor(rewards)))

    best = [3.0, 1.0, 0.0, 0.0]
    signs = {
        "baseline": change(2, [1.0] * 4) != 0,
        "sign": change(2, best) < 0,
        "last": change(4, best) == 0,
        "first": change(0, best) == 0,
    }
    return next((fault for fault, shows in signs.items() if shows), "healthy")


OTHER_ANSWERS = {"my_loss_fault": with_no_gradients}
