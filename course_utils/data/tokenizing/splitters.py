"""The steps that cut a text into words. tokenizer.json calls them pre-tokenizers."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise

import regex

from course_utils.data.tokenizing.byte_characters import as_byte_characters
from course_utils.data.tokenizing.steps import Step, pattern_of, prepend_scheme, unsupported
from course_utils.data.tokenizing.stretch import Stretch

Splitter = Callable[[Stretch], list[Stretch]]

_PUNCTUATION = r"\p{P}$+<=>^`|~"  # Unicode's, and the symbols of ASCII
_GPT2_WORD = regex.compile(
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
)
_bytes_of_character = lru_cache(maxsize=50_000)(as_byte_characters)


def splitter(step: Step) -> Splitter:
    match step["type"]:
        case "BertPreTokenizer":
            return partial(_matches, regex.compile(rf"[^\s{_PUNCTUATION}]+|\S"))
        case "WhitespaceSplit":
            return partial(_matches, regex.compile(r"\S+"))
        case "Whitespace":
            return partial(_matches, regex.compile(r"\w+|[^\w\s]+"))
        case "ByteLevel":
            return partial(_byte_level, step["add_prefix_space"], step.get("use_regex", True))
        case "Metaspace":
            return partial(_metaspace, step, regex.compile(regex.escape(step["replacement"])))
        case "Digits":
            behaviour = "Isolated" if step["individual_digits"] else "Contiguous"
            return _splitter_at(regex.compile(r"\p{N}"), behaviour)
        case "Punctuation":
            behaviour = step.get("behavior", "Isolated")
            return _splitter_at(regex.compile(f"[{_PUNCTUATION}]"), behaviour)
        case "Split":
            if not step["invert"] or step["behavior"] == "Isolated":
                return _splitter_at(pattern_of(step), step["behavior"])
            if step["behavior"] == "Removed":
                return partial(_matches, pattern_of(step))
            raise unsupported("pre_tokenizer", "invert", True)
    raise unsupported("pre_tokenizer", "type", step["type"])


def _splitter_at(separator: regex.Pattern[str], behaviour: str) -> Splitter:
    """The behaviour says what becomes of each separator."""
    match behaviour:
        case "Isolated":
            return partial(_cut, separator)
        case "Contiguous":
            return partial(_cut, regex.compile(f"(?:{separator.pattern})+", separator.flags))
        case "MergedWithPrevious":
            return partial(_cut, separator, before=False)
        case "MergedWithNext":
            return partial(_cut, separator, after=False)
        case "Removed":
            return partial(_between, separator)
    raise unsupported("pre_tokenizer", "behavior", behaviour)


def _matches(word: regex.Pattern[str], stretch: Stretch) -> list[Stretch]:
    return [stretch.part(*match.span()) for match in word.finditer(stretch.text) if match[0]]


def _between(separator: regex.Pattern[str], stretch: Stretch) -> list[Stretch]:
    edges = [0]
    for match in separator.finditer(stretch.text):
        edges += match.span()
    edges.append(len(stretch.text))
    return [stretch.part(start, end) for start, end in zip(edges[::2], edges[1::2]) if start < end]


def _cut(
    separator: regex.Pattern[str], stretch: Stretch, before: bool = True, after: bool = True
) -> list[Stretch]:
    cuts = [0]
    for match in separator.finditer(stretch.text):
        if before:
            cuts.append(match.start())
        if after:
            cuts.append(match.end())
    cuts.append(len(stretch.text))
    return [stretch.part(start, end) for start, end in pairwise(cuts) if start < end]


def _byte_level(add_prefix_space: bool, use_regex: bool, stretch: Stretch) -> list[Stretch]:
    if add_prefix_space and not stretch.text.startswith(" "):
        stretch = stretch.prepend(" ")
    words = _matches(_GPT2_WORD, stretch) if use_regex else [stretch]
    return [word.map(_bytes_of_character) for word in words]


def _metaspace(step: Step, word_start: regex.Pattern[str], stretch: Stretch) -> list[Stretch]:
    """A space is written as ▁, and starts a word."""
    mark = step["replacement"]
    stretch = Stretch(stretch.text.replace(" ", mark), stretch.places)
    scheme = prepend_scheme(step)
    needs_mark = scheme == "always" or (scheme == "first" and stretch.places[0] == 0)
    if needs_mark and not stretch.text.startswith(mark):
        stretch = stretch.prepend(mark)
    if step.get("split", True) and mark in stretch.text[1:]:
        return _cut(word_start, stretch, after=False)
    return [stretch]
