"""The checks of challenge_attention.py: its properties, and then its numbers."""

from typing import Any

from torch import Tensor

from course_utils.checker import (
    Axis,
    Case,
    Draw,
    Inputs,
    Step,
    call,
    is_finite,
    numbers,
    require,
    same,
    size,
    untied,
)
from course_utils.language import say

W_Q, W_K, W_V, W_O = (numbers(6, 6, seed=seed) / 2 for seed in range(4))
X = numbers(5, 4, 6)  # with two heads of width 3, so that no two axes have the same size


def output_for(part: Any, x: Tensor) -> Tensor:
    output = call(part.self_attention, x, W_Q, W_K, W_V, W_O, 2)
    require(
        isinstance(output, Tensor) and output.shape == x.shape,
        say("The result must be one tensor, of the same shape as x."),
    )
    return output


def one_token(part: Any) -> Tensor:
    """Its only weight is 1, so nothing but the values and w_o can go wrong."""
    return output_for(part, X[:, :1])


def alone_and_in_a_batch(part: Any) -> Tensor:
    alone = output_for(part, X[:1])
    require(
        same(output_for(part, X)[:1], alone),
        say("A sentence's output depends on the other sentences of its batch. It must not."),
    )
    return alone


def reordered(part: Any) -> None:
    order = [2, 0, 3, 1]
    require(
        same(output_for(part, X[:, order]), output_for(part, X)[:, order]),
        say(
            "When the tokens change places, their outputs must only change places with them. "
            "Yours get other numbers. Does a reshape mix the features of different tokens?"
        ),
    )


def without_the_last_token(part: Any) -> None:
    require(
        not same(output_for(part, X)[:, :-1], output_for(part, X[:, :-1])),
        say("The other outputs do not depend on the last token. Every token must look at all."),
    )


def large_scores(part: Any) -> None:
    require(
        is_finite(output_for(part, 30 * X)),
        say("Large scores give NaN or infinity. The softmax must be a safe one."),
    )


def matrix(draw: Draw) -> Tensor:
    """Small enough that softmax does not saturate, so that every score shows in the result."""
    d_model = draw["x"].shape[-1]
    return untied("n_heads*d_head n_heads*d_head")(draw) / d_model**0.5


SELF_ATTENTION = Step(
    "self_attention",
    Inputs(
        x=untied("batch seq n_heads*d_head"),
        w_q=matrix,
        w_k=matrix,
        w_v=matrix,
        w_o=matrix,
        n_heads=size("n_heads"),
        axes={"n_heads": Axis(high=4), "d_head": Axis(high=4)},
    ),
    cases=[
        Case(say("sentences of one token"), one_token, isolates=True),
        Case(say("a sentence alone, and then in a batch"), alone_and_in_a_batch),
        Case(say("the same tokens in another order"), reordered),
        Case(say("sentences with and without their last token"), without_the_last_token),
        Case(say("scores in the thousands"), large_scores),
    ],
    by_hand=["scaled_dot_product_attention", "multi_head_attention_forward"],
    mistakes={
        say("The scores are not scaled."): {"d_head**0.5": "1"},
        say("The scores are divided by √d_model. Inside a head, d_k is d_head."): {
            "q.shape[-1]": "x.shape[-1]"
        },
        say("A query's weights do not add up to 1, because softmax runs over the queries."): {
            "scores.softmax(dim=-1)": "scores.softmax(dim=-2)"
        },
        say("The queries and the keys have changed places."): {"q @ k.mT": "k @ q.mT"},
        say("The heads are not split: there is one attention over the whole width."): {
            "zip(queries, keys, values)": "[(x @ w_q, x @ w_k, x @ w_v)]"
        },
        say("The joined heads are not multiplied by w_o."): {"joined @ w_o": "joined"},
        say("The matrices are transposed, as nn.Linear would store them. Here it is x @ w_q."): {
            "x @ w_q": "x @ w_q.T",
            "x @ w_k": "x @ w_k.T",
            "x @ w_v": "x @ w_v.T",
            "joined @ w_o": "joined @ w_o.T",
        },
    },
)

STEPS = [SELF_ATTENTION]
