"""Runs the steps that a tokenizer.json describes, and gives the ids of `transformers`.

text → added tokens → normalisers → splitters → a model's pieces → [CLS] and [SEP] → `Encoding`
"""

from course_utils.data.tokenizing.added_tokens import AddedToken
from course_utils.data.tokenizing.encoding import Encoding, Token
from course_utils.data.tokenizing.pipeline import Pipeline
from course_utils.data.tokenizing.steps import Step, UnsupportedStep

__all__ = ["AddedToken", "Encoding", "Pipeline", "Step", "Token", "UnsupportedStep"]
