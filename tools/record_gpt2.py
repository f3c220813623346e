"""Records what `transformers` computes with GPT-2, for chapter 16 to compare with.

python -m tools.record_gpt2
"""

import json
from typing import Any

from course_utils.models.catalogue import GPT2_SMALL
from tools.paths import NOTEBOOKS
from tools.recorded_logits import logits_and_greedy_text

FILE = NOTEBOOKS / "results" / "recorded_gpt2.json"
TEXTS = [
    "I go to school every morning. When it rains, the bus is often late, so I walk.",
    "나는 학교에 간다 means “I go to school”.",
]


def record() -> dict[str, Any]:
    return logits_and_greedy_text(GPT2_SMALL, TEXTS, new_tokens=12, decimals=5)


def main() -> None:
    FILE.write_text(json.dumps(record(), ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
