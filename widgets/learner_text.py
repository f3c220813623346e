"""A learner's text as a model's input, with notes on whatever was cut or not understood."""

import unicodedata

from tokenizers import Encoding

from course_utils.data import WordPieceTokenizer
from course_utils.models import BERT_MULTILINGUAL
from widgets.explorer import Explorer, Hint
from widgets.shared_models import shared_gpt2


def encode_with_notes(
    explorer: Explorer, tokenizer: WordPieceTokenizer, text: str, pair: str, limit: int
) -> Encoding:
    """BERT's input, of at most `limit` tokens."""
    second = pair if pair.strip() else None
    encoding = tokenizer.encode(text, second, limit)
    if not tokenizer.pieces(text):
        raise Hint("The tokeniser finds nothing to read in that text. Type a few words.")
    if (length := len(tokenizer.encode(text, second))) > limit:
        explorer.notes.append(f"The text has {length:,} tokens, and was truncated to {limit}.")
    has_hangul = any("가" <= char <= "힣" for char in unicodedata.normalize("NFC", text + pair))
    if has_hangul and "학" not in tokenizer.id_of:
        explorer.notes.append(
            "This vocabulary was made for English. It breaks Hangul into single letters, and "
            "turns a word that it cannot spell into [UNK]. For Korean, use Multilingual BERT "
            f"({BERT_MULTILINGUAL})."
        )
    elif tokenizer.unk_id in encoding.ids:
        explorer.notes.append("[UNK] stands for a word that this vocabulary cannot spell.")
    return encoding


def gpt2_prompt(explorer: Explorer, limit: int) -> list[int]:
    """The ids of the prompt: its last `limit` tokens, or a start token if it is empty."""
    model, tokenizer = shared_gpt2()
    text = explorer.text("prompt", required=False)
    if not text.strip():
        explorer.notes.append("The prompt is empty, so GPT-2 starts a new document.")
        return [model.start_id]
    ids = tokenizer.encode(text).ids
    if len(ids) > limit:
        explorer.notes.append(f"The prompt was truncated to its last {limit} tokens.")
    if text.endswith(" "):
        explorer.notes.append(
            "GPT-2's words carry the space before them. Try deleting the last one."
        )
    return ids[-limit:]
