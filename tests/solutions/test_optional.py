"""What the solutions do beyond the checks: other people's files, and inputs at the limits."""

import math

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

from course_utils.checker import fill, numbers
from course_utils.lessons.ch14.exercises import my_top_p
from course_utils.models import quantise
from course_utils.solutions import (
    bert,
    bpe,
    decoding,
    fine_tuning,
    gpt,
    inference,
    llama,
    lora,
    positions,
    preferences,
    pretraining,
    training,
    wordpiece,
)
from tests.learner_folders import give_tuned_adapters
from tests.small_checkpoints import PIECES, STORY, edit_json, small_bert, small_gpt2, small_llama

IDS = torch.tensor([[3, 1, 4, 1, 5, 9, 2, 6]])
SIZES = {"vocab_size": 11, "d_model": 8, "n_heads": 2, "n_layers": 2, "d_ff": 6, "max_length": 8}


def new_llama(**changes):
    return fill(llama.Llama(llama.LlamaConfig(**SIZES | {"n_kv_heads": 1} | changes))).eval()


def tuned_llama():
    return give_tuned_adapters(lora, new_llama())


@pytest.mark.parametrize("keep", [decoding.keep_top_p, my_top_p])
def test_a_top_p_of_1_keeps_every_token(keep):
    probs = decoding.apply_temperature(torch.tensor([-92.0, -90.0, -91.0, -93.0]), 0.05)
    assert probs.all() and probs.max() == 1  # the others are too small to change a float32 sum
    assert_close(keep(probs, 1.0), probs, atol=0, rtol=1e-5)


@pytest.mark.parametrize("penalty", [1000, 1000.0, -1000])
def test_a_length_penalty_that_would_overflow_is_named(penalty):
    with pytest.raises(ValueError, match=f"length_penalty of {penalty}"):
        decoding.beam_search(lambda _: numbers(5), [1], 0, 8, length_penalty=penalty)


def test_no_examples_are_refused():
    for run in (training.train, training.evaluate):
        with pytest.raises(ValueError, match="no examples"):
            run(new_llama(), [], lora.answer_loss)
    with pytest.raises(ValueError, match="no labels"):
        fine_tuning.accuracy([], [])


def read_with_a_cache(ids):
    cached = inference.CachedModel(new_llama())
    cached(ids[0, :5].tolist())
    return cached(ids[0].tolist())


@pytest.mark.parametrize(
    "read",
    [
        lambda ids: new_llama()(ids),
        read_with_a_cache,
        lambda ids: gpt.GPT(gpt.GPTConfig(**SIZES))(ids),
        lambda ids: bert.Bert(bert.BertConfig(**SIZES))(ids, ids * 0, ids > 0),
        lambda ids: positions.SinusoidalEmbedding(11, 8, max_length=8)(ids),
    ],
)
def test_a_text_above_max_length_is_refused(read):
    assert read(IDS).isfinite().all()
    with pytest.raises(ValueError, match="8 tokens at most, not 9"):
        read(torch.ones(1, 9, dtype=torch.long))


@torch.no_grad()
def test_a_long_text_never_has_a_whole_table_of_scores(tmp_path, monkeypatch):
    theirs = small_llama(tmp_path, max_position_embeddings=600)
    ours, ids = llama.load_llama(tmp_path), torch.arange(600)[None] % 97
    attend, n_queries = llama.attend, []

    def counting(q, *others, **options):
        n_queries.append(q.shape[-2])
        return attend(q, *others, **options)

    monkeypatch.setattr(llama, "attend", counting)
    expected = theirs(ids).logits
    assert_close(ours(ids), expected, atol=1e-4, rtol=0)
    assert_close(inference.CachedModel(ours)(ids[0].tolist()), expected[0, -1], atol=1e-4, rtol=0)
    assert max(n_queries) == 256


@pytest.mark.parametrize(
    ("before", "during", "after"),
    [
        ([3, 1], [3, 1, 4, 1], [3, 1, 4, 1, 5]),
        ([3, 1, 4, 1], [3, 7, 8, 2], [3, 1, 4, 1, 5]),
        ([3, 1], [3, 1, 4, 1], [4, 1, 5]),
        ([3, 1], [2, 7, 4, 1], [2, 7, 4, 1, 5]),
    ],
)
def test_a_cached_model_is_right_after_a_stop_between_two_layers(before, during, after):
    def stop(*_):
        raise KeyboardInterrupt

    model = new_llama()
    cached = inference.CachedModel(model)
    cached(before)
    with model.blocks[1].norm_1.register_forward_pre_hook(stop), pytest.raises(KeyboardInterrupt):
        cached(during)
    assert_close(cached(after), model(torch.tensor([after]))[0, -1])


def test_a_llama_that_transformers_saved(tmp_path):
    theirs = small_llama(tmp_path, rope_parameters={"rope_type": "default", "rope_theta": 30.0})
    ours = llama.load_llama(tmp_path)
    assert ours.config.rope_base == 30
    assert_close(ours(IDS), theirs(IDS).logits)


def test_a_gpt2_and_a_tokeniser_that_transformers_saved(tmp_path):
    theirs = small_gpt2(tmp_path)
    assert_close(gpt.load_gpt2(tmp_path)(IDS), theirs(IDS).logits)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path / "saved")
    assert bpe.load_tokenizer(tmp_path / "saved").encode(STORY) == tokenizer.encode(STORY)


@pytest.mark.parametrize("kind", ["BertForSequenceClassification", "BertForTokenClassification"])
def test_a_bert_that_transformers_saved(kind, tmp_path, capsys):
    expected = small_bert(tmp_path, kind).bert(IDS).last_hidden_state
    assert_close(bert.load_bert(tmp_path)(IDS, IDS * 0, IDS > 0), expected)
    assert ("no pooler" in capsys.readouterr().out) == ("Token" in kind)


