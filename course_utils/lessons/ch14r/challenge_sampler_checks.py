"""A sampler, judged by how often it writes each token. No case depends on how it draws."""

from functools import partial
from typing import Any

import torch

from course_utils.checker import Case, Step, call, has_share, require, require_refusal
from course_utils.language import say
from course_utils.lessons.ch13.writing import (
    END,
    END_DROPPED,
    NO_END,
    NO_PROMPT,
    PAST_THE_END,
    PROMPT_RETURNED,
    TOO_LONG,
    along_a_text,
    is_list_of_ids,
    loop_mistakes,
    written,
)

N_DRAWS = 250
PROBS = [0.2, 0.0, 0.4, 0.1, 0.3]

ALWAYS_THE_SAME = say("Every draw gives the same token. Draw at random, and set no seed inside.")
WRONG_TEMPERATURE = say(
    "With a temperature, the tokens have the wrong shares. Divide the logits by it, before the "
    "softmax."
)
WRONG_TOP_K = say("With top_k, the tokens have the wrong shares. Exactly top_k tokens stay.")
WRONG_TOP_P = say(
    "With top_p, the tokens have the wrong shares. The token that takes the total to top_p or "
    "above is the last that stays."
)


def settings_of(options: dict[str, float]) -> str:
    return ", ".join(f"{name}={value}" for name, value in options.items())


def drawn(part: Any, probs: list[float], n_draws: int, **options: Any) -> list[int]:
    """A text from a model whose probabilities, after the temperature, are always these."""
    logits = torch.tensor(probs).log() * (options.get("temperature") or 1) - 90

    def model(ids: list[int]) -> torch.Tensor:
        return logits.clone()

    written(part.write_text, model, 3, end_id=NO_END, **options)  # the rules of every text
    ids = call(part.write_text, model, [1], NO_END, n_draws, **options)
    require(
        is_list_of_ids(ids) and len(ids) == n_draws,
        say("A text with no end_id in it should have max_tokens ids."),
    )
    return ids


def shares(hint: str, probs: list[float], kept: list[int], **options: Any) -> Case:
    """Only the ids in `kept` may be written, each in proportion to its probability."""
    total = sum(probs[token] for token in kept)
    right = [probs[token] / total if token in kept else 0.0 for token in range(len(probs))]

    def run(part: Any) -> None:
        ids = torch.tensor(drawn(part, probs, N_DRAWS, **options))
        if len(ids.unique()) == 1:  # is that the work of the settings?
            require(len(set(drawn(part, PROBS, 40))) > 1, ALWAYS_THE_SAME)
        found = [ids == token for token in range(len(probs))]
        is_right = all(map(has_share, found, right))
        if options and not is_right:  # a fault of the plain draw is not blamed on a setting
            plain = torch.tensor(drawn(part, PROBS, N_DRAWS))
            require(
                all(has_share(plain == token, prob) for token, prob in enumerate(PROBS)),
                say("The draw is wrong even with the default settings. Correct that first."),
            )
        numbers = say(
            "The ids should have about the shares {right}, and they have {found}.",
            right=[round(share, 2) for share in right],
            found=[round(float(happened.float().mean()), 2) for happened in found],
        )
        require(is_right, f"{hint}\n{numbers}")

    about = say(
        "{settings}, where the probabilities after the temperature are {probs}",
        settings=settings_of(options) or "temperature=1.0",
        probs=probs,
    )
    return Case(about, run)


def takes_the_likeliest(part: Any) -> None:
    hint = say("At the temperature 0, it should always take the likeliest token.")
    try:
        ids = drawn(part, PROBS, 20, temperature=0.0)
    except (RuntimeError, ValueError, ZeroDivisionError):  # what a division by 0 leads to
        ids = []
    require(set(ids) == {2}, hint)


def reaches_p_exactly(part: Any) -> None:
    """Either of the two equal tokens may be the one that stays."""
    require(
        len(set(drawn(part, [1.0, 1.0], 40, top_p=0.5))) == 1,
        say("When the total is exactly top_p, no further token stays, even if it is as likely."),
    )


def after_an_end(part: Any) -> None:
    logits = torch.tensor(PROBS).log()
    require(
        len(written(part.write_text, lambda ids: logits.clone(), 1, prompt=[1, END])) > 0,
        say("An end_id in the prompt stops the text. Look for it only among the new ids."),
    )


def two_calls(part: Any) -> None:
    first, second = (drawn(part, PROBS, 40) for _ in range(2))
    require(
        len(set(first)) == 1 or first != second,
        say("Every call writes the same text. Do not set a seed inside."),
    )


def refusal(**options: Any) -> Case:
    def run(part: Any) -> None:
        logits = torch.tensor(PROBS).log()
        action = partial(part.write_text, lambda ids: logits.clone(), [1], END, 1, **options)
        hint = say(
            "This setting should raise a ValueError: {setting}", setting=settings_of(options)
        )
        require_refusal(hint, action, RuntimeError, IndexError)

    return Case(settings_of(options), run)


EVERY_TOKEN = [0, 2, 3, 4]
SHARP = [0.12, 0.76, 0.12]
LOOP_MISTAKES = (NO_PROMPT, PROMPT_RETURNED, PAST_THE_END, END_DROPPED, TOO_LONG)

WRITE_TEXT = Step(
    "write_text",
    along_a_text("write_text", (END, 0, NO_END), temperature=0.01),
    cases=[
        shares(say("The tokens are not drawn with the model's probabilities."), PROBS, EVERY_TOKEN),
        shares(WRONG_TEMPERATURE, SHARP, [0, 1, 2], temperature=0.25),
        shares(WRONG_TEMPERATURE, SHARP, [0, 1, 2], temperature=4.0),
        shares(WRONG_TOP_K, PROBS, [2, 4], top_k=2),
        shares(WRONG_TOP_K, PROBS, [2], top_k=1),
        shares(WRONG_TOP_P, PROBS, [2, 4], top_p=0.6),
        shares(WRONG_TOP_P, PROBS, [2], top_p=0.01),
        shares(
            say("A top_k above the size of the vocabulary, and a top_p of 1, should drop nothing."),
            PROBS,
            EVERY_TOKEN,
            top_k=50,
            top_p=1.0,
        ),
        shares(
            say(
                "With top_k and top_p together, the wrong tokens stay. top_p is a share of the "
                "probability that top_k has left."
            ),
            PROBS,
            [2, 4],
            top_k=3,
            top_p=0.75,
        ),
        shares(
            say(
                "With a temperature and top_p together, the wrong tokens stay. top_p is a share "
                "of the probabilities after the temperature."
            ),
            PROBS,
            [0, 2, 4],
            temperature=4.0,
            top_p=0.8,
        ),
        Case(say("top_p=0.5, and two tokens with equal logits"), reaches_p_exactly),
        Case("temperature=0.0", takes_the_likeliest),
        Case(say("a prompt that ends with end_id"), after_an_end),
        Case(say("two calls with the same ids"), two_calls),
        refusal(temperature=-0.5),
        refusal(top_k=0),
        refusal(top_p=0.0),
        refusal(top_p=1.5),
    ],
    mistakes={
        **{hint: loop_mistakes()[hint] for hint in LOOP_MISTAKES},
        ALWAYS_THE_SAME: {"torch.multinomial(probs, num_samples=1)": "probs.argmax()"},
        WRONG_TEMPERATURE: {"ranked[:top_k] / temperature": "ranked[:top_k]"},
        WRONG_TOP_P: {"mass_before < top_p": "(mass_before + probs <= top_p) | (mass_before == 0)"},
    },
)

STEPS = [WRITE_TEXT]
