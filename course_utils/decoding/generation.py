"""One entry point for greedy decoding, sampling and beam search."""

import warnings
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from course_utils.decoding.beam import beam_search
from course_utils.decoding.next_token import NextTokenModel
from course_utils.decoding.repetition import block_repeats
from course_utils.decoding.sampling import next_token_probs
from course_utils.layers import KVCache


def one_at_a_time(
    model: NextTokenModel,
    ids: Tensor,  # (batch, seq)
    steps: int,
    choose: Callable[[Tensor], Tensor],  # from logits (batch, vocab) to tokens (batch,)
    no_repeat_ngram: int = 0,
    cache: KVCache | None = None,
) -> Iterator[Tensor]:
    """Choose a token, append it, and ask again. Yields the ids so far after every step."""
    ended = torch.zeros(len(ids), dtype=torch.bool, device=ids.device)
    for _ in range(steps):
        logits = block_repeats(model.next_logits(ids, cache), ids, no_repeat_ngram)
        token = choose(logits).masked_fill(ended, model.end_id)
        ids = torch.cat([ids, token[:, None]], dim=1)
        yield ids
        ended |= token == model.end_id
        if ended.all():
            return


@torch.no_grad()
def generate(
    model: NextTokenModel,
    ids: Tensor,
    max_new_tokens: int,
    beams: int = 1,
    *,
    temperature: float | None = None,
    top_k: int | None = None,
    top_p: float | None = None,
    seed: int | None = None,
    length_penalty: float = 1.0,
    no_repeat_ngram: int = 0,
    use_cache: bool = True,
    on_step: Callable[[Tensor], None] | None = None,
) -> Tensor:
    """The prompts followed by their new ids, (batch, seq). Rows that end early repeat `end_id`.

    Greedy by default. `beams` above 1 searches. Any of `temperature`, `top_k` and `top_p` samples,
    and `seed` makes the sample repeat. `on_step` is given the best ids so far after every token.
    """
    sampling = (temperature, top_k, top_p) != (None, None, None)
    if ids.ndim != 2 or len(ids) == 0:
        raise ValueError(f"ids must be (batch, seq), not {tuple(ids.shape)}. Try ids[None].")
    if beams < 1 or max_new_tokens < 0 or no_repeat_ngram < 0:
        raise ValueError("beams must be 1 or more; max_new_tokens and no_repeat_ngram 0 or more.")
    if sampling and beams > 1:
        raise ValueError("Beam search does not sample: drop `beams`, or temperature, top_k, top_p.")

    added = int(ids.shape[1] == 0)  # an empty prompt starts from the start token
    context = ids.new_full((len(ids), 1), model.start_id, dtype=torch.long) if added else ids
    room = model.max_length - context.shape[1]
    if room < 0:
        raise ValueError(f"The prompt has {ids.shape[1]} tokens. The limit is {model.max_length}.")
    steps, cache = min(max_new_tokens, room), KVCache() if use_cache else None
    generator = None if seed is None else torch.Generator(ids.device).manual_seed(seed)

    def choose(logits: Tensor) -> Tensor:
        if not sampling:
            return logits.argmax(dim=-1)
        probs = next_token_probs(logits, 1.0 if temperature is None else temperature, top_k, top_p)
        return torch.multinomial(probs, 1, generator=generator)[:, 0]

    if beams == 1:
        results = one_at_a_time(model, context, steps, choose, no_repeat_ngram, cache)
    else:
        search = beam_search(model, context, steps, beams, length_penalty, no_repeat_ngram, cache)
        results = (step.leaders(model.end_id) for step in search)
    for context in results:
        if on_step is not None:
            on_step(context[:, added:])
    if max_new_tokens > room and context.shape[1] == model.max_length:
        warnings.warn(f"Stopped at the model's limit of {model.max_length} tokens.", stacklevel=3)
    return context[:, added:]


@torch.no_grad()
def token_log_probs(model: Callable[[Tensor], Tensor], ids: Tensor) -> Tensor:
    """The log-probability that a model gives each token after the first, (batch, seq - 1)."""
    log_probs = model(ids[:, :-1]).log_softmax(dim=-1)
    return log_probs.gather(-1, ids[:, 1:, None])[..., 0]
