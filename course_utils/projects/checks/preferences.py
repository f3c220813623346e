"""The checks of preferences.py."""

import copy
from typing import Any

import torch
from torch import Tensor

from course_utils.language import say
from course_utils.projects.observations import Observation
from course_utils.projects.parts import Case, Mistake, Part, Step, require
from course_utils.projects.probes import call, fill, is_finite, numbers, observe, sibling, solution

EXAMPLES = [([5, 2, 7], [3, 9]), ([4], [6, 0, 8, 1]), ([2, 2, 6, 3, 1], [7])]
PAIRS = [([5, 2], [3, 9], [8, 4, 1]), ([4], [6, 0, 8], [2]), ([2, 6, 3], [7], [1, 5])]


def tiny_llama() -> Any:
    llama = solution("llama")
    sizes = {"d_model": 8, "n_heads": 2, "n_kv_heads": 1, "n_layers": 1, "d_ff": 6}
    return fill(llama.Llama(llama.LlamaConfig(vocab_size=11, tied=False, **sizes))).eval()


def tuned_llama(part: Any) -> Any:
    """Its adapters are those that the part's own `switch_adapters` knows, and they are not 0."""
    model = tiny_llama()
    sibling(part, "lora").add_adapters(model, rank=2, alpha=2.0)
    return fill(model).requires_grad_()


def with_new_adapters(part: Any) -> Any:
    """They add nothing yet, so the numbers are the same whether they are switched on or off."""
    model = tiny_llama()
    sibling(part, "lora").add_adapters(model, rank=2, alpha=2.0)
    return model


def answers(examples: list[Any]) -> Case:
    return Case(
        say("the prompts and answers {examples}", examples=examples),
        lambda part: observe(part.answer_log_probs, tiny_llama(), copy.deepcopy(examples)),
    )


ALL_LOGITS = Mistake(
    say(
        "`model.output` gets states that predict no token of an answer. In SmolLM2, each one "
        "costs 49,152 logits. Call `model.hidden_states`, pick the states that count, and pass "
        "only those."
    ),
    {"model.output(hidden[counted])": "model.output(hidden)[counted]"},
)


def logits_of_answers_only(part: Any) -> None:
    model = tiny_llama()
    rows: list[int] = []
    model.output.register_forward_pre_hook(lambda _, x: rows.append(x[0][..., 0].numel()))
    part.answer_log_probs(model, copy.deepcopy(EXAMPLES))
    require(sum(rows) <= sum(len(answer) for _, answer in EXAMPLES), ALL_LOGITS.hint)


ROUNDS_TO_ZERO = Mistake(
    say(
        "The result is infinite or NaN for a very unlikely token, because its probability rounds "
        "to 0 before the log. `log_softmax` does both steps safely."
    ),
    {"logits.log_softmax(dim=-1)": "logits.softmax(dim=-1).log()"},
)


def very_sure_model(part: Any) -> None:
    model = tiny_llama()
    if is_finite(part.answer_log_probs(model, copy.deepcopy(EXAMPLES))):
        model.output.weight.data *= 1000
        log_probs = part.answer_log_probs(model, copy.deepcopy(EXAMPLES))
        require(is_finite(log_probs), ROUNDS_TO_ZERO.hint)


ANSWER_LOG_PROBS = Step(
    "answer_log_probs",
    "20",
    cases=[
        answers(EXAMPLES[:1]),
        answers(EXAMPLES[1:]),
        answers(EXAMPLES),
        Case(say("a count of the states that reach `model.output`"), logits_of_answers_only),
        Case(say("a model whose logits are far apart"), very_sure_model),
    ],
    mistakes=[
        Mistake(
            say(
                "It takes the mean over an answer's tokens. The probability of a whole answer is "
                "a product, so its log is the sum."
            ),
            {"table.sum(dim=-1)": "table.sum(dim=-1) / counted.sum(dim=-1)"},
        ),
        Mistake(
            say("The sign is that of a loss. A log-probability is never above 0."),
            {"table[counted] = picked": "table[counted] = -picked"},
        ),
        Mistake(
            say("It adds up the logits themselves. Turn them into log-probabilities first."),
            {"logits.log_softmax(dim=-1)": "logits"},
        ),
        Mistake(
            say("It adds up probabilities. Add up their logs, which `log_softmax` gives."),
            {"logits.log_softmax(dim=-1)": "logits.softmax(dim=-1)"},
        ),
        Mistake(
            say("A token with the id 0 is left out. Leave out only the targets that are IGNORE."),
            {"targets != IGNORE": "targets > 0"},
        ),
        Mistake(
            say(
                "No gradient reaches the model. `.item()`, `torch.tensor(...)` and `no_grad` all "
                "lose it, so stay with operations on tensors."
            ),
            {"return table": "return table.detach()"},
        ),
        ALL_LOGITS,
        ROUNDS_TO_ZERO,
    ],
)


