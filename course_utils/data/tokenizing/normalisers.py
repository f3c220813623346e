"""The steps that clean a text before it is cut."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Literal

import regex

from course_utils.data.tokenizing.character_map import CharacterMap
from course_utils.data.tokenizing.steps import Step, pattern_of, unsupported
from course_utils.data.tokenizing.stretch import Stretch

Normaliser = Callable[[Stretch], Stretch]

_CHINESE = regex.compile(
    r"[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f"
    r"\U0002b920-\U0002ceaf\U0002f800-\U0002fa1f]"
)
_MARK = regex.compile(r"\p{M}")
_SPACES_AT_START = regex.compile(r"\A\s+")
_SPACES_AT_END = regex.compile(r"(?<!\s)\s++\Z")
_NMT_DROPS = regex.compile(r"[\x01-\x08\x0b\x0e-\x1f\x7f\x8f\x9f]")
_NMT_SPACES = regex.compile(r"[\t\n\f\r\u1680\u200b-\u200f\u2028\u2029\u2581\ufeff\ufffd]")


def normaliser(step: Step) -> Normaliser:
    match step["type"]:
        case "NFD" | "NFKD":
            return partial(_decompose, step["type"])
        case "NFC" | "NFKC":
            return partial(_compose, step["type"])
        case "BertNormalizer":
            change = lru_cache(maxsize=50_000)(partial(_as_bert_reads_it, step))
            return lambda stretch: stretch.map(change)
        case "Precompiled":
            return CharacterMap(step["precompiled_charsmap"])
        case "Lowercase":
            return lambda stretch: stretch.map(str.lower)
        case "StripAccents":
            return partial(_replace, _MARK, "")
        case "Replace":
            return partial(_replace, pattern_of(step), step["content"])
        case "Prepend":
            return lambda stretch: stretch.prepend(step["prepend"])
        case "Strip":
            return partial(_strip, step["strip_left"], step["strip_right"])
        case "Nmt":
            return lambda stretch: _replace(_NMT_SPACES, " ", _replace(_NMT_DROPS, "", stretch))
    raise unsupported("normalizer", "type", step["type"])


def _as_bert_reads_it(step: Step, character: str) -> str:
    text = character
    if step["clean_text"]:
        is_invisible = unicodedata.category(character) in ("Cc", "Cf", "Co")
        if (is_invisible and character not in "\t\n\r") or character == "\ufffd":
            return ""
        if character.isspace():
            return " "
    if step["handle_chinese_chars"] and _CHINESE.match(character):
        text = f" {text} "
    strip_accents = step.get("strip_accents")
    if strip_accents or (strip_accents is None and step["lowercase"]):
        parts = unicodedata.normalize("NFD", text)
        text = "".join(part for part in parts if unicodedata.category(part) != "Mn")
    return text.lower() if step["lowercase"] else text


def _decompose(form: Literal["NFD", "NFKD"], stretch: Stretch) -> Stretch:
    parts = stretch.map(partial(unicodedata.normalize, form))
    return Stretch(unicodedata.normalize(form, parts.text), parts.places)  # this sorts the accents


def _compose(form: Literal["NFC", "NFKC"], stretch: Stretch) -> Stretch:
    """A composed letter takes the place of its first part."""
    text = unicodedata.normalize(form, stretch.text)
    if text == stretch.text:
        return stretch
    parts = _decompose("NFD" if form == "NFC" else "NFKD", stretch)
    places = []
    first_part = 0
    for letter in text:
        places.append(parts.places[first_part])
        first_part += len(unicodedata.normalize("NFD", letter))
    return Stretch(text, places)


def _replace(pattern: regex.Pattern[str], content: str, stretch: Stretch) -> Stretch:
    """The content takes the place of the last character that it replaces."""
    if not stretch.text:
        return stretch
    texts = []
    places = []
    done = 0
    for match in pattern.finditer(stretch.text):
        start, end = match.span()
        texts += [stretch.text[done:start], content]
        places += stretch.places[done:start]
        places += [stretch.places[max(end - 1, 0)]] * len(content)
        done = end
    return Stretch("".join(texts) + stretch.text[done:], places + stretch.places[done:])


def _strip(left: bool, right: bool, stretch: Stretch) -> Stretch:
    if left:
        stretch = _replace(_SPACES_AT_START, "", stretch)
    if right:
        stretch = _replace(_SPACES_AT_END, "", stretch)
    return stretch
