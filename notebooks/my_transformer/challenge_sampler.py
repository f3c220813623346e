"""A challenge: a whole sampler, from a model's logits to a text."""

from collections.abc import Callable

import torch
from torch import Tensor


# Chapter 14r: check_part("challenge_sampler", step="write_text")
def write_text(
    next_logits: Callable[[list[int]], Tensor],
    prompt: list[int],
    end_id: int,
    max_tokens: int,
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float | None = None,
) -> list[int]:
    """The new ids of a sampled text, as Python integers, without the prompt.

    `next_logits(ids)` takes a list of all the ids so far, the prompt included, and gives the next
    token's logits, (vocab,). Some may be -inf. The text stops after `max_tokens` new ids, or
    after a new `end_id`, which stays in the result. An `end_id` in the prompt stops nothing.

    Each token is a new random draw from the softmax of the logits divided by `temperature`, with
    these limits. None means no limit.

    - Only the `top_k` likeliest tokens can be drawn. `top_k` may be larger than the vocabulary.
    - Of those, only the fewest likeliest tokens that hold at least the share `top_p` of their
      probability can be drawn.
    - At the temperature 0, the likeliest token is always taken.

    Change neither the prompt nor the logits, and set no seed. Raise a ValueError for a negative
    temperature, a top_k below 1, or a top_p that is not above 0 and at most 1.
    """
    raise NotImplementedError
