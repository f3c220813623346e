"""Shared by the challenges that accept a model of any design."""

import torch
from torch import nn

from course_utils.checker import require
from course_utils.language import say

# The library functions that would mix the tokens for the learner.
SEQUENCE_LAYERS = [
    "scaled_dot_product_attention",
    "multi_head_attention_forward",
    *("rnn_tanh", "rnn_relu", "lstm", "gru"),
]


def require_a_model(model: nn.Module) -> None:
    require(isinstance(model, nn.Module), say("It should return the model."))
    require(
        any(parameter.requires_grad for parameter in model.parameters()),
        say("The model has no parameters that can learn."),
    )


def disturbed(model: nn.Module) -> nn.Module:
    """A layer may start at zero, and would then hide what it does once it has learned."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    return model.eval()
