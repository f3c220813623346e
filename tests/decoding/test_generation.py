import itertools
import math
import random

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from course_utils.decoding import TableModel, diversity, generate, repetition
from course_utils.decoding.repetition import block_repeats
from course_utils.models import (
    GPT2,
    GPT2_SMALL,
    GivenSource,
    GPT2Config,
    Transformer,
    TransformerConfig,
)
from course_utils.models.hub import checkpoint_folder

PROMPTS = [
    "Hello", "The weather today is", "def add(a, b):", "나는 학교에", "1, 2, 3,",
    "My favourite food is", "In the year 1443,", "Q: Why is the sky blue?\nA:", "Dear Sir,",
    "The train left the station and", "Thank you for reading.", "To make bread, first",
    "Scientists have found that", "It was raining, so", "The rules of chess",
    "All rights reserved.", "Follow us on Twitter", "She opened the door and saw a",
    "Click here to subscribe.", "The United States of",
]  # fmt: skip
NOTHING = torch.zeros(1, 0, dtype=torch.long)


@pytest.fixture(scope="module")
def oracle():
    return transformers.GPT2LMHeadModel.from_pretrained(checkpoint_folder(GPT2_SMALL)).eval()


@pytest.fixture
def small():
    torch.manual_seed(0)
    model = GPT2(GPT2Config(9, 16, 2, 2, 32, max_length=16, end_id=0)).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return model


@pytest.mark.parametrize("beams, penalty, ngram", [(1, 1.0, 0), (4, 1.0, 0), (3, 0.0, 2)])
@pytest.mark.parametrize(
    "prompts",
    [
        pytest.param(PROMPTS[::4], id="five"),
        pytest.param(PROMPTS, id="twenty", marks=pytest.mark.thorough),
    ],
)
def test_the_same_tokens_as_transformers(gpt2, oracle, prompts, beams, penalty, ngram):
    model, tokenizer = gpt2
    settings = {"num_beams": beams, "length_penalty": penalty, "no_repeat_ngram_size": ngram}
    for prompt in prompts:
        ids = tokenizer.ids(prompt)
        ours = generate(model, ids, 12, beams, length_penalty=penalty, no_repeat_ngram=ngram)
        theirs = oracle.generate(ids, max_new_tokens=12, pad_token_id=model.end_id, **settings)
        assert ours.tolist() == theirs.tolist(), prompt


@pytest.mark.parametrize(
    "options", [{}, {"beams": 3}, {"beams": 4, "length_penalty": 2.0}, {"top_p": 0.9, "seed": 1}]
)
def test_cached_equals_uncached(small, options):
    ids = torch.randint(1, 9, (5, 3))
    assert torch.equal(
        generate(small, ids, 12, **options), generate(small, ids, 12, use_cache=False, **options)
    )


@pytest.mark.parametrize("beams", [1, 3])
def test_a_batch_equals_its_rows_alone(small, beams):
    ids = torch.randint(1, 9, (8, 2))
    for prompt, row in zip(ids, generate(small, ids, 10, beams)):
        alone = generate(small, prompt[None], 10, beams)[0]
        assert torch.equal(row[: len(alone)], alone) and not row[len(alone) :].any()


@pytest.mark.parametrize("beams", [1, 3])
def test_the_translator_decodes_through_the_same_interface(beams):
    torch.manual_seed(0)
    model = Transformer(TransformerConfig(12, 16, 2, 2, 16)).eval()
    source, start = torch.tensor([[5, 6, 7], [8, 0, 0]]), torch.ones(2, 1).long()
    together = generate(GivenSource(model, source), start, 6, beams)
    alone = generate(GivenSource(model, source[1:, :1]), start[:1], 6, beams, use_cache=False)
    assert together[1, : alone.shape[1]].tolist() == alone[0].tolist()


@given(st.integers(0, 9999), st.sampled_from([0.0, 0.6, 1.0, 2.0]))
def test_a_beam_as_wide_as_the_tree_is_exhaustive_search(seed, exponent):
    rng, table = random.Random(seed), {}
    prefixes = [words for n in range(4) for words in itertools.product("ab", repeat=n)]
    for words in prefixes[:7]:
        weights = {word: rng.random() + 0.01 for word in ("a", "b", "<end>")}
        table[" ".join(words)] = {word: w / sum(weights.values()) for word, w in weights.items()}

    def score(words):
        steps = [*words, "<end>"][:3]
        total = sum(math.log(table[" ".join(steps[:i])][word]) for i, word in enumerate(steps))
        return total / len(steps) ** exponent

    model = TableModel(table)
    found = model.decode(generate(model, NOTHING, 3, 27, length_penalty=exponent)[0])
    assert found == " ".join(max(prefixes, key=score))


@pytest.mark.parametrize("exponent, expected", [(0, "a"), (1, "b b b b b")])
def test_the_length_penalty(exponent, expected):
    """Log-probability -2 at length 2 against -3 at length 6, counting the end token."""
    others = {f"w{i}": (1 - math.exp(-2) - math.exp(-3)) / 100 for i in range(100)}
    table = {"": {"a": math.exp(-2), "b": math.exp(-3), **others}}
    model = TableModel(table | {" ".join("b" * n): {"b": 1.0} for n in range(1, 5)})
    assert model.decode(generate(model, NOTHING, 8, 103, length_penalty=exponent)[0]) == expected


def test_an_empty_prompt_works(gpt2):
    model, tokenizer = gpt2
    started = generate(model, torch.tensor([[model.start_id]]), 4)
    assert torch.equal(generate(model, tokenizer.ids(""), 4), started[:, 1:])


@pytest.mark.parametrize("length, beams", [(16, 1), (15, 1), (16, 2), (15, 2)])
def test_the_context_limit_stops_with_a_note(small, length, beams):
    with pytest.warns(UserWarning, match="limit of 16 tokens"):
        assert generate(small, torch.ones(1, length).long(), 5, beams).shape == (1, 16)


def test_bad_requests_are_refused(small):
    with pytest.raises(ValueError, match="17 tokens. The limit is 16"):
        generate(small, torch.ones(1, 17).long(), 1)
    with pytest.raises(ValueError, match="does not sample"):
        generate(small, NOTHING, 1, beams=2, top_k=3)
    with pytest.raises(ValueError, match="beams must be"):
        generate(small, NOTHING, 1, beams=0)


def test_a_seed_repeats_a_sample_and_each_step_is_streamed(gpt2):
    (model, tokenizer), seen = gpt2, []
    ids = tokenizer.ids("Once")
    first = generate(model, ids, 6, temperature=1.0, seed=3, on_step=seen.append)
    assert torch.equal(first, generate(model, ids, 6, temperature=1.0, seed=3))
    assert not torch.equal(first, generate(model, ids, 6, temperature=1.0, seed=4))
    assert [step.tolist() for step in seen] == [first[:, :n].tolist() for n in range(2, 8)]


def test_repetition_diversity_and_blocking():
    assert repetition([1, 2, 1, 2, 1], n=2) == 0.5 and repetition([1]) == 0
    assert diversity([[1, 2, 3], [1, 2, 4]]) == 0.75
    ids = torch.tensor([[1, 2, 1]])
    banned = [block_repeats(torch.zeros(1, 4), ids, n)[0].isinf().tolist() for n in (1, 2, 5)]
    assert banned == [[0, 1, 1, 0], [0, 0, 1, 0], [0, 0, 0, 0]]
