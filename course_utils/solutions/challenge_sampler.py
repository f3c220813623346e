"""A challenge: a whole sampler, from a model's logits to a text."""

from collections.abc import Callable

import torch
from torch import Tensor


def _draw(logits: Tensor, temperature: float, top_k: int | None, top_p: float | None) -> int:
    ranked, order = logits.sort(descending=True)  # both (vocab,)
    if temperature == 0:
        return int(order[0])

    # Among sorted tokens, each filter keeps some at the front.
    scaled = ranked[:top_k] / temperature  # [:None] keeps them all
    probs = scaled.softmax(dim=0)
    if top_p is not None:
        mass_before = probs.cumsum(dim=0) - probs
        probs = probs[mass_before < top_p]
    rank = torch.multinomial(probs, num_samples=1)  # it divides by the sum itself
    return int(order[rank])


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
    if temperature < 0:
        raise ValueError(f"temperature must be 0 or more, and it is {temperature}.")
    if top_k is not None and top_k < 1:
        raise ValueError(f"top_k must be 1 or more, and it is {top_k}.")
    if top_p is not None and not 0 < top_p <= 1:
        raise ValueError(f"top_p must be above 0 and at most 1, and it is {top_p}.")

    ids: list[int] = []
    for _ in range(max_tokens):
        logits = next_logits(prompt + ids)  # (vocab,)
        token = _draw(logits, temperature, top_k, top_p)
        ids.append(token)
        if token == end_id:
            break
    return ids