def pairs_of(pairs: list[Any]) -> Case:
    return Case(
        say("the pairs {pairs}", pairs=pairs),
        lambda part: observe(part.pair_log_probs, tiny_llama(), copy.deepcopy(pairs)),
    )


PAIR_LOG_PROBS = Step(
    "pair_log_probs",
    "20",
    needs=["answer_log_probs"],
    cases=[pairs_of(PAIRS[:1]), pairs_of(PAIRS[1:]), pairs_of(PAIRS)],
    mistakes=[
        Mistake(
            say("The columns are exchanged. Column 0 is for the chosen answer."),
            {"for prompt, chosen, rejected in": "for prompt, rejected, chosen in"},
        ),
        Mistake(
            say(
                "A row holds answers of different pairs. `reshape(batch, 2)` puts neighbours into "
                "one row, so the list must go chosen, rejected, chosen, rejected."
            ),
            {"(model, examples)": "(model, examples[0::2] + examples[1::2])"},
        ),
        Mistake(
            say(
                "A row holds answers of different pairs. Your list goes chosen, rejected, chosen, "
                "rejected, so `reshape(batch, 2)` is enough, with no transposition."
            ),
            {"return log_probs.reshape(len(pairs), 2)": "return log_probs.reshape(2, -1).T"},
        ),
        Mistake(
            say("The result is (2, batch). It should have one row for each pair."),
            {"reshape(len(pairs), 2)": "reshape(len(pairs), 2).T"},
        ),
        Mistake(
            say(
                "No gradient reaches the model. `.item()`, `torch.tensor(...)` and `no_grad` all "
                "lose it, so stay with operations on tensors."
            ),
            {"return log_probs": "return log_probs.detach()"},
        ),
    ],
)


def loss_of(log_probs: Tensor, reference: Tensor, beta: float) -> Case:
    def run(part: Any) -> Observation:
        return observe(
            lambda learning: call(part.dpo_loss, learning, reference.clone(), beta), log_probs
        )

    about = say(
        "log_probs {log_probs}, reference {reference} and beta={beta}",
        log_probs=log_probs.tolist(),
        reference=reference.tolist(),
        beta=beta,
    )
    return Case(about, run)


SIGMOID_ROUNDS = Mistake(
    say(
        "The loss is infinite or NaN for a margin that is far from 0: the sigmoid rounds to 0 "
        "before the log, or exp overflows. `F.logsigmoid` does both steps safely."
    ),
    {"F.logsigmoid(": "(lambda x: x.sigmoid().log())("},
)


def huge_margins(part: Any) -> None:
    log_probs = torch.tensor([[-1001.0, -1.0], [-1.0, -1001.0]])
    if is_finite(part.dpo_loss(log_probs / 1000, -torch.ones(2, 2), 1.0)):
        require(is_finite(part.dpo_loss(log_probs, -torch.ones(2, 2), 1.0)), SIGMOID_ROUNDS.hint)


DPO_LOSS = Step(
    "dpo_loss",
    "20",
    cases=[
        loss_of(torch.tensor([[-4.0, -5.0]]), torch.tensor([[-5.0, -2.0]]), 0.5),
        loss_of(
            torch.tensor([[-1.0, -6.0], [-7.5, -2.0], [-3.0, -4.5]]),
            torch.tensor([[-2.0, -4.0], [-3.0, -2.5], [-9.0, -1.0]]),
            0.3,
        ),
        loss_of(
            torch.tensor([[-2.5, -3.0], [-900.0, -8.0]]),
            torch.tensor([[-1.0, -2.0], [-880.0, -1.5]]),
            2.0,
        ),
        Case(say("the margins -1000 and 1000, with beta=1"), huge_margins),
    ],
    mistakes=[
        Mistake(
            say(
                "The reference has no effect. Subtract it first: the margin compares how far each "
                "answer has moved from the reference."
            ),
            {"log_probs - reference": "log_probs"},
        ),
        Mistake(
            say("The log-probabilities are divided. The log of a ratio is a difference of logs."),
            {"log_probs - reference": "log_probs / reference"},
        ),
        Mistake(
            say(
                "The margin has the wrong sign, so the model would learn to prefer the rejected "
                "answer. Take the model minus the reference, and then column 0 minus column 1."
            ),
            {"log_ratios[:, 0] - log_ratios[:, 1]": "log_ratios[:, 1] - log_ratios[:, 0]"},
        ),
        Mistake(
            say("beta has no effect. It multiplies the margin."), {"beta * margins": "margins"}
        ),
        Mistake(
            say("beta multiplies the loss. It belongs inside the sigmoid, with the margin."),
            {"beta * margins)": "margins) * beta"},
        ),
        Mistake(say("The minus sign before the log is missing."), {"losses = -": "losses = "}),
        Mistake(
            say("The log is missing. Take the log of the sigmoid, with `F.logsigmoid`."),
            {"F.logsigmoid(": "torch.sigmoid("},
        ),
        Mistake(
            say("The losses are added up. Take their mean."), {"losses.mean()": "losses.sum()"}
        ),
        SIGMOID_ROUNDS,
    ],
)

