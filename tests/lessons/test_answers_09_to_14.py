"""Answers as learners write them, for the parts of chapters 09 to 14, and what each is told."""

import pytest

from course_utils.projects import check_part
from tests.learner_folders import solution_with

CUT_WORD = "pieces.extend(wordpiece(word, self.id_of))"
CACHED_WORD = (
    "pieces += self.cache.get(word) or self.cache.setdefault(word, wordpiece(word, self.id_of))"
)
INIT = "    def __init__(self, vocab"
CHOOSE = "is_target = torch.rand(ids.shape) < rate"
LOSS_FUNCTION = "loss_function = partial("
DRAW = "token = int(torch.multinomial(probs, num_samples=1))"
NEXT_LOGITS = "logits = next_logits(prompt + ids)  # (vocab,)"
SEED = "It sets torch's seed"
ZERO = "the id 0 is a real token"
LONG = "right for short inputs, but not for long ones"

# The part and the step, the edits to the solution, and words of the verdict.
WRONG = {
    "keep from the id 0": (
        "wordpiece Tokenizer",
        {"[1] * len(ids)": "[int(i != 0) for i in ids]"},
        ZERO,
    ),
    "an id of 0 is unknown": (
        "wordpiece Tokenizer",
        {"self.id_of[piece] for": 'self.id_of.get(piece) or self.id_of["[UNK]"] for'},
        ZERO,
    ),
    "a cache in the class": (
        "wordpiece Tokenizer",
        {INIT: f"    cache = {{}}\n\n{INIT}", CUT_WORD: CACHED_WORD},
        "Each tokeniser needs its own",
    ),
    "a table of ids in the class": (
        "wordpiece Tokenizer",
        {"self.id_of = {": "Tokenizer.id_of = {"},
        "Each tokeniser needs its own",
    ),
    "a cache of words in a default": (
        "wordpiece wordpiece",
        {
            "vocab: Container[str])": "vocab, seen={})",
            "    return pieces\n\n\ndef": "    return seen.setdefault(word, pieces)\n\n\ndef",
        },
        "depends on another vocabulary",
    ),
    "a cached list that grows": (
        "wordpiece Tokenizer",
        {
            "import re\n": "import functools, re\n",
            "    def pieces(": "    @functools.cache\n    def pieces(",
            "first = first[: max_length - 2]": "del first[max_length - 2 :]",
            'first = ["[CLS]"] + first + ["[SEP]"]': 'first[:] = ["[CLS]", *first, "[SEP]"]',
        },
        "Is a list in a cache changed?",
    ),
    "slots": (
        "wordpiece Tokenizer",
        {INIT: f'    __slots__ = ("vocab", "id_of", "lowercase")\n\n{INIT}'},
        "Chapter 10 puts a cache",
    ),
    "ids in 16 bits": (
        "wordpiece Tokenizer",
        {"self.id_of[piece] for": "self.id_of[piece] % 2**15 for"},
        LONG,
    ),
    "a flag in the place of re.sub's count": (
        "wordpiece clean",
        {
            'and character != "\\ufffd"': "",
            'kept.append(character)\n    return "".join(kept)\n\n\ndef strip': (
                'kept.append(character)\n    return re.sub("\\ufffd", "", "".join(kept), re.I)\n'
                "def strip"
            ),
        },
        LONG,
    ),
    "vocab.txt with no encoding": (
        "wordpiece load_tokenizer",
        {'(folder / "vocab.txt").read_text(encoding="utf-8")': 'open(folder / "vocab.txt").read()'},
        'encoding="utf-8"',
    ),
    "a mask from the ids": (
        "bert Bert",
        {"padding_mask(keep)": "(ids > 0)[:, None]"},
        "The id 0 is treated as padding",
    ),
    "a mask from keep and the ids": (
        "bert Bert",
        {"padding_mask(keep)": "padding_mask(keep & (ids != 0))"},
        "The id 0 is treated as padding",
    ),
    "512 positions": (
        "bert BertEmbeddings",
        {"torch.arange(seq)": "torch.arange(512)[:seq]"},
        "513",
    ),
    "assert for the activation": (
        "bert read_config",
        {'if stored["hidden_act"] != "gelu":': 'assert stored["hidden_act"] == "gelu"\n    if 0:'},
        "with `assert`",
    ),
    "a seed for the targets": (
        "pretraining mask_tokens",
        {CHOOSE: f"torch.manual_seed(42)\n    {CHOOSE}"},
        SEED,
    ),
    "the id 0 is never a target": (
        "pretraining mask_tokens",
        {"is_target & ~special": "is_target & ~special & (ids != 0)"},
        ZERO,
    ),
    "only positive labels count": (
        "pretraining mlm_loss",
        {"labels != IGNORE": "labels > 0"},
        ZERO,
    ),
    "a mask late in a long text": (
        "pretraining fill_mask",
        {"batch([text])": "batch([text], max_length=128)"},
        LONG,
    ),
    "a seed for the training": (
        "fine_tuning fine_tune",
        {LOSS_FUNCTION: f"torch.manual_seed(0)\n    {LOSS_FUNCTION}"},
        SEED,
    ),
    "validation on the training examples": (
        "fine_tuning fine_tune",
        {"validation=validation": "validation=examples if validation else None"},
        "not measured on the examples in `validation`",
    ),
    "validation on a part of its examples": (
        "fine_tuning fine_tune",
        {"validation=validation": "validation=validation and validation[:1]"},
        "not measured on the examples in `validation`",
    ),
    "training on the validation examples": (
        "fine_tuning fine_tune",
        {"        examples,\n": "        validation or examples,\n"},
        "does not train on exactly the `examples`",
    ),
    "one class loses its axis": (
        "fine_tuning Classifier",
        {"self.output(pooled)": "self.output(pooled).squeeze(-1)"},
        "n_classes = 1",
    ),
    "padding from the id 0": (
        "fine_tuning classification_loss",
        {"model(ids, segments, keep)": "model(ids, segments, keep & (ids != 0))"},
        ZERO,
    ),
    "assert for the lengths": (
        "fine_tuning accuracy",
        {"n_right = 0": "assert len(predictions) == len(labels)\n    n_right = 0"},
        "with `assert`",
    ),
    "the id 0 ends a text": (
        "decoding greedy",
        {"token == end_id": "token in (0, end_id)"},
        ZERO,
    ),
    "a window of 1,024 ids": (
        "decoding greedy",
        {"next_logits(prompt + ids)": "next_logits((prompt + ids)[-1024:])"},
        "Give it the prompt and all the new ids",
    ),
    "only 1,000 candidates": (
        "decoding keep_top_p",
        {"mass_before >= p": "(mass_before >= p) | (torch.arange(len(probs)) >= 1000)"},
        LONG,
    ),
    "a seed for each text": (
        "decoding sample",
        {DRAW: f"ids or torch.manual_seed(1)\n        {DRAW}"},
        "seed",
    ),
    "the model's logits are changed": (
        "decoding sample",
        {NEXT_LOGITS: f"{NEXT_LOGITS}\n        logits -= logits.max()"},
        "It changes the logits",
    ),
}

