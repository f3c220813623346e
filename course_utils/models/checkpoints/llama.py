"""Real Llama weights, such as SmolLM2's, in our Llama."""

from pathlib import Path

from course_utils.data.chat import ChatTokenizer
from course_utils.language import say
from course_utils.layers.rotary import RopeScaling
from course_utils.models.catalogue import SMOLLM2
from course_utils.models.checkpoints.llama_tokenizer import read_llama_tokenizer
from course_utils.models.checkpoints.names import LLAMA_NAMES, Weights, spell_out, to_ours
from course_utils.models.checkpoints.reading import (
    Settings,
    Supported,
    check_settings,
    read_config,
    read_fields,
    read_optional_json,
)
from course_utils.models.checkpoints.weights import (
    assemble,
    check_tied,
    read_weights,
    with_both_names,
)
from course_utils.models.hub import fetch_weights, settings_folder
from course_utils.models.llama import Llama, LlamaConfig

# The fields of config.json, as {ours: theirs}.
LLAMA_FIELDS = {
    "vocab_size": "vocab_size",
    "d_model": "hidden_size",
    "n_heads": "num_attention_heads",
    "n_layers": "num_hidden_layers",
    "d_ff": "intermediate_size",
    "max_length": "max_position_embeddings",
    "eps": "rms_norm_eps",
}
LLAMA_3_SCALING_FIELDS = {
    "factor": "factor",
    "original_length": "original_max_position_embeddings",
    "few_turns": "low_freq_factor",
    "many_turns": "high_freq_factor",
}
# What `transformers` takes a missing field to be.
DEFAULTS = {
    "max_position_embeddings": 2048,
    "rms_norm_eps": 1e-6,
    "rope_theta": 10_000.0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
SUPPORTED: Supported = {
    "model_type": ["llama"],
    "hidden_act": ["silu", "swish"],  # two names for one formula
    "is_causal": [True],
    "partial_rotary_factor": [None, 1],
    "rope_interleaved": [False],
    "sliding_window": [None],
    "attention_chunk_size": [None],
}
SUPPORTED_ROPE: Supported = {
    "rope_type": ["default", "linear", "llama3"],
    "partial_rotary_factor": [None, 1],
}


def load_llama(name: str | Path = SMOLLM2) -> tuple[Llama, ChatTokenizer]:
    """A Llama in eval mode and in float32, and its tokeniser, from a hub name or a folder."""
    folder = settings_folder(name)
    stored = DEFAULTS | read_config(folder, SUPPORTED)
    config = _our_config(folder, stored)
    tokenizer = read_llama_tokenizer(folder, stored)
    fetch_weights(name, folder)
    weights = to_ours(_their_weights(folder, config), spell_out(LLAMA_NAMES, config.n_layers))
    model = assemble(lambda: Llama(config), weights)
    if config.tied:
        model.output.weight = model.token.weight  # loading gave each its own Parameter
    return model, tokenizer


def _our_config(folder: Path, stored: Settings) -> LlamaConfig:
    fields = read_fields(folder, stored, LLAMA_FIELDS)
    rope_base, rope_scaling = _rope_settings(folder, stored)
    end_ids = _end_ids(folder, stored)
    start_id = stored["bos_token_id"]
    if start_id not in range(fields["vocab_size"]):
        start_id = end_ids[0]
    return LlamaConfig(
        **fields,
        n_kv_heads=stored.get("num_key_value_heads") or fields["n_heads"],
        d_head=stored.get("head_dim"),
        tied=bool(stored.get("tie_word_embeddings")),
        attention_bias=bool(stored.get("attention_bias")),
        mlp_bias=bool(stored.get("mlp_bias")),
        rope_base=rope_base,
        rope_scaling=rope_scaling,
        start_id=start_id,
        end_ids=end_ids,
    )


def _rope_settings(folder: Path, stored: Settings) -> tuple[float, RopeScaling | None]:
    """Version 4 of `transformers` writes rope_theta and rope_scaling, and 5 rope_parameters."""
    field = "rope_scaling" if stored.get("rope_scaling") else "rope_parameters"
    rope = {"rope_theta": stored["rope_theta"]} | (stored.get(field) or {})
    rope.setdefault("rope_type", rope.get("type", "default"))
    check_settings(f"config.json, in {field},", rope, SUPPORTED_ROPE)
    base = read_fields(folder, rope, {"base": "rope_theta"})["base"]
    if rope["rope_type"] == "linear":
        return base, RopeScaling(**read_fields(folder, rope, {"factor": "factor"}))
    if rope["rope_type"] == "llama3":
        return base, RopeScaling(**read_fields(folder, rope, LLAMA_3_SCALING_FIELDS))
    return base, None


def _end_ids(folder: Path, stored: Settings) -> tuple[int, ...]:
    """A chat model may name the token that ends its turn only in generation_config.json."""
    end_ids = read_optional_json(folder / "generation_config.json").get("eos_token_id")
    if end_ids is None:
        end_ids = stored["eos_token_id"]
    listed = end_ids if isinstance(end_ids, list) else [end_ids]
    if not listed or any(end_id not in range(stored["vocab_size"]) for end_id in listed):
        raise ValueError(
            say(
                "The checkpoint has eos_token_id = {end_ids!r}. The course needs a token of the "
                "vocabulary that ends a text, or a list of them.",
                end_ids=end_ids,
            )
        )
    return tuple(listed)


def _their_weights(folder: Path, config: LlamaConfig) -> Weights:
    """The tensors, under the names that `transformers` gives them in a model with a head."""
    weights = {}
    for key, tensor in read_weights(folder).items():
        if key.endswith(".rotary_emb.inv_freq"):  # older files store RoPE's frequencies
            continue
        if key.startswith(("embed_tokens.", "layers.", "norm.")):  # it was saved without a head
            key = f"model.{key}"
        weights[key] = tensor
    if not config.tied:
        return weights
    tied_names = ("lm_head.weight", "model.embed_tokens.weight")
    check_tied(weights, *tied_names)
    return with_both_names(weights, tied_names)
