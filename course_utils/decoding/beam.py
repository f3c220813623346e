"""Beam search: follow the few best beginnings, not just the best one."""

import copy
import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from course_utils.decoding.next_token import NextTokenModel, ends_text
from course_utils.decoding.repetition import block_repeats
from course_utils.language import say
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
    parents = best.indices // vocab
    tokens = best.indices % vocab
    return best.values, parents, tokens  # each (batch, n)


class Shortlist:
    """The best finished texts for one prompt, best first."""

    def __init__(self, size: int, exponent: float) -> None:
        self.size = size
        self.exponent = exponent
        self.texts: list[tuple[float, Tensor]] = []  # (normalised score, ids)
        self.closed = False
        self._best_running_score = -math.inf  # normalised, as if that beam had just ended

    def copy(self) -> Self:
        """A shortlist that can change without changing this one."""
        other = copy.copy(self)
        other.texts = list(self.texts)
        return other

    def offer(self, ids: Tensor, log_prob: float, length: int) -> None:
        """Add a finished text, if it is among the best."""
        if self.closed or not log_prob > -math.inf:
            return
        score = length_normalised(log_prob, length, self.exponent)
        self.texts.append((score, ids))
        self.texts.sort(key=lambda text: text[0], reverse=True)
        del self.texts[self.size :]

    def close_unless_beatable(self, best_running: float, length: int) -> None:
        """Stop once the list is full and the best running beam, ended now, would not get on it."""
        self._best_running_score = length_normalised(best_running, length, self.exponent)
        if self._best_running_score == -math.inf:  # no beam is running
            self.closed = True
        elif len(self.texts) == self.size:
            worst_score, _ = self.texts[-1]
            if self._best_running_score <= worst_score:
                self.closed = True

    def _leader(self, best_candidate: Tensor) -> Tensor:
        """The text that would win if every running beam ended now."""
        if not self.texts:
            return best_candidate
        best_score, best_finished = self.texts[0]
        if self.closed or best_score >= self._best_running_score:
            return best_finished
        return best_candidate


class BeamStep(NamedTuple):
    """The search as it stood after one step. Later steps do not change it."""

    candidates: Tensor  # (batch, candidates, seq), best first
    log_probs: Tensor  # (batch, candidates)
    running: Tensor  # (batch, beams): which candidates go on
    finished: list[Shortlist]  # one for each prompt

    def leaders(self, end_id: int) -> Tensor:
        """For each prompt, the text that `generate` would give if this step were its last.

        That may be a text that ended at an earlier step.
        """
        rows = [
            shortlist._leader(candidates[0])
            for shortlist, candidates in zip(self.finished, self.candidates)
        ]
        return pad_sequence(rows, batch_first=True, padding_value=end_id)  # (batch, seq)


def _check_length_penalty(length_penalty: float, steps: int) -> None:
    if steps > 1 and abs(length_penalty) * math.log(steps) > 600:  # floats end near e ** 709
        raise ValueError(
            say(
                "With length_penalty={length_penalty}, the score of {steps} tokens would overflow. "
                "The usual values are from 0 to 2.",
                length_penalty=length_penalty,
                steps=steps,
            )
        )


def beam_search(
    model: NextTokenModel,
    ids: Tensor,  # (batch, seq)
    steps: int,
    beams: int,
    length_penalty: float = 1.0,
    no_repeat_ngram: int = 0,
    cache: KVCache | None = None,
) -> Iterator[BeamStep]:
    """Yields the state of the search after every step."""
    _check_length_penalty(length_penalty, steps)
    batch = len(ids)
    prompt = torch.arange(batch, device=ids.device)[:, None]  # (batch, 1), for indexing
    scores = torch.zeros(batch, 1, device=ids.device)  # one beam for each prompt, to begin with
    finished = [Shortlist(beams, length_penalty) for _ in range(batch)]
    for length in range(1, steps + 1):
        # 1. Extend. Take twice the width, so that enough go on even if every beam ends here.
        logits = model.next_logits(ids, cache)  # (batch * beams, vocab)
        log_probs = logits.log_softmax(dim=-1)
        log_probs = block_repeats(log_probs, ids, no_repeat_ngram, model.end_id)
        log_probs = log_probs.unflatten(0, (batch, -1))  # (batch, beams, vocab)
        totals, parents, tokens = best_extensions(scores, log_probs, 2 * beams)
        rows = prompt * scores.shape[1] + parents  # where each candidate's parent is in `ids`
        candidates = torch.cat([ids[rows], tokens[..., None]], dim=-1)  # (batch, 2 * beams, seq)

        # 2. Sort them out: those that have ended go to the shortlist, and the best others run on.
        ended = ends_text(model, tokens) | (length == steps)
        for i, rank in ended[:, :beams].nonzero().tolist():
            finished[i].offer(candidates[i, rank], totals[i, rank].item(), length)
        unfinished = totals.masked_fill(ended, -torch.inf)
        scores, running = unfinished.topk(min(beams, totals.shape[1]))  # each (batch, beams)
        for shortlist, best_running in zip(finished, scores[:, 0].tolist()):
            shortlist.close_unless_beatable(best_running, length)
        yield BeamStep(candidates, totals, running, [shortlist.copy() for shortlist in finished])
        if all(shortlist.closed for shortlist in finished):
            return

        # 3. Go on with the running beams.
        ids = candidates[prompt, running].flatten(end_dim=1)  # (batch * beams, seq)
        if cache is not None:
            cache.reorder(rows[prompt, running].flatten())