LEFT_OFF = Mistake(
    say(
        "The adapters are left switched off, so training would have nothing to change. Leave them "
        "switched on."
    ),
    {"(model, True)": "(model, False)"},
)
KEEPS_GRADIENTS = Mistake(
    say(
        "The model runs with gradients. The reference's numbers are constants, so use `with "
        "torch.no_grad():`."
    ),
    {"no_grad": "enable_grad"},
)
ALL_AT_ONCE = Mistake(
    say(
        "The model reads more than batch_size pairs at a time. A real dataset would not fit in "
        "memory."
    ),
    {"(pairs, batch_size)": "(pairs, len(pairs))"},
)


def references_of(pairs: list[Any], **options: int) -> Case:
    def run(part: Any) -> Any:
        return call(part.add_reference, with_new_adapters(part), copy.deepcopy(pairs), **options)

    if not options:
        return Case(say("a model with new adapters, and the pairs {pairs}", pairs=pairs), run)
    about = say(
        "a model with new adapters, and the pairs {pairs}, with batch_size={batch_size}",
        pairs=pairs,
        **options,
    )
    return Case(about, run)


def state_afterwards(part: Any) -> None:
    model = tuned_llama(part)
    part.add_reference(model, copy.deepcopy(PAIRS))
    attention = model.blocks[0].attention
    require(attention.w_q.enabled and attention.w_v.enabled, LEFT_OFF.hint)


def in_little_memory(part: Any) -> None:
    model = tuned_llama(part)
    passes: list[tuple[int, bool]] = []
    model.token.register_forward_pre_hook(
        lambda _, ids: passes.append((len(ids[0]), torch.is_grad_enabled()))
    )
    part.add_reference(model, copy.deepcopy(PAIRS * 2), batch_size=2)
    for n_answers, has_gradients in passes:
        require(not has_gradients, KEEPS_GRADIENTS.hint)
        require(n_answers <= 4, ALL_AT_ONCE.hint)


ADD_REFERENCE = Step(
    "add_reference",
    "20",
    needs=["pair_log_probs"],
    cases=[
        references_of(PAIRS[:2]),
        references_of(PAIRS, batch_size=2),
        Case(say("the state of the adapters afterwards"), state_afterwards),
        Case(say("6 pairs, with batch_size=2"), in_little_memory),
    ],
    mistakes=[
        Mistake(
            say("Each pair gets the numbers of its whole batch. Give it only its own row."),
            {"(pair, row))": "(pair, reference))"},
        ),
        LEFT_OFF,
        KEEPS_GRADIENTS,
        ALL_AT_ONCE,
    ],
)


def loss_on(pairs: list[Any], **options: float) -> Case:
    def run(part: Any) -> Observation:
        reference = numbers(len(pairs), 2) - 6
        batch = [(pair, row.clone()) for pair, row in zip(copy.deepcopy(pairs), reference)]
        return observe(part.preference_loss, tuned_llama(part), batch, **options)

    if not options:
        return Case(
            say("the pairs {pairs}, and invented numbers as their reference", pairs=pairs), run
        )
    about = say(
        "the pairs {pairs}, and invented numbers as their reference, with beta={beta}",
        pairs=pairs,
        **options,
    )
    return Case(about, run)


PREFERENCE_LOSS = Step(
    "preference_loss",
    "20",
    needs=["pair_log_probs", "dpo_loss"],
    cases=[loss_on(PAIRS[:1]), loss_on(PAIRS[1:], beta=0.7), loss_on(PAIRS, beta=0.4)],
    mistakes=[
        Mistake(
            say("beta has no effect. Pass it on to `dpo_loss`."),
            {", beta)": ", 0.1)"},
        ),
        Mistake(
            say("`dpo_loss` gets the reference first. The model's own log-probabilities go first."),
            {"dpo_loss(log_probs, reference": "dpo_loss(reference, log_probs"},
        ),
        Mistake(
            say(
                "The reference is computed again, which costs another pass through the model at "
                "every step. Use the numbers that are in the batch."
            ),
            {"for _, row in batch": "for _, row in add_reference(model, pairs)"},
        ),
        Mistake(
            say("No gradient reaches the model. Only the reference is computed without gradients."),
            {"pair_log_probs(model, pairs)": "pair_log_probs(model, pairs).detach()"},
        ),
    ],
)

PART = Part(
    "preferences", [ANSWER_LOG_PROBS, PAIR_LOG_PROBS, DPO_LOSS, ADD_REFERENCE, PREFERENCE_LOSS]
)
