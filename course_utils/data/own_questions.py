"""A learner's own questions, in the JSON of SQuAD or of KorQuAD 1.0."""

import re
import unicodedata
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from course_utils.data.examples import Question
from course_utils.data.own_data import ExamplesOfFile, Reading
from course_utils.data.tables.json_lines import read_json_values
from course_utils.data.text_files import HALF_A_CHARACTER
from course_utils.language import say

MAX_BYTES = 100_000_000  # the training sets of SQuAD and KorQuAD 1.0 are under half of this


def read_questions(path: str | Path, encoding: str = "utf-8-sig") -> list[Question]:
    """The questions of a file of up to 100 MB, as SQuAD nests them, or one on each line.

    A question that has no answer, as in SQuAD 2.0, is skipped with a warning.
    """
    path = Path(path)
    values = [value for _, value in read_json_values(path, encoding, MAX_BYTES)]
    questions = []
    unanswered = []
    number = 0
    try:
        for number, (passage, item) in enumerate(_items(values), start=1):
            answers = _answers_of(item)
            if answers:
                questions.append(_question(path, number, item["question"], passage, answers))
            else:
                unanswered.append(number)
    except (KeyError, TypeError) as error:
        cause = say("there is no {error}", error=error) if isinstance(error, KeyError) else error
        raise ValueError(
            say(
                "{path} is not in the format of SQuAD or KorQuAD 1.0: near question {number}, "
                '{cause}. It needs "data", with "paragraphs", each with a "context" and '
                '"qas".',
                path=path,
                number=max(number, 1),
                cause=cause,
            )
        ) from error

    if not questions:
        raise ValueError(say("{path} holds no question that has an answer.", path=path))
    reading = Reading(path.name)
    if unanswered:
        reading.skipped["with no answer"] = unanswered
        message = say(
            "{name}: skipped {n_unanswered:,} questions that have no answer.",
            name=path.name,
            n_unanswered=len(unanswered),
        )
        warnings.warn(message, stacklevel=2)
    return ExamplesOfFile(questions, reading)


def _items(values: list[Any]) -> Iterator[tuple[str, Any]]:
    """Each question's object, with its passage."""
    for value in values:
        if isinstance(value, list):
            yield from _items(value)
        elif "data" in value:
            yield from _items(value["data"])
        elif "paragraphs" in value:
            yield from _items(value["paragraphs"])
        elif "qas" in value:
            for item in value["qas"]:
                yield value["context"], item
        else:
            yield value["context"], value


def _answers_of(item: Any) -> list[tuple[str, int]]:
    answers = item["answers"]
    if isinstance(answers, dict):  # as Hugging Face's `datasets` writes them
        return list(zip(answers["text"], answers["answer_start"]))
    return [(answer["text"], answer["answer_start"]) for answer in answers]


def _question(
    path: Path, number: int, question: str, passage: str, answers: list[tuple[str, int]]
) -> Question:
    """With every text composed (NFC), and the answer's place counted in the composed passage."""
    _, written_start = answers[0]
    texts = [text for text, _ in answers]
    are_texts = all(isinstance(text, str) for text in [question, passage, *texts])
    if not are_texts or not re.fullmatch(r"-?\d{1,9}(\.0)?", str(written_start)):
        raise ValueError(
            say(
                "{path}, question {number}: its context, question and answers must be texts, and "
                "its answer_start must be a whole number.",
                path=path,
                number=number,
            )
        )
    written_start = int(float(written_start))
    composed = _compose(passage)
    texts = [_compose(text) for text in texts]
    where = {"path": path, "number": number, "question": question[:60]}
    if half := HALF_A_CHARACTER.search("".join([question, passage, *texts])):
        raise ValueError(
            say(
                "{path}, question {number} ({question!r}): it has {half!r}, which is half of a "
                "character, such as a cut emoji. Replace that with a space.",
                half=half[0],
                **where,
            )
        )

    # The place was counted in the passage as it is now, or before a program decomposed it.
    answer = texts[0]
    for start in (len(_compose(passage[:written_start])), written_start):
        if answer.strip() and written_start >= 0 and composed.startswith(answer, start):
            return Question(_compose(question), composed, texts, start)
    if not answer.strip() or answer not in composed:
        raise ValueError(
            say(
                "{path}, question {number} ({question!r}): the answer {answer!r} is not in the "
                "passage. Copy it from the passage, or delete the question.",
                answer=answer[:60],
                **where,
            )
        )
    raise ValueError(
        say(
            "{path}, question {number} ({question!r}): the answer {answer!r} is not at "
            "answer_start {written_start}. The passage first has it at {start}. Correct "
            "answer_start.",
            answer=answer[:60],
            written_start=written_start,
            start=composed.index(answer),
            **where,
        )
    )


def _compose(text: str) -> str:
    return unicodedata.normalize("NFC", text)
