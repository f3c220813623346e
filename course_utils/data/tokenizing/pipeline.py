"""All the steps of one tokenizer.json, in order."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import asdict
from functools import lru_cache

from course_utils.data.tokenizing.added_tokens import Accept, AddedToken, TokenFinder
from course_utils.data.tokenizing.decoders import decoder
from course_utils.data.tokenizing.encoding import Frame, Token
from course_utils.data.tokenizing.models import Piece, model
from course_utils.data.tokenizing.normalisers import normaliser
from course_utils.data.tokenizing.splitters import splitter
from course_utils.data.tokenizing.steps import Step, steps_of
from course_utils.data.tokenizing.stretch import Stretch
from course_utils.language import say

_CACHED_WORDS = 50_000
_LONGEST_CACHED_WORD = 100  # characters


class Pipeline:
    """`description` is a tokenizer.json. No method changes a pipeline, so threads can share one.

    The file's truncation and padding are left from the last call before it was saved. Like
    `transformers`, we do not apply them.
    """

    def __init__(self, description: Step, more_tokens: Iterable[AddedToken] = ()) -> None:
        self._normalisers = [normaliser(step) for step in steps_of(description.get("normalizer"))]
        self._splitters = [splitter(step) for step in steps_of(description.get("pre_tokenizer"))]
        self._decoders = [decoder(step) for step in steps_of(description.get("decoder"))]
        self._model = model(description["model"])
        self._cut_with_cache = lru_cache(_CACHED_WORDS)(self._model.cut)
        self.frame = Frame(description.get("post_processor"))

        # An added token that the model's vocabulary lacks gets the next id.
        self.id_of = dict(self._model.id_of)
        self.added_tokens: dict[int, AddedToken] = {}
        listed = [AddedToken.from_options(entry) for entry in description.get("added_tokens", [])]
        next_id = len(description["model"]["vocab"])
        for token in [*listed, *more_tokens]:
            if token.content not in self.id_of:
                self.id_of[token.content] = next_id
                next_id += 1
            self.added_tokens[self.id_of[token.content]] = token
        self.piece_at = {token_id: piece for piece, token_id in self.id_of.items()}

        tokens = self.added_tokens.values()
        self.special_tokens = frozenset(token.content for token in tokens if token.special)
        as_typed, normalised = {}, {}
        self._decoded_as = dict(self.piece_at)
        for token_id, token in self.added_tokens.items():
            if token.normalized:
                spelling = self._normalise(Stretch.whole(token.content)).text
                normalised[spelling] = token
                self._decoded_as[token_id] = spelling
            else:
                as_typed[token.content] = token
        self._find_as_typed = TokenFinder(as_typed)
        self._find_normalised = TokenFinder(normalised)

        entries = [{"id": i, **asdict(token)} for i, token in sorted(self.added_tokens.items())]
        self.description = {"version": "1.0", **description, "added_tokens": entries}
        self.description |= {"truncation": None, "padding": None}

    def __reduce__(self) -> tuple[type, tuple[Step]]:
        return Pipeline, (self.description,)

    def tokens(self, text: str, plain: Container[str] = (), trusted: str = "") -> list[Token]:
        """The text's tokens, with no special tokens around them.

        The added tokens in `plain` are read as ordinary text, except where `trusted` spells the
        same token at the same place.
        """

        def accept(token: AddedToken, start: int, end: int) -> bool:
            return token.content not in plain or token.content in trusted[start:end]

        tokens = []
        for number, (word, added) in enumerate(self._words_and_added_tokens(text, accept)):
            if added is None:
                pieces = self._cut(word.text, plain)
            else:
                pieces = [(self.id_of[added.content], word.text, 0, len(word.text))]
            for piece_id, piece, start, end in pieces:
                tokens.append(Token(piece_id, piece, word.offsets(start, end), number))
        return tokens

    def words(self, text: str) -> list[str]:
        """The cleaned text, cut into words. Added tokens are not looked for."""
        return [word.text for word in self._split(self._normalise(Stretch.whole(text)))]

    def decode(self, ids: Iterable[int]) -> str:
        """An id past the vocabulary writes nothing: some models have spare embeddings."""
        pieces = []
        for token_id in ids:
            if token_id < 0:
                raise self.no_such_token(token_id)
            if token_id in self._decoded_as:
                pieces.append(self._decoded_as[token_id])
        for step in self._decoders:
            pieces = step(pieces)
        return "".join(pieces) if self._decoders else " ".join(pieces)

    def no_such_token(self, token_id: int) -> ValueError:
        return ValueError(
            say(
                "There is no token {token_id}: the vocabulary has {size}.",
                token_id=token_id,
                size=len(self.id_of),
            )
        )

    def _words_and_added_tokens(
        self, text: str, accept: Accept
    ) -> Iterator[tuple[Stretch, AddedToken | None]]:
        for typed, token in self._find_as_typed.split(Stretch.whole(text), accept):
            if token is not None:
                yield typed, token
                continue
            for clean, token in self._find_normalised.split(self._normalise(typed), accept):
                if token is not None:
                    yield clean, token
                    continue
                for word in self._split(clean):
                    yield word, None

    def _normalise(self, stretch: Stretch) -> Stretch:
        for step in self._normalisers:
            stretch = step(stretch)
        return stretch

    def _split(self, stretch: Stretch) -> list[Stretch]:
        words = [stretch] if stretch.text else []
        for step in self._splitters:
            parts = []
            for word in words:
                parts += step(word)
            words = parts
        return words

    def _cut(self, word: str, plain: Container[str]) -> list[Piece]:
        is_short = len(word) <= _LONGEST_CACHED_WORD
        pieces = self._cut_with_cache(word) if is_short else self._model.cut(word)
        if not plain:
            return pieces

        # The model's own vocabulary may hold a special token, as Unigram's holds <s>.
        allowed = []
        for piece in pieces:
            _, text, start, end = piece
            if text in plain and text == word[start:end] and len(text) > 1:
                for shift, part in ((start, text[0]), (start + 1, text[1:])):
                    for part_id, part_text, left, right in self._cut(part, plain):
                        allowed.append((part_id, part_text, shift + left, shift + right))
            else:
                allowed.append(piece)
        return allowed
