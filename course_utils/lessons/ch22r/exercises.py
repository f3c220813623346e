"""Review: your own models."""

from collections.abc import Callable
from dataclasses import dataclass

from course_utils.checker import exercise
from course_utils.language import say

END, IGNORE = 0, -100


def my_chat_diagnosis(make_example: Callable[..., tuple[list[int], list[int]]]) -> str:
    # The inputs are 1, END, 2, 3, END, 4, END, 5, 6. No word comes twice.
    chat = [[1], [2, 3], [4], [5, 6]]
    inputs, targets = make_example(chat, 100)
    _, cut_targets = make_example(chat, 8)  # the last input is 5, inside an answer

    if 4 in targets:
        return "questions"
    if 2 not in targets:
        return "last"
    if targets[inputs.index(5)] == 5:
        return "shift"
    if END not in targets:
        return "end"
    if cut_targets[-1] == END:
        return "cut"
    return "healthy"


@dataclass(frozen=True)
class ExampleMaker:
    """Turns a chat into inputs and targets. Questions and answers take turns in it."""

    fault: str | None

    def __call__(self, chat: list[list[int]], max_length: int) -> tuple[list[int], list[int]]:
        ids: list[int] = []
        labels: list[int] = []
        for number, message in enumerate(chat):
            counts = number % 2 == 1 or self.fault == "questions"
            if self.fault == "last":
                counts = number == len(chat) - 1
            end = IGNORE if self.fault == "end" else END
            ids += [*message, END]
            labels += [*message, end] if counts else [IGNORE] * (len(message) + 1)

        inputs = ids[:-1]
        targets = labels[:-1] if self.fault == "shift" else labels[1:]
        if self.fault == "cut" and len(inputs) > max_length and targets[max_length - 1] != IGNORE:
            targets[max_length - 1] = END
        return inputs[:max_length], targets[:max_length]


FAULTS = (None, "questions", "last", "shift", "end", "cut")

EXERCISES = [
    exercise(
        my_chat_diagnosis,
        cases=[(ExampleMaker(fault),) for fault in FAULTS],
        mistakes={
            say(
                "It does not notice that questions are targets. Give a later question a word that "
                "no answer has, and look for it."
            ): {"4 in targets": "False"},
            say(
                "It does not notice that only the last answer counts. That shows only in a chat "
                "with two answers or more."
            ): {"2 not in targets": "False"},
            say(
                "It does not notice that the targets are not shifted. Compare a target with the "
                "input at the same position."
            ): {"targets[inputs.index(5)] == 5": "False"},
            say("It does not notice that END is never a target."): {"END not in targets": "False"},
            say(
                "It does not notice that a cut answer gets an END. Choose a limit that falls "
                "inside an answer, before its last word."
            ): {"cut_targets[-1] == END": "False"},
        },
    ),
]
