"""Records the ids that GPT-2's tokeniser in `transformers` gives, for chapter 15 to compare with.

python -m tools.record_bpe
"""

import json
from typing import Any

import transformers

from course_utils.models.catalogue import GPT2_SMALL
from course_utils.models.hub import checkpoint_folder
from tools.paths import NOTEBOOKS

FILE = NOTEBOOKS / "results" / "recorded_bpe.json"
TEXTS = {
    "English": "I go to school every morning, unhurriedly.",
    "Korean": "나는 학교에 간다",
    "emoji": "Well done 😀👍🏽 🇰🇷",
    "contractions": "I'm sure it's Mina's, but DON'T say we’ll go.",
    "runs of spaces": "  one   two    three  ",
    "code": "def f(x):\n\treturn x ** 2  ## squared\r\n\n",
    "numbers": "In 1443, 12345678 × ½ was 6172839.",
    "other scripts": "Zoë's cafe\u0301, 学校, школа, σχολείο",
    "invisible characters": "a\u200bb\u00a0c\u00add\x00",
    "a special token's text": "The end.<|endoftext|>",
    "nothing": "",
}


def record() -> dict[str, dict[str, Any]]:
    """For each kind of text, the text and its ids. A special token's text is ordinary text."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint_folder(GPT2_SMALL))
    recorded = {}
    for kind, text in TEXTS.items():
        ids = tokenizer(text, split_special_tokens=True).input_ids
        recorded[kind] = {"text": text, "ids": ids}
    return recorded


def main() -> None:
    FILE.write_text(json.dumps(record(), ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
