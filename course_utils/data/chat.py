"""From the turns of a conversation to the one text that a chat model reads."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, NoReturn

import jinja2
import jinja2.ext
import jinja2.parser
import torch
from jinja2.sandbox import ImmutableSandboxedEnvironment
from torch import Tensor

from course_utils.data.byte_pair import BytePairTokenizer
from course_utils.data.control_tokens import Blanker
from course_utils.data.tokenizing import Pipeline
from course_utils.language import say

Messages = Sequence[Mapping[str, str]]
EXAMPLE = '[{"role": "user", "content": "Hello"}]'


class ChatTokenizer(BytePairTokenizer):
    """A tokeniser with its checkpoint's chat template.

    The template is a program by the checkpoint's author, so it runs in Jinja's sandbox. It can
    read the messages, and cannot change them or reach anything else.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        template: str | None,
        special_tokens: Mapping[str, str],
    ) -> None:
        super().__init__(pipeline)
        self._source = template
        self._special_tokens = dict(special_tokens)
        # Some checkpoints mark a turn with an added token that they do not call special.
        self._control_tokens = set(pipeline.special_tokens)
        for token in pipeline.added_tokens.values():
            is_marker = not token.content.isspace() and not token.content.isalnum()
            if is_marker and token.content in (template or ""):
                self._control_tokens.add(token.content)

    def chat_text(self, messages: Messages) -> str:
        """The conversation as the model reads it, up to the start of the assistant's turn."""
        turns = _checked(messages)
        if self._source is None:
            raise ValueError(
                say(
                    "This checkpoint has no chat template, so it was probably not tuned to chat. "
                    "Use `tokenizer.ids(text)` to continue a text, or load its Instruct version."
                )
            )
        variables = {"tools": None, "documents": None, **self._special_tokens}
        try:
            return self._template.render(messages=turns, add_generation_prompt=True, **variables)
        except jinja2.exceptions.SecurityError as error:
            raise ValueError(
                say("The chat template is unsafe, and was stopped: {error}", error=error)
            ) from error
        except Exception as error:  # a template can raise whatever Python can
            raise ValueError(
                say("The checkpoint's chat template failed: {error}", error=error)
            ) from error

    def chat_ids(self, messages: Messages) -> Tensor:
        """The ids of `chat_text(messages)`, (1, seq), ready for the assistant's turn.

        Only the template can write a control token. `<|im_end|>` in a message is ordinary text,
        so no message can end its own turn or begin another.
        """
        text = self.chat_text(messages)
        blanker = Blanker(self._control_tokens, self._source or "")
        trusted = self.chat_text([blanker.message(message) for message in messages])
        if len(trusted) != len(text):  # the template has acted on the characters that were blanked
            if self._controls_in(text) != self._controls_in(trusted):
                raise ValueError(
                    say(
                        "A message holds the text of a control token, and this chat template "
                        "rewrites it, so it cannot be kept as ordinary text. Remove it from the "
                        "message."
                    )
                )
            trusted = text
        tokens = self._pipeline.tokens(text, self._control_tokens, trusted)
        return torch.tensor([[token.id for token in tokens]], dtype=torch.long)

    def _controls_in(self, text: str) -> list[str]:
        pieces = [self._pipeline.piece_at[token.id] for token in self._pipeline.tokens(text)]
        return [piece for piece in pieces if piece in self._control_tokens]

    @cached_property
    def _template(self) -> jinja2.Template:
        """Compiled with the options and the functions that `transformers` gives to templates."""
        sandbox = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=[jinja2.ext.loopcontrols, _Generation]
        )
        sandbox.filters["tojson"] = _to_json
        sandbox.globals["raise_exception"] = _refuse
        sandbox.globals["strftime_now"] = _now
        return sandbox.from_string(self._source or "")


def _checked(messages: Messages) -> list[dict[str, str]]:
    """A template would print a missing or wrong field without a word, so check them first."""
    if isinstance(messages, str) or not isinstance(messages, Sequence):
        raise TypeError(
            say(
                "messages must be a list like {example}, not a {kind}.",
                example=EXAMPLE,
                kind=type(messages).__name__,
            )
        )
    if not messages:
        raise ValueError(say("messages is empty. Pass a list like {example}.", example=EXAMPLE))
    for number, message in enumerate(messages):
        for field in ("role", "content"):
            if not isinstance(message, Mapping) or not isinstance(message.get(field), str):
                raise ValueError(
                    say(
                        "Message {number} has no text under {field!r}. Pass a list like {example}.",
                        number=number,
                        field=field,
                        example=EXAMPLE,
                    )
                )
    return [dict(message) for message in messages]


class _Generation(jinja2.ext.Extension):
    """`{% generation %}` marks the assistant's words for training. It changes no text."""

    tags = {"generation"}

    def parse(self, parser: jinja2.parser.Parser) -> list[jinja2.nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    """Jinja's own filter escapes the characters of HTML, which a model should read as they are."""
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _now(pattern: str) -> str:
    return datetime.now().strftime(pattern)
