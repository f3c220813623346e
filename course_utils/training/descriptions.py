"""Each kind of trained model as plain values and weights, and back again."""

import json
from dataclasses import asdict
from typing import Any

from torch import nn

from course_utils.data import WordPieceTokenizer
from course_utils.data.encoder_tokenizer import EncoderTokenizer
from course_utils.data.tokenizing import AddedToken
from course_utils.data.unigram import UnigramTokenizer
from course_utils.data.vocabulary import describe_vocabulary, rebuild_vocabulary
from course_utils.language import say
from course_utils.models import Bert, BertConfig, Transformer, TransformerConfig
from course_utils.models.checkpoints.names import Weights
from course_utils.models.checkpoints.weights import assemble
from course_utils.training.own_models import as_course_head, as_course_transformer
from course_utils.training.sentence_tasks import Classifier, Regressor
from course_utils.training.spans import Reader
from course_utils.training.tagging import Tagger
from course_utils.training.task import Task
from course_utils.training.translation import Translator

Header = dict[str, Any]

TASKS: dict[str, type[Task]] = {
    "classifier": Classifier,
    "regressor": Regressor,
    "tagger": Tagger,
    "reader": Reader,
}
TRANSLATOR = "translator"


def describe(task: Task | Translator) -> tuple[Header, nn.Module]:
    """All that `rebuild` needs: a header, and a model of the course's own class."""
    if isinstance(task, Translator):
        transformer = as_course_transformer(task.model)
        header: Header = {
            "kind": TRANSLATOR,
            "transformer": asdict(transformer.config),
            "vocabulary": describe_vocabulary(task.vocabulary),
        }
        return header, transformer

    kinds = [kind for kind, cls in TASKS.items() if isinstance(task, cls)]
    if not kinds:
        raise TypeError(
            say(
                "Pass a classifier, regressor, tagger, reader or translator, not a {kind}.",
                kind=type(task).__name__,
            )
        )
    model = as_course_head(task)
    header = {
        "kind": kinds[0],
        "bert": asdict(model.bert.config),
        "labels": task.labels,
        "max_length": task.max_length,
        "split_special_tokens": task.tokenizer.split_special_tokens,
    }
    return header | _describe_tokenizer(task.tokenizer), model


def rebuild(header: Header, weights: Weights) -> Task | Translator:
    if header["kind"] == TRANSLATOR:
        sizes = TransformerConfig(**header["transformer"])
        transformer = assemble(lambda: Transformer(sizes), weights)
        return Translator(transformer, rebuild_vocabulary(header["vocabulary"]))

    cls = TASKS[header["kind"]]
    # JSON has no tuples, so a label that was one comes back as a list.
    labels: list[Any] = [
        tuple(label) if isinstance(label, list) else label for label in header["labels"]
    ]
    config = BertConfig(**header["bert"])
    model = assemble(lambda: cls.head(Bert(config), len(labels)), weights)
    tokenizer = _rebuild_tokenizer(header)
    if header.get("split_special_tokens"):  # formats 1 and 2 read [SEP] in a text as that token
        tokenizer = tokenizer.for_plain_text()
    return cls(model, tokenizer, labels, header["max_length"])


def _describe_tokenizer(tokenizer: EncoderTokenizer) -> Header:
    if not isinstance(tokenizer, WordPieceTokenizer):
        return {"tokenizer_json": tokenizer.to_json()}
    return {
        "vocab": tokenizer.vocab[: tokenizer.n_wordpieces],
        "lowercase": tokenizer.lowercase,
        "strip_accents": tokenizer.strip_accents,
        "tokenize_chinese_chars": tokenizer.tokenize_chinese_chars,
        "added_tokens": [asdict(token) for token in tokenizer.added_tokens],
    }


def _rebuild_tokenizer(header: Header) -> EncoderTokenizer:
    if "tokenizer_json" in header:
        return UnigramTokenizer(json.loads(header["tokenizer_json"]))
    return WordPieceTokenizer(
        header["vocab"],
        header["lowercase"],
        strip_accents=header["strip_accents"],
        tokenize_chinese_chars=header["tokenize_chinese_chars"],
        added_tokens=[AddedToken(**options) for options in header["added_tokens"]],
    )
