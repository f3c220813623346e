"""The baseline to beat: TF-IDF of runs of characters, under a linear model from scikit-learn.

scikit-learn is imported where it is used, because that takes a second.
"""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from course_utils.data import Example
from course_utils.data.splits import texts_of
from course_utils.language import say

LONGEST_RUN = 4  # characters
# Two limits keep a large file of many classes within a minute and a gigabyte.
MAX_WEIGHTS = 15_000_000  # classes × runs. Above it, the rarest runs are left out
MUCH_WORK = 500_000_000  # classes × counts. Above it, so are runs that many of the texts have

Matrix = Any  # one of SciPy's sparse matrices


def character_runs(text: str) -> list[str]:
    """Every run of 1 to 4 characters within a word. A space marks each end of the word."""
    runs = []
    for word in unicodedata.normalize("NFC", text).lower().split():
        marked = f" {word} "
        for length in range(1, LONGEST_RUN + 1):
            for start in range(len(marked) - length + 1):
                runs.append(marked[start : start + length])
    return runs


class _Tfidf:
    """Texts as vectors of length 1, with a column for each run in `texts`.

    It counts the words first, and cuts each different word into runs only once. That gives the
    numbers of `TfidfVectorizer(analyzer=character_runs)`, in far less time and memory.
    """

    def __init__(self, texts: Sequence[str], weights_per_run: int) -> None:
        from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

        words, word_counts = _count_words(texts)
        counter = CountVectorizer(analyzer=character_runs, dtype=np.float32)
        counts = word_counts @ counter.fit_transform(words)  # (texts, runs)
        n_texts_with = np.bincount(counts.indices)  # (runs,)
        kept = np.argsort(-n_texts_with, kind="stable")  # the commonest first
        if weights_per_run * counts.nnz > MUCH_WORK:
            n_common = np.count_nonzero(n_texts_with > len(texts) / 4)
            kept = kept[min(n_common, len(kept) // 10) :]  # in a small alphabet, all are common
        kept = kept[: MAX_WEIGHTS // weights_per_run]
        runs = counter.get_feature_names_out()[kept]
        self._counter = CountVectorizer(analyzer=character_runs, vocabulary=runs, dtype=np.float64)
        self._weighting = TfidfTransformer().fit(counts[:, kept])

    def vectors(self, texts: Sequence[str]) -> Matrix:
        words, word_counts = _count_words(texts)
        counts = word_counts @ self._counter.transform(words)  # (texts, runs)
        return self._weighting.transform(counts, copy=False)


def _count_words(texts: Sequence[str]) -> tuple[Sequence[str], Matrix]:
    """The different words, and how often each is in each text: (texts, words)."""
    from sklearn.feature_extraction.text import CountVectorizer

    # A blank text counts as one empty word, because scikit-learn refuses to count nothing.
    counter = CountVectorizer(analyzer=lambda text: text.split() or [""], dtype=np.float32)
    counts = counter.fit_transform(texts)
    return counter.get_feature_names_out(), counts


class TfidfBaseline:
    """It learns when it is made: classes, or scores if the labels are floats.

    A pair has the features of each of its texts, and one more: how alike the two are.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        from sklearn.dummy import DummyClassifier
        from sklearn.linear_model import Ridge
        from sklearn.svm import LinearSVC

        texts = [text for example in examples for text in texts_of(example)]
        if not any(text.strip() for text in texts):
            raise ValueError(say("A baseline needs one or more examples to learn from."))
        self._has_pairs = len(texts) > len(examples)

        targets: list[Any] = [example.label for example in examples]
        if all(isinstance(label, float) for label in targets):
            self._classes = []
            self._model = Ridge(alpha=1.0)
        else:
            self._classes = list(dict.fromkeys(targets))
            number_of = {label: number for number, label in enumerate(self._classes)}
            targets = [number_of[label] for label in targets]
            # As accurate as logistic regression, and far quicker and smaller with many classes.
            self._model = LinearSVC(C=0.5, dual=True, tol=0.5, random_state=0)
            if len(self._classes) == 1:
                self._model = DummyClassifier()

        weights_per_run = max(1, len(self._classes)) * (2 if self._has_pairs else 1)
        self._tfidf = _Tfidf(texts, weights_per_run)
        self._model.fit(self._features(examples), targets)

    def predict(self, examples: Sequence[Example]) -> list[Any]:
        answers = []
        for start in range(0, len(examples), 5000):  # in parts, to limit the memory
            answers += self._model.predict(self._features(examples[start : start + 5000])).tolist()
        if not self._classes:
            return answers
        return [self._classes[number] for number in answers]

    def _features(self, examples: Sequence[Example]) -> Matrix:
        """(examples, features)."""
        from scipy.sparse import csr_matrix, hstack

        first = self._tfidf.vectors([example.text for example in examples])
        if not self._has_pairs:
            return first
        second = self._tfidf.vectors([example.pair or "" for example in examples])
        cosine = csr_matrix(first.multiply(second).sum(axis=1))  # (examples, 1)
        return hstack([first, second, cosine], format="csr")
