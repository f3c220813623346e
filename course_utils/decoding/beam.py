"""Beam search: follow the few best beginnings, not just the best one."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from course_utils.decoding.next_token import NextTokenModel
from course_utils.decoding.repetition import block_repeats
from course_utils.layers import KVCache


def length_normalised(log_prob: float, length: int, exponent: float) -> float:
    """A score by which texts of different lengths can be compared. Exponent 1 gives the mean."""
    return log_prob / length**exponent


def best_extensions(scores: Tensor, log_probs: Tensor, n: int) -> tuple[Tensor, Tensor, Tensor]:
    """The n best ways to add a token to any beam: their scores, their beams and their tokens."""
    vocab = log_probs.shape[-1]
    totals = scores[..., None] + log_probs  # (batch, beams, 1) + (batch, beams, vocab)
    totals = totals.flatten(start_dim=-2)  # (batch, beams * vocab): they all compete
    best = totals.topk(min(n, totals.shape[-1]), dim=-1)
    return best.values, best.indices // vocab, best.indices % vocab  # each (batch, n)


class Shortlist:
    """The best finished texts for one prompt, best first."""

    def __init__(self, size: int, exponent: float) -> None:
        self.size, self.exponent = size, exponent
        self.texts: list[tuple[float, Tensor]] = []  # (normalised score, ids)
        self.closed = False

    def offer(self, ids: Tensor, log_prob: float, length: int) -> None:
        if not self.closed and log_prob > -math.inf:
            self.texts.append((length_normalised(log_prob, length, self.exponent), ids))
            self.texts = sorted(self.texts, key=lambda text: -text[0])[: self.size]

    def close_unless_beatable(self, best_running: float, length: int) -> None:
        """Stop once the list is full and the best running beam, ended now, would not get on it."""
        hope = length_normalised(best_running, length, self.exponent)
        if hope == -math.inf or (len(self.texts) == self.size and hope <= self.texts[-1][0]):
            self.closed = True


class BeamStep(NamedTuple):
    candidates: Tensor  # (batch, candidates, seq), best first
    log_probs: Tensor  # (batch, candidates)
    running: Tensor  # (batch, beams): which candidates go on
    finished: list[Shortlist]

    def leaders(self, end_id: int) -> Tensor:
        """For each prompt, the winner if its search is over, or else the best candidate so far."""
        rows = [
            shortlist.texts[0][1] if shortlist.closed and shortlist.texts else candidates[0]
            for shortlist, candidates in zip(self.finished, self.candidates)
        ]
        return pad_sequence(rows, batch_first=True, padding_value=end_id)  # (batch, seq)


def beam_search(
    model: NextTokenModel,
    ids: Tensor,  # (batch, seq)
    steps: int,
    beams: int,
    length_penalty: float = 1.0,
    no_repeat_ngram: int = 0,
    cache: KVCache | None = None,
) -> Iterator[BeamStep]:
    batch = len(ids)
    prompt = torch.arange(batch, device=ids.device)[:, None]  # (batch, 1), for indexing
    scores = torch.zeros(batch, 1, device=ids.device)  # one beam for each prompt, to begin with
    finished = [Shortlist(beams, length_penalty) for _ in range(batch)]
    for length in range(1, steps + 1):
        log_probs = model.next_logits(ids, cache).log_softmax(dim=-1)  # (batch * beams, vocab)
        log_probs = block_repeats(log_probs, ids, no_repeat_ngram).unflatten(0, (batch, -1))
        # Take twice the width, so that enough go on even if every beam ends here.
        totals, parents, tokens = best_extensions(scores, log_probs, 2 * beams)
        rows = prompt * scores.shape[1] + parents  # where each candidate's parent is in `ids`
        candidates = torch.cat([ids[rows], tokens[..., None]], dim=-1)

        ended = (tokens == model.end_id) | (length == steps)
        for b, rank in ended[:, :beams].nonzero().tolist():
            finished[b].offer(candidates[b, rank], totals[b, rank].item(), length)
        scores, running = totals.masked_fill(ended, -torch.inf).topk(min(beams, totals.shape[1]))
        for shortlist, best in zip(finished, scores[:, 0].tolist()):
            shortlist.close_unless_beatable(best, length)
        yield BeamStep(candidates, totals, running, finished)
        if all(shortlist.closed for shortlist in finished):
            return

        ids = candidates[prompt, running].flatten(end_dim=1)  # (batch * beams, seq + 1)
        if cache is not None:
            cache.reorder(rows[prompt, running].flatten())
