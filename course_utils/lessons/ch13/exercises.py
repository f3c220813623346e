"""Beam search."""

import torch
from torch import Tensor

from course_utils.checker import Axis, Draw, Inputs, exercise, integers, list_of, one_of, untied
from course_utils.language import say


def my_extend(scores: Tensor, log_probs: Tensor, n: int) -> list[tuple[int, int]]:
    vocab = log_probs.shape[1]
    totals = scores[:, None] + log_probs  # (beams, vocab)
    best = totals.flatten().topk(n).indices.tolist()
    return [(index // vocab, index % vocab) for index in best]


def my_best_text(log_probs: Tensor, lengths: Tensor, exponent: float) -> int:
    scores = log_probs / lengths**exponent
    return int(scores.argmax())


def my_banned(ids: list[int], n: int) -> set[int]:
    ending = ids[len(ids) - (n - 1) :]  # the last n - 1 tokens
    banned = set()
    for start in range(len(ids) - n + 1):
        ngram = ids[start : start + n]
        if ngram[:-1] == ending:
            banned.add(ngram[-1])
    return banned


def _n_best(draw: Draw) -> int:
    return draw.random.randint(2, min(draw.size("beams*vocab"), 6))


_ENDING = "ending = ids[len(ids) - (n - 1) :]"

# Each is (log-probabilities, lengths). The exponent decides which text wins.
_TWO_TEXTS = torch.tensor([-2.0, -3.0]), torch.tensor([2, 6])
_FIVE_TEXTS = torch.tensor([-4.0, -2.0, -9.0, -2.6, -30.0]), torch.tensor([9, 2, 16, 5, 4])

EXERCISES = [
    exercise(
        my_extend,
        inputs=Inputs(
            scores=lambda draw: -untied("beams")(draw).abs(),
            log_probs=lambda draw: untied("beams vocab")(draw).log_softmax(dim=-1),
            n=_n_best,
            axes={"vocab": Axis(low=3)},
            count=8,
        ),
        mistakes={
            say("You ranked by the new token alone. Add each beam's log-probability so far."): {
                "scores[:, None] + log_probs": "log_probs"
            },
            say("These are logs: add them, where you would multiply probabilities."): {
                "scores[:, None] + log_probs": "scores[:, None] * log_probs"
            },
            say(
                "You kept one token for each beam. They all compete, and one beam may win twice."
            ): "return list(enumerate(log_probs.argmax(dim=-1).tolist()))[:n]",
            say(
                "In the flattened scores each beam takes `vocab` places. Divide the index by that."
            ): {"log_probs.shape[1]": "log_probs.shape[0]"},
            say("Each pair is (beam, token), in that order."): {
                "index // vocab, index % vocab": "index % vocab, index // vocab"
            },
        },
    ),
    exercise(
        my_best_text,
        inputs=Inputs(
            log_probs=lambda draw: -untied("texts")(draw).abs(),
            lengths=integers("texts", 1, 20),
            exponent=one_of(1.0, 0.5, 2.0),
            axes={"texts": Axis(low=2)},
        ),
        cases=[
            *[(*_TWO_TEXTS, exponent) for exponent in (0.0, 1.0, 0.2)],
            *[(*_FIVE_TEXTS, exponent) for exponent in (0.0, 0.5, 1.0, 2.0)],
        ],
        mistakes={
            say("The lengths have no effect. Divide by length ** exponent."): {
                "log_probs / lengths**exponent": "log_probs"
            },
            say("Only the length is raised to the exponent."): {
                "log_probs / lengths**exponent": "(log_probs / lengths) ** exponent"
            },
            say("You returned the best score. Return its index."): {
                "int(scores.argmax())": "scores.max()"
            },
            say("The exponent has no effect."): {"lengths**exponent": "lengths"},
            say("You chose the lowest score. The best is the highest, the one nearest 0."): {
                "scores.argmax()": "scores.argmin()"
            },
        },
    ),
    exercise(
        my_banned,
        inputs=Inputs(
            ids=list_of("seq", range(3)), n=one_of(2, 3), axes={"seq": Axis(3, 12, step=3)}, count=8
        ),
        cases=[
            ([5, 6, 5], 2),  # the chapter's example
            ([5, 6, 5], 1),
            ([4, 4], 2),  # the ending overlaps the n-gram
            ([5], 3),  # too short for any n-gram
            ([7, 1, 3, 3, 7, 2, 7], 2),  # two tokens are banned
            ([1, 2, 3, 4, 9, 2, 3, 5, 1, 2, 3], 4),  # 5 follows only a part of the ending
        ],
        mistakes={
            say("You banned every token seen. Ban only those that complete an n-gram again."): {
                _ENDING: "n = 1; ending = []"
            },
            say("You matched the last token only. Match the last n - 1."): {
                _ENDING: "n = 2; ending = ids[-1:]"
            },
            say("You matched the last n tokens. The new one is the n-th, so match n - 1."): {
                _ENDING: "ending = ids[-n:]; n += 1"
            },
            say(
                "With n = 1 no earlier token has to match, so every token in ids is banned. Note "
                "that ids[-0:] is the whole list, not an empty one."
            ): {_ENDING: "ending = ids[-(n - 1) :]"},
        },
    ),
]
