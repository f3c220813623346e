"""Records what `transformers` computes with SmolLM2 in float32, for chapter 17 to compare with.

python -m tools.record_llama
"""

import json
from typing import Any

from course_utils.models.catalogue import SMOLLM2
from tools.paths import NOTEBOOKS
from tools.recorded_logits import logits_and_greedy_text

FILE = NOTEBOOKS / "results" / "recorded_llama.json"
TEXTS = [
    "나는 학교에 간다 means “I go to school”.",
    "I go to school every morning. The bus leaves at 7:45, and it takes twenty minutes. When it "
    "rains, the bus is often late, so I take an umbrella and walk to school with my sister.",
]


def record() -> dict[str, Any]:
    return logits_and_greedy_text(SMOLLM2, TEXTS, new_tokens=16, decimals=6)


def main() -> None:
    FILE.write_text(json.dumps(record(), ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
