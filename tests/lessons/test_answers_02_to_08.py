"""Wrong answers to the parts of chapters 02 to 08, as people write them, and what they are told."""

import pytest
import torch._dynamo  # noqa: F401  torch.optim imports it, which is too slow to do inside a case

from course_utils.checker.sources import as_taught, final_version
from course_utils.projects import check_part
from tests.learner_folders import edited, write

IMPORTS = "import numpy as np\nimport torch\nimport torch.nn.functional as F\n"


def verdict_with(part, step, change, folder):
    """The change is edits of the solution, or definitions that take the place of its own."""
    source = as_taught(part, final_version(part))
    source = source + change if isinstance(change, str) else edited(source, change)
    return check_part(part, write(folder, **{part: IMPORTS + source}), step=step)


NORM_WITH_TORCHS_FORWARD = """
class LayerNorm(nn.LayerNorm):
    def __init__(self, d_model, eps=1e-5):
        super().__init__(d_model, eps=eps)
"""
NORM_WITH_TORCHS_PARAMETERS = {
    "LayerNorm(nn.Module)": "LayerNorm(nn.LayerNorm)",
    "super().__init__()": "super().__init__(d_model)",
}
TORCHS_ADAMW = """
class AdamW:
    def __init__(self, parameters, rate, weight_decay=0.01, betas=(0.9, 0.999), eps=1e-8):
        groups = [{"params": [p], "weight_decay": weight_decay * (p.ndim > 1)} for p in parameters]
        self.inner = torch.optim.AdamW(groups, betas=betas, eps=eps)
        self.zero_grad = self.inner.zero_grad
        self.rate = rate

    def step(self):
        for group in self.inner.param_groups:
            group["lr"] = self.rate
        self.inner.step()
"""
TORCHS_CLIPPING = """
def clip_gradients(parameters, max_norm):
    return nn.utils.clip_grad_norm_(parameters, max_norm).item()
"""
PAD_AND_REPLACE_ZEROS = """
def pad(rows, value):
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    ids = nn.utils.rnn.pad_sequence(tensors, batch_first=True)
    return ids.masked_fill(ids == 0, value)
"""
WEIGHTS = "exponentials / total"
LOSSES = "log_total - target_logits"
PICK = "logits[torch.arange(len(targets)), targets]"
COUNTED = "counted = targets != IGNORE"
SHUFFLE = "order = torch.randperm(len(examples)).tolist()"
START = "history = History()"
EVALUATION = "evaluate(model, validation,"

# part, step, the change, and words of the verdict's first line
WRONG = [
    # The library does the work.
    ("attention", "softmax", {WEIGHTS: "F.softmax(scores, dim=-1)"}, "library's `softmax`"),
    ("attention", "softmax", {WEIGHTS: "torch.special.softmax(scores, -1)"}, "library's"),
    ("norm", "LayerNorm", NORM_WITH_TORCHS_FORWARD, "library's `layer_norm`"),
    ("norm", "LayerNorm", NORM_WITH_TORCHS_PARAMETERS, "inherits from nn.LayerNorm"),
    (
        "training",
        "cross_entropy",
        {LOSSES: "F.cross_entropy(logits, targets, reduction='none')"},
        "library's `cross_entropy`",
    ),
    ("training", "AdamW", TORCHS_ADAMW, "library's `adam"),
    ("training", "clip_gradients", TORCHS_CLIPPING, "library's `clip_grad_norm_`"),
    # Too few digits, or too little room.
    (
        "positions",
        "sinusoidal_positions",
        {"torch.arange(length)": "torch.arange(length, dtype=torch.bfloat16)"},
        "a type with few digits",
    ),
    (
        "positions",
        "sinusoidal_positions",
        {"torch.arange(length)": "torch.arange(length).half()"},
        "a type with few digits",
    ),
    (
        "positions",
        "SinusoidalEmbedding",
        {"positions(max_length,": "positions(1024,"},
        "a buffer of a fixed size",
    ),
    (
        "translator",
        "Transformer",
        {"causal_mask(target.shape[1])": "causal_mask(256)[: target.shape[1], : target.shape[1]]"},
        "a buffer of a fixed size",
    ),
    # The id 0 is treated as padding.
    ("training", "pad", PAD_AND_REPLACE_ZEROS, "the id 0 is a real token"),
    (
        "positions",
        "SinusoidalEmbedding",
        {"Embedding(vocab_size, d_model)": "Embedding(vocab_size, d_model, padding_idx=0)"},
        "the id 0 is a real token",
    ),
    ("training", "cross_entropy", {COUNTED: "counted = targets.clamp(min=0) != 0"}, "class 0"),
    # The seed is set.
    ("training", "train", {START: f"{START}; torch.manual_seed(42)"}, "sets torch's seed"),
    ("training", "make_batches", {SHUFFLE: f"torch.manual_seed(1); {SHUFFLE}"}, "seed"),
    ("training", "make_batches", {SHUFFLE: f"torch.manual_seed(0); {SHUFFLE}"}, "torch's seed"),
    # The validation set is wrong.
    ("training", "train", {EVALUATION: "evaluate(model, examples,"}, "needs the validation"),
    (
        "training",
        "train",
        {EVALUATION: "evaluate(model, validation[:batch_size],"},
        "never evaluated",
    ),
    (
        "training",
        "train",
        {f"{EVALUATION} loss_function, batch_size=batch_size)": "loss.item()"},
        "never evaluated",
    ),
    (
        "training",
        "train",
        {"make_batches(examples, batch_size, s": "make_batches(validation or examples, 4, s"},
        "trains on the validation examples",
    ),
    # A later chapter would fail.
    ("attention", "attend", {"weights @ v": "weights.float() @ v.float()"}, "chapter 05"),
    (
        "norm",
        "LayerNorm",
        {"+ self.bias": "+ self.bias).float()", "return ": "return ("},
        "float64",
    ),
    (
        "training",
        "cross_entropy",
        {PICK: "(logits * F.one_hot(targets, logits.shape[-1])).sum(-1)"},
        "minus infinity",
    ),
    (
        "training",
        "cross_entropy",
        {COUNTED: f"logits, targets = logits.flatten(0, -2), targets.view(-1); {COUNTED}"},
        "chapter 16",
    ),
    (
        "training",
        "make_batches",
        {SHUFFLE: f"examples = np.array(examples).tolist(); {SHUFFLE}"},
        "shuffle=True",
    ),
]


@pytest.mark.parametrize("part, step, change, words", WRONG, ids=[row[3] for row in WRONG])
def test_the_first_line_points_to_the_cause(part, step, change, words, tmp_path):
    verdict = verdict_with(part, step, change, tmp_path)
    assert verdict.status == "not yet", verdict
    assert words in verdict.message.splitlines()[0], verdict


RIGHT = [
    (
        "attention",
        "attend",
        {"shifted.exp()": "shifted.float().exp()", "weights @ v": "weights.to(v.dtype) @ v"},
    ),
    ("training", "cross_entropy", {LOSSES: "-logits.log_softmax(-1).gather(1, targets[:, None])"}),
    (
        "multi_head",
        "memory",
        {"heads, _ = attend(q, k, v, mask=": "heads = F.scaled_dot_product_attention(q, k, v, "},
    ),
]


@pytest.mark.parametrize("part, step, change", RIGHT, ids=[row[1] for row in RIGHT])
def test_what_the_chapter_allows_passes(part, step, change, tmp_path):
    verdict = verdict_with(part, step, change, tmp_path)
    assert verdict, verdict