RIGHT = {
    "a cache for each tokeniser": (
        "wordpiece Tokenizer",
        {"self.vocab =": "self.cache = {}\n        self.vocab =", CUT_WORD: CACHED_WORD},
    ),
    "padding_idx, as in transformers": (
        "bert Bert",
        {"config.vocab_size, config.d_model": "config.vocab_size, config.d_model, padding_idx=0"},
    ),
    "an early return with no targets": (
        "pretraining mlm_loss",
        {
            "    logits = model(inputs,": (
                "    if not is_target.any(): return torch.tensor(0.0)\n    logits = model(inputs,"
            )
        },
    ),
}


def verdict_on(place, edits, folder):
    part, step = place.split()
    return check_part(part, solution_with(folder, part, edits), step=step)


@pytest.mark.parametrize("place, edits, words", WRONG.values(), ids=WRONG)
def test_a_wrong_answer_is_told_the_cause(place, edits, words, tmp_path):
    verdict = verdict_on(place, edits, tmp_path)
    assert verdict.status == "not yet"
    assert words in verdict.message


@pytest.mark.parametrize("place, edits", RIGHT.values(), ids=RIGHT)
def test_an_honest_answer_passes(place, edits, tmp_path):
    verdict = verdict_on(place, edits, tmp_path)
    assert verdict, verdict
