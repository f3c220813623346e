"""Telling a chat template's own control tokens from those that a message spells.

The template may trim, join or rewrite what it is given, so a search of the messages is not enough.
It is run a second time, on messages of the same length from which no control token can be made.
A control token that is still in its place is the template's own.
"""

from collections.abc import Collection, Mapping
from itertools import count
from typing import Any

ROLES = ("system", "user", "assistant", "tool")


class Blanker:
    """Blanks out whatever could become a part of a control token, and nothing else."""

    def __init__(self, control_tokens: Collection[str], template: str) -> None:
        self._template = template
        self._insides = [token[1:-1].lower() for token in control_tokens]
        in_use = set("".join(control_tokens).lower())
        self._blank = next(chr(code) for code in count(ord("#")) if chr(code).lower() not in in_use)
        ends = "".join(token.strip()[:1] + token.strip()[-1:] for token in control_tokens)
        self._blank_ends = dict.fromkeys(map(ord, ends + ends.swapcase()), self._blank)

    def message(self, message: Mapping[str, Any]) -> dict[str, Any]:
        """A template may make a token such as <|user|> from a role that it knows."""
        blanked = self._value(message)
        role = message["role"]
        is_named = f"'{role}'" in self._template or f'"{role}"' in self._template
        if role in ROLES or (role.isidentifier() and is_named):
            blanked["role"] = role
        return blanked

    def _value(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {self._key(key): self._value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._value(item) for item in value)
        if not isinstance(value, str):
            return value
        core = value.strip()
        if any(core.lower() in inside for inside in self._insides):  # as "end" is in <|end|>
            return value.replace(core, self._blank * len(core))
        return value.translate(self._blank_ends)

    def _key(self, key: Any) -> Any:
        return key if isinstance(key, str) and key.isidentifier() else self._value(key)
