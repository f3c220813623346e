"""Direct preference optimisation (DPO): tuning a model on pairs of a better and a worse answer.

The model has the adapters of lora.py. The reference is the model as it is before DPO. In every
tensor of the shape (batch, 2), column 0 is for the chosen answer, and column 1 for the rejected.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from .llama import Llama
from .lora import Example, answer_batch, switch_adapters
from .training import IGNORE, make_batches

Pair = tuple[list[int], list[int], list[int]]  # the ids of a prompt, a chosen and a rejected answer
ScoredPair = tuple[Pair, Tensor]  # a pair, and its two log-probabilities under the reference, (2,)


# Chapter 20: check_part("preferences", step="answer_log_probs")
def answer_log_probs(model: Llama, batch: list[Example]) -> Tensor:
    """The log-probability of each whole answer after its prompt, (batch,), with gradients.

    It is the sum over the answer's tokens. Prompts and padding do not count, and only the states
    that predict a token of an answer reach `model.output`.
    """
    raise NotImplementedError


# Chapter 20: check_part("preferences", step="pair_log_probs")
def pair_log_probs(model: Llama, pairs: list[Pair]) -> Tensor:
    """The log-probabilities of the two answers of each pair, (batch, 2), with gradients."""
    raise NotImplementedError


# Chapter 20: check_part("preferences", step="dpo_loss")
def dpo_loss(log_probs: Tensor, reference: Tensor, beta: float) -> Tensor:
    """The mean over the pairs of -log(sigmoid(beta * margin)), as a tensor with no axes.

    log_probs is from the model that learns, and reference from the reference model. Each is
    (batch, 2). An answer's log-ratio is its log_probs minus its reference. A pair's margin is the
    log-ratio of the chosen answer minus that of the rejected one. The loss must be right for
    margins as large as 1000 and -1000.
    """
    raise NotImplementedError


# Chapter 20: check_part("preferences", step="add_reference")
def add_reference(model: Llama, pairs: Sequence[Pair], batch_size: int = 8) -> list[ScoredPair]:
    """Each pair, in order, with its `pair_log_probs` under the model as it is now.

    Call it before DPO begins, also for held-out pairs. The model reads at most batch_size pairs at
    a time, without gradients. Its adapters are left switched on.
    """
    raise NotImplementedError


# Chapter 20: check_part("preferences", step="preference_loss")
def preference_loss(model: Llama, batch: list[ScoredPair], beta: float = 0.1) -> Tensor:
    """The DPO loss of a batch from `add_reference`, as a tensor with no axes.

    The reference's log-probabilities are those in the batch. They are not computed again.
    """
    raise NotImplementedError
