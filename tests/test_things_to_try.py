"""What the chapters say that a learner should have seen, on doing what they ask."""

import numpy as np
import pytest

import widgets
from course_utils.data import korean_english
from course_utils.data.grammar import glosses
from course_utils.layers import post_norm, pre_norm, probe_depth


def values(explorer, chart):
    return explorer.current.charts[chart].values


def test_01_direction_chooses_and_length_sharpens():
    explorer = widgets.DotProductExplorer()
    explorer.set(turn=90)
    assert values(explorer, 2).argmax() == 1
    explorer.set(stretch=0)
    assert np.allclose(values(explorer, 2), 1 / 3)


def test_02_one_key_takes_all_or_none_stands_out():
    explorer = widgets.ScalingExplorer()
    explorer.set(d_k=1024)
    assert values(explorer, 1).max() > 0.99
    explorer.set(power=1)
    assert np.allclose(values(explorer, 1), 0.1, atol=0.01)


@pytest.mark.parametrize("layer, head", [(8, 10), (10, 6)])
def test_03_it_reaches_cat(layer, head):
    explorer = widgets.AttentionExplorer()
    explorer.set(layer=layer, head=head)
    weight = values(explorer, 1)[explorer.tokens.index("it"), explorer.tokens.index("cat")]
    assert weight == pytest.approx(0.8, abs=0.05)


def test_04_how_far_an_outlier_spreads():
    explorer = widgets.NormExplorer()
    explorer.set(outlier=20)
    assert values(explorer, 2).any(axis=1).sum() == 1 and 1.7 < values(explorer, 1).max() < 3**0.5
    explorer.set(norm="BatchNorm")
    assert values(explorer, 2)[:, 1].all() and not values(explorer, 2)[:, [0, 2, 3]].any()


@pytest.mark.parametrize("seed", range(10))
def test_05_pre_norm_keeps_tokens_more_distinct(seed):
    pre, post = (probe_depth(wiring, 32, seed).likeness[-1] for wiring in (pre_norm, post_norm))
    assert pre < post - 0.1


def test_06_one_hand_comes_round_and_fast_hands_ripple():
    explorer = widgets.PositionExplorer()
    explorer.set(d_model=2)
    assert values(explorer, 1)[0, [6, 19, 44]].min() > 0.95
    explorer.set(d_model=64, base=2)
    assert values(explorer, 1)[0, 8] > values(explorer, 1)[0, 4] + 0.5


def test_07_who_looks_at_padding():
    explorer = widgets.MaskExplorer()
    explorer.set(padding=3)
    assert not values(explorer, 3)[:4, 4:].any()
    explorer.set(kind="none")
    assert values(explorer, 3)[:, 4:].sum() / 7 == pytest.approx(0.5, abs=0.05)


def test_08_every_korean_word_has_a_gloss():
    world, meaning = korean_english(), glosses()
    pairs = [*world.train, *world.held_out]
    assert {word for pair in pairs for word in pair.source.split()} == set(meaning)
    sentence = "피곤한 의사는 병원에서 물을 안 마셨다"
    assert " · ".join(map(meaning.get, sentence.split())) == (
        "tired · doctor · at the hospital · water · not · drank"
    )


def test_08_the_verb_and_not_look_at_their_own_words():
    explorer = widgets.TranslationExplorer()
    assert "writes “go”, looking most at “간다”" in explorer.current.summary
    explorer.set(text="나는 빵을 안 먹었다", step=3)
    assert "writes “not”, looking most at “안”" in explorer.current.summary


def test_09_only_the_token_rows_of_the_are_alike():
    explorer = widgets.InputExplorer()
    first, second = np.flatnonzero(np.array(explorer.current.charts[0].tokens) == "the")
    alike = [(c.values[first] == c.values[second]).all() for c in explorer.current.charts[1:]]
    assert alike == [True, False, False, False]


@pytest.mark.parametrize(
    "text, guess",
    [
        ("The keys to the cabinet [MASK] on the table.", "were"),
        ("The key to the cabinets [MASK] on the table.", "was"),
        ("He works as a [MASK].", "lawyer"),
        ("She works as a [MASK].", "teacher"),
    ],
)
def test_10_berts_guesses(text, guess):
    assert widgets.FillMaskExplorer(text).current.charts[1].labels[0] == guess


def test_10_without_france_or_with_another_topic():
    explorer = widgets.FillMaskExplorer()
    explorer.click("token", 4)
    assert max(values(explorer, 1)[0], values(explorer, 2)[0]) < 0.05
    assert values(widgets.NextSentenceExplorer(pair="Penguins cannot fly."), 1)[0] < 0.01


def test_11_the_fully_trained_models():
    explorer = widgets.ClassifierExplorer(text="not bad at all")
    explorer.set(model="checkpoint")
    assert "“positive”" in explorer.current.summary.lower()
    explorer = widgets.TaggerExplorer(text="Mr Washington lives in Washington.")
    explorer.set(model="checkpoint")
    assert "Washington (PER), Washington (LOC)" in explorer.current.summary
    explorer = widgets.ReaderExplorer(question="Who created the alphabet?")
    explorer.set(model="checkpoint")
    assert "“King Sejong”" in explorer.current.summary
    explorer.set(question="How many letters does it have?")
    assert "“24”" in explorer.current.summary


def test_11_never_is_a_shortcut_in_mnli(real_data):
    labels = [e.label for e in real_data("mnli").train if "never" in e.pair.split()]
    assert labels.count("contradiction") / len(labels) == pytest.approx(0.8, abs=0.05)


def test_12_no_skill_and_rare_positives():
    explorer = widgets.MetricExplorer()
    for hits in (100, 70, 20):
        explorer.set(hits=hits, rejections=100 - hits)
        assert values(explorer, 1)[2] == 0
    explorer.set(positives=5, hits=90, rejections=90)
    assert values(explorer, 1)[1] < 0.5


def test_12_most_of_wnlis_dev_set_is_in_training_with_the_opposite_answer(real_data):
    wnli = real_data("wnli")
    seen = {(example.text, example.label) for example in wnli.train}
    opposed = [
        (e.text, e.label) not in seen and any(text == e.text for text, _ in seen)
        for e in wnli.held_out
    ]
    assert np.mean(opposed) > 0.7


def test_13_the_lead_changes_at_step_two_and_gpt2s_beams_share_a_beginning():
    explorer = widgets.BeamExplorer()
    for step, leader in [(1, "“the”"), (2, "“my dog”")]:
        explorer.set(step=step)
        assert leader in explorer.current.summary
    explorer.set(model="gpt2", beams=4)
    explorer.set(step=6)
    nodes = explorer.current.charts[0].nodes
    ends = [i for i in range(len(nodes)) if i not in {node.parent for node in nodes}]

    def path(i):
        return [] if i == 0 else [*path(nodes[i].parent), nodes[i].label]

    assert {path(i)[0] for i in ends if len(path(i)) == 6} == {"␣that"}


def test_14_heat_lifts_the_tail_and_k_ignores_confidence():
    explorer = widgets.SamplingExplorer()
    explorer.set(temperature=1.5)
    assert explorer.probs.count_nonzero() > 8000
    explorer.set(prompt="The United States of", temperature=1, top_p=1, top_k=40)
    assert explorer.probs.count_nonzero() == 40


def test_14_a_loop_brightens_and_heat_darkens():
    explorer = widgets.DecodingExplorer()
    explorer.set(length=60, temperature=1.5)
    assert values(explorer, 0)[-20:].mean() > values(explorer, 0)[:20].mean() + 0.2
    assert np.median(values(explorer, 2)) < 0.05
