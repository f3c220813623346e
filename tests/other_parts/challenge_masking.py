"""Plain lists and Python's generator. It takes a fixed count of words, each with one fate."""

import random

import torch

SPECIAL = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"}


def words_of(row, vocab):
    words = []
    for place, token in enumerate(row):
        if vocab[token].startswith("##"):
            words[-1].append(place)
        elif vocab[token] not in SPECIAL:
            words.append([place])
    return words


def mask_words(batch, pieces, rate=0.15):
    if rate < 0 or rate > 1:
        raise ValueError("rate is a probability")
    ordinary = [i for i, piece in enumerate(pieces) if piece not in SPECIAL]
    inputs = batch.tolist()
    labels = [[-100] * len(row) for row in inputs]
    for row, answers in zip(inputs, labels):
        words = words_of(row, pieces)
        for word in random.sample(words, int(rate * len(words) + random.random())):
            [fate] = random.choices(["keep", "mask", "replace"], [1, 8, 1])
            for place in word:
                answers[place] = row[place]
                if fate == "mask":
                    row[place] = pieces.index("[MASK]")
                elif fate == "replace":
                    row[place] = random.choice(ordinary)
    return torch.tensor(inputs), torch.tensor(labels)
