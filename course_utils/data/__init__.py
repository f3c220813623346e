"""Tokenisers, real datasets, generated practice sets, and examples for pretraining."""

from course_utils.data.byte_pair import BytePairTokenizer
from course_utils.data.catalogue import load_dataset, load_or_practise
from course_utils.data.chat import ChatTokenizer
from course_utils.data.conll import read_conll
from course_utils.data.downloads import DataUnavailable
from course_utils.data.encoder_tokenizer import BertInput
from course_utils.data.examples import (
    Dataset,
    Document,
    Example,
    Question,
    SentencePair,
    TaggedSentence,
)
from course_utils.data.grammar import korean_english
from course_utils.data.mlm import (
    IGNORE,
    check_corruption,
    choose_targets,
    mask_tokens,
    ordinary_ids,
)
from course_utils.data.nsp import IS_NEXT, NOT_NEXT, sentence_pairs
from course_utils.data.own_data import read_examples, read_texts
from course_utils.data.own_questions import read_questions
from course_utils.data.practice import practice_set
from course_utils.data.splits import split_examples
from course_utils.data.tagged_text import to_bio
from course_utils.data.tokenizers import WordPieceTokenizer
from course_utils.data.tokenizing import Encoding
from course_utils.data.vocabulary import (
    EOS,
    PAD,
    SOS,
    SubwordVocabulary,
    UnknownWordError,
    WordVocabulary,
)
from course_utils.data.wordpiece import wordpiece

__all__ = [
    "BertInput",
    "BytePairTokenizer",
    "ChatTokenizer",
    "DataUnavailable",
    "Dataset",
    "Document",
    "EOS",
    "Encoding",
    "Example",
    "IGNORE",
    "IS_NEXT",
    "NOT_NEXT",
    "PAD",
    "Question",
    "SOS",
    "SentencePair",
    "SubwordVocabulary",
    "TaggedSentence",
    "UnknownWordError",
    "WordPieceTokenizer",
    "WordVocabulary",
    "check_corruption",
    "choose_targets",
    "korean_english",
    "load_dataset",
    "load_or_practise",
    "mask_tokens",
    "ordinary_ids",
    "practice_set",
    "read_conll",
    "read_examples",
    "read_questions",
    "read_texts",
    "sentence_pairs",
    "split_examples",
    "to_bio",
    "wordpiece",
]