def test_a_masked_language_model_that_transformers_saved(tmp_path):
    theirs = small_bert(tmp_path / "tied", "BertForMaskedLM")
    ours = pretraining.load_masked_language_model(tmp_path / "tied")
    assert_close(ours(IDS, IDS * 0, IDS > 0, IDS > 0), theirs(IDS).logits[0])
    small_bert(tmp_path / "untied", "BertForMaskedLM", tie_word_embeddings=False)
    with pytest.raises(ValueError, match="not tied"):
        pretraining.load_masked_language_model(tmp_path / "untied")


def saved_wordpiece(folder, added=(), **settings):
    vocab = {piece: i for i, piece in enumerate(PIECES)}
    tokenizer = transformers.BertTokenizer(vocab=vocab, **settings)
    tokenizer.add_tokens(list(added))
    tokenizer.save_pretrained(folder)
    assert not (folder / "vocab.txt").exists()
    return tokenizer


@pytest.mark.parametrize("lowercase", [True, False])
def test_a_wordpiece_that_transformers_saved(lowercase, tmp_path):
    theirs, text = saved_wordpiece(tmp_path, do_lower_case=lowercase), "The café covids 學校."
    assert wordpiece.load_tokenizer(tmp_path).encode(text)[0] == theirs.encode(text)


@pytest.mark.parametrize(
    "name, value", [("strip_accents", False), ("tokenize_chinese_chars", False), ("added", ["x1"])]
)
def test_a_wordpiece_with_other_rules_is_refused_by_name(name, value, tmp_path):
    saved_wordpiece(tmp_path, do_lower_case=True, **{name: value})
    with pytest.raises(ValueError, match=name):
        wordpiece.load_tokenizer(tmp_path)


@pytest.mark.parametrize(
    "model, cause",
    [({"type": "Unigram"}, "not a WordPiece"), ({"type": "WordPiece", "vocab": {"a": 1}}, "gaps")],
)
def test_a_vocabulary_that_is_no_list_of_word_pieces_is_refused(model, cause, tmp_path):
    edit_json(tmp_path / "tokenizer.json", model=model, added_tokens=[])
    with pytest.raises(ValueError, match=cause):
        wordpiece.load_tokenizer(tmp_path)


LLAMA, GPT2, BERT = (small_llama, llama), (small_gpt2, gpt), (small_bert, bert)


@pytest.mark.parametrize(
    "family, name, value",
    [
        (LLAMA, "rope_parameters", {"rope_type": "linear", "factor": 2.0, "rope_theta": 30.0}),
        (LLAMA, "rope_parameters", {"type": "yarn", "factor": 2.0, "rope_theta": 30.0}),
        (LLAMA, "partial_rotary_factor", 0.5),
        (LLAMA, "head_dim", 6),
        (BERT, "model_type", "roberta"),
        (BERT, "position_embedding_type", "relative_key"),
        (BERT, "is_decoder", True),
        *[(f, "quantization_config", {"quant_method": "fp8"}) for f in (LLAMA, GPT2, BERT)],
    ],
)
def test_a_setting_that_changes_the_numbers_is_refused_by_name(family, name, value, tmp_path):
    write, part = family
    write(tmp_path)
    edit_json(tmp_path / "config.json", **{name: value})
    with pytest.raises(ValueError, match=name):
        part.read_config(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda tensors: {name.replace("w_v", "w_k"): t for name, t in tensors.items()},
        lambda tensors: {name.replace("w_q", "w_o"): t for name, t in tensors.items()},
        lambda tensors: tensors | {"blocks.1.attention.w_v.b": torch.zeros(8, 2)},
        lambda tensors: {name: t for name, t in tensors.items() if name != "scale"},
    ],
)
def test_adapters_with_another_name_or_shape_change_nothing(damage, tmp_path):
    lora.save_adapters(tuned_llama(), tmp_path / "good")
    save_file(damage(load_file(tmp_path / "good")), tmp_path / "bad")
    model = new_llama()
    with pytest.raises(ValueError, match="names or shapes"):
        lora.load_adapters(model, tmp_path / "bad")
    assert not lora.find_adapters(model) and all(p.requires_grad for p in model.parameters())
    lora.load_adapters(model, tmp_path / "good")
    assert_close(model(IDS), tuned_llama()(IDS))


def quantised_in_place(model):
    inference.quantise_layers(model)
    return model


@pytest.mark.parametrize("rounded", [quantised_in_place, quantise])
def test_quantising_keeps_the_tuning_and_merging_is_then_refused(rounded):
    model, tuned = rounded(tuned_llama()), tuned_llama()(IDS)
    with pytest.raises(ValueError, match="is quantised"):
        lora.merge_adapters(model)
    assert len(lora.find_adapters(model)) == 4
    assert (model(IDS) - tuned).abs().max() < (new_llama()(IDS) - tuned).abs().max() / 10


def test_adapters_learn_on_a_quantised_model():
    torch.manual_seed(0)
    model = quantised_in_place(new_llama())
    lora.add_adapters(model)
    history = training.train(model, [([3, 1], [4, 5])], lora.answer_loss, epochs=20, rate=0.02)
    assert history.losses[-1] < history.losses[0] / 2


@pytest.mark.parametrize("enabled", [True, False])
def test_dpo_on_tuned_adapters_starts_at_ln_2(enabled):
    model = tuned_llama()
    lora.switch_adapters(model, enabled)
    scored = preferences.add_reference(model, [([5, 2], [3, 9], [8, 4, 1]), ([4], [6], [2])])
    loss = preferences.preference_loss(model, scored)
    assert loss.requires_grad and loss.item() == pytest.approx(math.log(2))
