"""A tokenised text, and the last step that makes it: special tokens around one text or two."""

from dataclasses import dataclass, field
from typing import NamedTuple

from course_utils.data.tokenizing.steps import Step, steps_of, unsupported


class Token(NamedTuple):
    id: int
    text: str
    offsets: tuple[int, int] = (0, 0)
    word: int | None = None  # None for a token that was put around the text


@dataclass
class Encoding:
    """Each list has one entry for each token. The names are those of Hugging Face's libraries."""

    ids: list[int] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    offsets: list[tuple[int, int]] = field(default_factory=list)  # text[start:end] is the token
    word_ids: list[int | None] = field(default_factory=list)  # None for [CLS] and [SEP]
    type_ids: list[int] = field(default_factory=list)  # the segments
    sequence_ids: list[int | None] = field(default_factory=list)  # 0: the text, 1: its pair

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def special_tokens_mask(self) -> list[int]:
        """1 for each token that was put around the texts."""
        return [int(sequence is None) for sequence in self.sequence_ids]

    @property
    def attention_mask(self) -> list[int]:
        return [1] * len(self)

    def extend(self, tokens: list[Token], type_id: int = 0, sequence: int | None = 0) -> None:
        self.ids += [token.id for token in tokens]
        self.tokens += [token.text for token in tokens]
        self.offsets += [token.offsets for token in tokens]
        self.word_ids += [token.word for token in tokens]
        self.type_ids += [type_id] * len(tokens)
        self.sequence_ids += [sequence] * len(tokens)


Template = list[tuple[Token | int, int]]  # a special token or the number of a text, and its segment


class Frame:
    """The post-processor of tokenizer.json."""

    def __init__(self, stage: Step | None) -> None:
        self._single: Template = [(0, 0)]
        self._pair: Template = [(0, 0), (1, 1)]
        self._trimming: Step | None = None
        for step in steps_of(stage):
            if step["type"] == "TemplateProcessing":
                self._single = _template(step["single"], step["special_tokens"])
                self._pair = _template(step["pair"], step["special_tokens"])
            elif step["type"] in ("BertProcessing", "RobertaProcessing"):
                cls, sep = Token(*step["cls"][::-1]), Token(*step["sep"][::-1])
                self._single = [(cls, 0), (0, 0), (sep, 0)]
                if step["type"] == "BertProcessing":
                    self._pair = [*self._single, (1, 1), (sep, 1)]
                else:
                    self._pair = [*self._single, (sep, 0), (1, 0), (sep, 0)]
            elif step["type"] != "ByteLevel":
                raise unsupported("post_processor", "type", step["type"])
            if step.get("trim_offsets"):
                self._trimming = step

    def around(self, *texts: list[Token]) -> Encoding:
        encoding = Encoding()
        for item, segment in self._single if len(texts) == 1 else self._pair:
            if isinstance(item, Token):
                encoding.extend([item], segment, sequence=None)
            elif self._trimming is None:
                encoding.extend(texts[item], segment, sequence=item)
            else:
                has_prefix = self._trimming["add_prefix_space"]
                trimmed = [_trim_offsets(token, has_prefix) for token in texts[item]]
                encoding.extend(trimmed, segment, sequence=item)
        return encoding


def _template(items: list[Step], special_tokens: Step) -> Template:
    template: Template = []
    for item in items:
        [(kind, fields)] = item.items()
        if kind == "Sequence":
            template.append(("AB".index(fields["id"]), fields["type_id"]))
        else:
            special = special_tokens[fields["id"]]
            for token_id, text in zip(special["ids"], special["tokens"]):
                template.append((Token(token_id, text), fields["type_id"]))
    return template


def _trim_offsets(token: Token, has_prefix_space: bool) -> Token:
    """Leave the spaces at either end out of the offsets. A byte-level piece writes them as Ġ."""
    start, end = token.offsets
    text = token.text.replace("Ġ", " ")
    leading = len(text) - len(text.lstrip())
    trailing = len(text) - len(text.rstrip())
    if has_prefix_space and start == 0 and leading == 1:  # this space is not in the text
        leading = 0
    start = min(start + leading, end)
    return token._replace(offsets=(start, max(end - trailing, start)))
