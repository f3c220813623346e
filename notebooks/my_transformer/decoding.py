"""From a model's scores for the next token to a whole text.

The model is a function: `next_logits(ids)` takes a list of all the ids so far, the prompt included,
and gives the logits of the next token, (vocab,). A logit of minus infinity means "impossible".

`greedy`, `beam_search` and `sample` return a list of the new ids only. The list ends with end_id if
the text has ended, and it has at most max_tokens ids. max_tokens is at least 1. Ids are always
Python integers. No function changes the prompt, or a tensor that it was given.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

NextLogits = Callable[[list[int]], Tensor]


# Chapter 13: check_part("decoding", step="greedy")
def greedy(next_logits: NextLogits, prompt: list[int], end_id: int, max_tokens: int) -> list[int]:
    """Always take the likeliest token."""
    raise NotImplementedError


# Chapter 13: check_part("decoding", step="beam_search")
def beam_search(
    next_logits: NextLogits,
    prompt: list[int],
    end_id: int,
    max_tokens: int,
    beams: int = 4,
    length_penalty: float = 1.0,
) -> list[int]:
    """The finished text with the best score, found by following `beams` texts at a time.

    A text's score is its log-probability / length ** length_penalty. The length counts the new
    ids, end_id included.

    At each step, all the possible extensions of the running texts are ranked by log-probability.
    One that has ended, or has max_tokens ids, is finished if it is among the best `beams` of them.
    The best `beams` that have not ended continue. The search stops early when none continues, or
    when `beams` finished texts each score at least as much as the best running text does now.

    An extension with an impossible token is dropped, so the model is never asked to continue it.

    Optional: raise a ValueError if length_penalty is so far from 0 that a score could overflow.
    """
    raise NotImplementedError


# Chapter 14: check_part("decoding", step="apply_temperature")
def apply_temperature(logits: Tensor, temperature: float) -> Tensor:
    """From logits, (vocab,), to probabilities: sharper below 1, and flatter above 1.

    The temperature is above 0. It must work for GPT-2's logits, which are near -100, at a
    temperature of 0.01.
    """
    raise NotImplementedError


# Chapter 14: check_part("decoding", step="keep_top_k")
def keep_top_k(probs: Tensor, k: int) -> Tensor:
    """Keep exactly the k likeliest tokens, or all of them if there are fewer than k.

    probs is (vocab,), and so is the result. It is 0 at the other tokens, and it sums to 1.
    Among tokens that are equally likely, any may be chosen.
    """
    raise NotImplementedError


# Chapter 14: check_part("decoding", step="keep_top_p")
def keep_top_p(probs: Tensor, p: float) -> Tensor:
    """Keep the fewest likeliest tokens whose probabilities add up to at least p, for 0 < p <= 1.

    probs is (vocab,), and so is the result. It is 0 at the other tokens, and it sums to 1.
    Rounding can make all the probabilities add up to a little less than p. Then all are kept.

    Optional: with p = 1, keep every token, even if rounding makes the total reach 1 early.
    """
    raise NotImplementedError


# Chapter 14: check_part("decoding", step="next_token_probs")
def next_token_probs(
    logits: Tensor, temperature: float = 1.0, top_k: int | None = None, top_p: float | None = None
) -> Tensor:
    """From logits, (vocab,), to probabilities: the temperature, then top-k, and then top-p.

    A filter whose setting is None is left out.
    """
    raise NotImplementedError


# Chapter 14: check_part("decoding", step="sample")
def sample(
    next_logits: NextLogits,
    prompt: list[int],
    end_id: int,
    max_tokens: int,
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float | None = None,
) -> list[int]:
    """Draw each token at random from `next_token_probs`, with torch's random numbers."""
    raise NotImplementedError
