"""The cosine of TF-IDF vectors over pairs of characters, with the logarithm of each count."""

import numpy as np


def pairs(text):
    words = "".join(c if c.isalnum() else " " for c in text.casefold()).split()
    return [f" {word} "[i : i + 2] for word in words for i in range(len(word) + 1)]


def search(texts, query, limit):
    if limit < 0:
        raise ValueError("negative")
    rows = [pairs(text) for text in [query, *texts]]
    columns = sorted({pair for row in rows for pair in row})
    counts = np.array([[row.count(pair) for pair in columns] for row in rows], dtype=float)
    idf = 1 + np.log(len(rows) / (1 + (counts[1:] > 0).sum(axis=0)))
    vectors = np.log1p(counts) * idf
    cosines = vectors[1:] @ vectors[0] / (np.linalg.norm(vectors[1:], axis=1) + 1e-9)
    return [int(i) for i in np.argsort(-cosines)[:limit] if cosines[i] > 0]
