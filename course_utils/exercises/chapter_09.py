"""BERT's input."""

import torch
from torch import Tensor

from course_utils.exercises.exercise import Exercise, numbers


def my_wordpiece(word: str, vocab: set[str]) -> list[str]:
    pieces: list[str] = []
    while word:
        prefix = "##" if pieces else ""
        lengths = [n for n in range(1, len(word) + 1) if prefix + word[:n] in vocab]
        if not lengths:
            return ["[UNK]"]
        pieces.append(prefix + word[: max(lengths)])
        word = word[max(lengths) :]
    return pieces


def my_pack(a: list[str], b: list[str]) -> tuple[list[str], list[int]]:
    first, second = ["[CLS]", *a, "[SEP]"], [*b, "[SEP]"]
    return first + second, [0] * len(first) + [1] * len(second)


def my_embeddings(
    ids: Tensor, segments: Tensor, token: Tensor, segment: Tensor, position: Tensor
) -> Tensor:
    return token[ids] + segment[segments] + position[: ids.shape[1]]


def _wordpiece_with_slip(word: str, vocab: set[str], slip: str) -> list[str]:
    pieces: list[str] = []
    while word:
        prefix = "##" if pieces and slip != "no prefix" else ""
        lengths = [n for n in range(1, len(word) + 1) if prefix + word[:n] in vocab]
        if not lengths:
            return [*pieces, "[UNK]"] if slip == "keeps pieces" else ["[UNK]"]
        n = min(lengths) if slip == "shortest" else max(lengths)
        pieces, word = [*pieces, prefix + word[:n]], word[n:]
    return pieces


_VOCAB = {"un", "p", "play", "##lay", "##play", "##ing", "##in", "##g", "##s", "s"}
_TABLES = numbers(6, 4), numbers(2, 4), numbers(7, 4)

EXERCISES = [
    Exercise(
        my_wordpiece,
        [(word, _VOCAB) for word in ("play", "plays", "unplaying", "playx")],
        {
            "You take the shortest piece that fits. Take the longest.": (
                lambda w, v: _wordpiece_with_slip(w, v, "shortest")
            ),
            "Every piece after the first is looked up with ## in front.": (
                lambda w, v: _wordpiece_with_slip(w, v, "no prefix")
            ),
            "When no piece fits, the whole word becomes [UNK]: drop the pieces so far.": (
                lambda w, v: _wordpiece_with_slip(w, v, "keeps pieces")
            ),
        },
    ),
    Exercise(
        my_pack,
        [(["hi"], ["yes"]), (["i", "go"], ["to", "my", "school"])],
        {
            "There is no [SEP] at the start. [CLS] stands there alone.": (
                lambda a, b: my_pack(["[SEP]", *a], b)
            ),
            "The second text ends with a [SEP] too.": lambda a, b: [x[:-1] for x in my_pack(a, b)],
            "[CLS] and the two [SEP]s need segments too.": (
                lambda a, b: (my_pack(a, b)[0], [0] * len(a) + [1] * len(b))
            ),
            "The first [SEP] belongs to segment 0.": (
                lambda a, b: (my_pack(a, b)[0], [0] * (len(a) + 1) + [1] * (len(b) + 2))
            ),
        },
    ),
    Exercise(
        my_embeddings,
        [
            (torch.tensor([[5, 2]]), torch.tensor([[0, 1]]), *_TABLES),
            (torch.tensor([[5, 2, 2], [1, 0, 3]]), torch.tensor([[0, 1, 1], [0, 0, 1]]), *_TABLES),
        ],
        {
            "Positions are looked up by place in the sentence, not by id.": (
                lambda i, s, t, g, p: t[i] + g[s] + p[i]
            ),
            "The segment vectors are missing.": lambda i, s, t, g, p: t[i] + p[: i.shape[1]],
            "BERT does not multiply by √d_model: a LayerNorm follows instead.": (
                lambda i, s, t, g, p: my_embeddings(i, s, t * t.shape[1] ** 0.5, g, p)
            ),
        },
    ),
]
