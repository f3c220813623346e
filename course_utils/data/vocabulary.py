"""The translator's vocabularies: whole words for the generated grammar, sub-words for real text."""

import difflib
import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import regex

from course_utils.data.encoder_tokenizer import Ids
from course_utils.data.tokenizing import Pipeline, Step
from course_utils.data.tokenizing.learning import learn_byte_pairs
from course_utils.data.tokenizing.stretch import without_surrogates
from course_utils.language import any_of, say

PAD, SOS, EOS, UNK = range(4)
MARKERS = ["<PAD>", "<SOS>", "<EOS>", "<UNK>"]

_PUNCTUATION_AT_EITHER_END = regex.compile(r"^[\p{P}~]+|[\p{P}~]+$")


class UnknownWordError(ValueError):
    """Words that are not in the vocabulary. The message lists the words that are.

    `words` holds the unknown words in order, and `suggestions` the known words closest to each.
    """

    def __init__(self, *args: object, suggestions: Mapping[str, list[str]] | None = None) -> None:
        super().__init__(*args)
        self.suggestions = dict(suggestions or {})
        self.words = list(self.suggestions)


class WordVocabulary:
    """One id for each space-separated word in the texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        distinct: set[str] = set()
        for text in texts:
            distinct.update(_split_at_spaces(text))
        self.words = MARKERS + sorted(distinct)
        self._id_of = {word: i for i, word in enumerate(self.words) if i >= len(MARKERS)}

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, text: str) -> list[int]:
        """One id a word. Punctuation around a word is ignored, unless the texts had it there."""
        words = []
        for word in _split_at_spaces(text):
            if word not in self._id_of:
                word = _PUNCTUATION_AT_EITHER_END.sub("", word)
            if word:
                words.append(word)
        unknown = [word for word in words if word not in self._id_of]
        if unknown:
            raise self._error_for(unknown)
        return [self._id_of[word] for word in words]

    def labels(self, ids: Ids) -> list[str]:
        return [self.words[int(i)] for i in ids]

    def decode(self, ids: Ids) -> str:
        return " ".join(word for word in self.labels(ids) if word not in MARKERS)

    def _error_for(self, unknown: list[str]) -> UnknownWordError:
        known = list(self._id_of)
        suggestions = {
            word: difflib.get_close_matches(word, known, n=3, cutoff=0.5)
            for word in dict.fromkeys(unknown)
        }
        first = unknown[0]
        sentences = [say("The model has never seen “{first}”.", first=first)]
        if suggestions[first]:
            sentences.append(say("Did you mean {words}?", words=any_of(suggestions[first])))
        sentences.append(say("It knows: {known}", known=" ".join(known)))
        return UnknownWordError(" ".join(sentences), suggestions=suggestions)


def _split_at_spaces(text: str) -> list[str]:
    # A Hangul syllable or an accented letter can be stored in two ways. NFC chooses one.
    return unicodedata.normalize("NFC", without_surrogates(text)).split()


class SubwordVocabulary:
    """About `size` byte-pair pieces, learned from the texts. `<EOS>` in a text is ordinary text."""

    def __init__(self, texts: Iterable[str], size: int) -> None:
        untrained = Pipeline(_subword_steps({}, []))
        count_of_word: Counter[str] = Counter()
        for text in texts:
            count_of_word.update(untrained.words(text))
        self._pipeline = Pipeline(_subword_steps(*learn_byte_pairs(count_of_word, size, MARKERS)))

    def __len__(self) -> int:
        return len(self._pipeline.id_of)

    def encode(self, text: str) -> list[int]:
        if not text.strip():
            return []
        return [token.id for token in self._pipeline.tokens(text, plain=MARKERS)]

    def labels(self, ids: Ids) -> list[str]:
        return [self._pipeline.piece_at.get(int(i), MARKERS[UNK]) for i in ids]

    def decode(self, ids: Ids) -> str:
        return self._pipeline.decode(int(i) for i in ids if int(i) not in (PAD, SOS, EOS, UNK))


def _subword_steps(id_of: dict[str, int], merges: list[tuple[str, str]]) -> Step:
    """As a tokenizer.json. ▁ starts a word, and each punctuation mark is a word of its own."""
    spaces = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    punctuation = {"type": "Punctuation", "behavior": "Isolated"}
    return {
        "added_tokens": [{"content": marker, "special": True} for marker in MARKERS],
        "normalizer": {"type": "NFC"},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [spaces, punctuation]},
        "model": {"type": "BPE", "unk_token": MARKERS[UNK], "vocab": id_of, "merges": merges},
        "decoder": spaces,
    }


Vocabulary = WordVocabulary | SubwordVocabulary


def describe_vocabulary(vocabulary: Vocabulary) -> dict[str, Any]:
    """The vocabulary as plain values, from which `rebuild_vocabulary` makes it again."""
    if isinstance(vocabulary, WordVocabulary):
        return {"words": vocabulary.words[len(MARKERS) :]}
    return {"tokenizer_json": json.dumps(vocabulary._pipeline.description, ensure_ascii=False)}


def rebuild_vocabulary(description: Mapping[str, Any]) -> Vocabulary:
    if "words" in description:
        return WordVocabulary(description["words"])
    vocabulary = SubwordVocabulary([], size=len(MARKERS))
    vocabulary._pipeline = Pipeline(json.loads(description["tokenizer_json"]))
    return vocabulary
