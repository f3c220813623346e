"""Real GPT-2 weights in our GPT-2."""

from pathlib import Path

from course_utils.data.byte_pair import BytePairTokenizer
from course_utils.language import say
from course_utils.models.catalogue import GPT2_SMALL
from course_utils.models.checkpoints.gpt2_tokenizer import read_gpt2_tokenizer
from course_utils.models.checkpoints.names import GPT2_NAMES, Weights, spell_out, to_ours
from course_utils.models.checkpoints.reading import (
    Settings,
    Supported,
    read_config,
    read_fields,
)
from course_utils.models.checkpoints.weights import (
    assemble,
    check_tied,
    read_weights,
    with_both_names,
)
from course_utils.models.gpt2 import GPT2, GPT2Config
from course_utils.models.hub import fetch_weights, settings_folder

# The fields of config.json, as {ours: theirs}.
GPT2_FIELDS = {
    "vocab_size": "vocab_size",
    "d_model": "n_embd",
    "n_heads": "n_head",
    "n_layers": "n_layer",
    "max_length": "n_positions",
    "eps": "layer_norm_epsilon",
}
SUPPORTED: Supported = {
    "model_type": ["gpt2"],
    "activation_function": ["gelu_new", "gelu_pytorch_tanh"],  # two names for one formula
    "scale_attn_weights": [True],
    "scale_attn_by_inverse_layer_idx": [False],
    "tie_word_embeddings": [True],
    "is_causal": [True],
}


def load_gpt2(name: str | Path = GPT2_SMALL) -> tuple[GPT2, BytePairTokenizer]:
    """GPT-2 in eval mode and its tokeniser, from a hub name or a folder."""
    folder = settings_folder(name)
    stored = read_config(folder, SUPPORTED)
    config = _our_config(folder, stored)
    tokenizer = read_gpt2_tokenizer(folder, stored)
    fetch_weights(name, folder)
    weights = to_ours(_their_weights(folder), spell_out(GPT2_NAMES, config.n_layers))
    model = assemble(lambda: GPT2(config), weights)
    model.output.weight = model.token.weight  # loading gave each its own Parameter: tie them again
    return model, tokenizer


def _our_config(folder: Path, stored: Settings) -> GPT2Config:
    fields = read_fields(folder, stored, GPT2_FIELDS)
    d_ff = stored.get("n_inner") or 4 * fields["d_model"]

    end_id = stored.get("eos_token_id", GPT2Config.end_id)
    if isinstance(end_id, list) and len(end_id) == 1:
        end_id = end_id[0]
    if not isinstance(end_id, int):
        raise ValueError(
            say(
                "The checkpoint's config.json has eos_token_id = {end_id!r}. The course needs "
                "exactly one token that ends a text.",
                end_id=end_id,
            )
        )

    # A model with a smaller vocabulary often keeps GPT-2's bos_token_id, which names no token.
    start_id = stored.get("bos_token_id")
    if start_id == end_id or start_id not in range(fields["vocab_size"]):
        start_id = None
    return GPT2Config(**fields, d_ff=d_ff, end_id=end_id, start_id=start_id)


def _their_weights(folder: Path) -> Weights:
    """The tensors, under the names that `transformers` gives them in a model with a head."""
    weights = {}
    for key, tensor in read_weights(folder).items():
        if key.endswith((".attn.bias", ".attn.masked_bias")):  # older files store the causal mask
            continue
        if key.startswith(("wte.", "wpe.", "h.", "ln_f.")):  # the model was saved without a head
            key = f"transformer.{key}"
        weights[key] = tensor

    # The output layer is the token table.
    tied_names = ("lm_head.weight", "transformer.wte.weight")
    check_tied(weights, *tied_names)
    return with_both_names(weights, tied_names)
