"""Text that appears in a notebook as it is generated."""

import textwrap
from collections.abc import Iterable
from typing import Any

from IPython.display import display
from torch import Tensor

from course_utils.data import BytePairTokenizer
from course_utils.decoding import NextTokenModel, generate
from widgets.words import whole_characters

LINE_LENGTH = 90


class _Draft:
    """Redrawn, not appended to, because beam search changes its mind."""

    def __init__(self, tokenizer: BytePairTokenizer) -> None:
        self.tokenizer = tokenizer
        self.handle = display({"text/plain": ""}, raw=True, display_id=True)

    def redraw(self, ids: Tensor) -> None:
        self._show(_wrapped(whole_characters(self.tokenizer.decode(ids[0]))))

    def finish(self, ids: Tensor) -> None:
        self._show("")
        print(_wrapped(self.tokenizer.decode(ids[0])))

    def _show(self, text: str) -> None:
        if self.handle is not None:  # there is none outside a notebook
            self.handle.update({"text/plain": text}, raw=True)


def _wrapped(text: str) -> str:
    return "\n".join(textwrap.fill(line, LINE_LENGTH) for line in text.split("\n"))


def stream(tokenizer: BytePairTokenizer, steps: Iterable[Tensor]) -> Tensor:
    """Show the text growing. Each step is the ids so far, (1, seq), and the last is returned."""
    draft, ids = _Draft(tokenizer), tokenizer.ids("")
    for ids in steps:
        draft.redraw(ids)
    draft.finish(ids)
    return ids


def write(
    model: NextTokenModel,
    tokenizer: BytePairTokenizer,
    prompt: str,
    max_new_tokens: int = 40,
    **options: Any,
) -> Tensor:
    """Show the text growing, and return the new ids. The options are those of `generate`."""
    ids, draft = tokenizer.ids(prompt), _Draft(tokenizer)
    result = generate(model, ids, max_new_tokens, on_step=draft.redraw, **options)
    draft.finish(result)
    return result[0, ids.shape[1] :]
