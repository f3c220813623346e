"""Records what `transformers` computes with real BERTs, for the chapters to compare with.

    python -m tools.record_bert

The file maps a checkpoint's name to what `record` gives. Only the first FEATURES numbers of each
vector are kept: after a layer, each of them depends on all the others.
"""

import json
from typing import Any

import torch
import transformers
from torch import Tensor

from course_utils.models.catalogue import BERT_BASE, BERT_TINY
from course_utils.models.hub import checkpoint_folder
from tools.paths import NOTEBOOKS

FILE = NOTEBOOKS / "results" / "recorded_bert.json"
FEATURES = 8
SENTENCE = "I go to school."
TEXTS: list[str | tuple[str, str]] = [
    SENTENCE,
    "Zoë's café isn't open (yet)!",
    ("Where do you go?", "I go to school, unwillingly."),
    "나는 학교에 간다. 学校 means school.",
]
MASKED = "The capital of France is [MASK]."


def record(name: str) -> dict[str, Any]:
    folder = checkpoint_folder(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    bert = transformers.BertModel.from_pretrained(folder)
    guesser = transformers.BertForMaskedLM.from_pretrained(folder)

    sentence = tokenizer(SENTENCE, return_tensors="pt")
    batch = tokenizer(TEXTS, padding=True, return_tensors="pt")
    masked = tokenizer(MASKED, return_tensors="pt")
    with torch.no_grad():
        layers = bert(**sentence, output_hidden_states=True).hidden_states
        outputs = bert(**batch)
        logits = guesser(**masked).logits[masked.input_ids == tokenizer.mask_token_id]
    best = logits[0].softmax(dim=-1).topk(5)

    return {
        "sentence": {
            "text": SENTENCE,
            "ids": sentence.input_ids[0].tolist(),
            "layers": _kept(torch.cat(layers)),  # (1 + layers, seq, FEATURES): embeddings first
        },
        "batch": {
            "texts": TEXTS,
            "ids": batch.input_ids.tolist(),
            "segments": batch.token_type_ids.tolist(),
            "keep": batch.attention_mask.bool().tolist(),
            "hidden": _kept(outputs.last_hidden_state),  # (batch, seq, FEATURES)
            "pooled": _kept(outputs.pooler_output),  # (batch, FEATURES)
        },
        "fill_mask": {
            "text": MASKED,
            "pieces": tokenizer.convert_ids_to_tokens(best.indices.tolist()),
            "probs": _kept(best.values),
        },
    }


def _kept(values: Tensor) -> list[Any]:
    return values[..., :FEATURES].double().round(decimals=6).tolist()


def main() -> None:
    recorded = {name: record(name) for name in (BERT_BASE, BERT_TINY)}
    FILE.write_text(json.dumps(recorded, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
