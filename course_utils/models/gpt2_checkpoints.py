"""Real GPT-2 weights in our GPT-2."""

from pathlib import Path

import tokenizers

from course_utils.data.byte_pair import BytePairTokenizer
from course_utils.models.catalogue import GPT2_SMALL
from course_utils.models.gpt2 import GPT2, GPT2Config
from course_utils.models.hub import checkpoint_folder
from course_utils.models.weights import assemble, check_settings, read_file, read_json, read_weights

RENAMES = [
    (r"^transformer\.", ""),
    (r"^wte", "token"),
    (r"^wpe", "position"),
    (r"^h\.", "blocks."),
    (r"ln_f", "norm"),
    (r"ln_", "norm_"),
    (r"attn\.c_attn", "attention.w_qkv"),
    (r"attn\.c_proj", "attention.w_o"),
    (r"mlp\.c_fc", "feed_forward.w_1"),
    (r"mlp\.c_proj", "feed_forward.w_2"),
]
UNUSED = r"\.attn\.(masked_)?bias$|^lm_head\."  # the causal mask, and a copy of the token table


def load_gpt2(name: str | Path = GPT2_SMALL) -> tuple[GPT2, BytePairTokenizer]:
    """GPT-2 in eval mode and its tokeniser, from a hub name or a folder."""
    folder = checkpoint_folder(name)
    stored = read_json(folder / "config.json")
    check_settings(
        stored,
        model_type="gpt2",
        activation_function="gelu_new",
        scale_attn_weights=True,
        scale_attn_by_inverse_layer_idx=False,
        tie_word_embeddings=True,
    )
    config = GPT2Config(
        vocab_size=stored["vocab_size"],
        d_model=stored["n_embd"],
        n_heads=stored["n_head"],
        n_layers=stored["n_layer"],
        d_ff=stored.get("n_inner") or 4 * stored["n_embd"],
        max_length=stored["n_positions"],
        eps=stored["layer_norm_epsilon"],
        end_id=stored["eos_token_id"],
    )
    weights = {}
    for key, tensor in read_weights(folder, RENAMES, UNUSED).items():
        if ".w_" in key and key.endswith("weight"):
            tensor = tensor.T  # stored as (in, out), where nn.Linear has (out, in)
        if "w_qkv" in key:  # three matrices stored as one
            for letter, part in zip("qkv", tensor.chunk(3)):
                weights[key.replace("qkv", letter)] = part.t().contiguous().t()
        else:
            weights[key] = tensor
    model = assemble(lambda: GPT2(config), weights | {"output.weight": weights["token.weight"]})
    model.output.weight = model.token.weight  # loading gave each its own Parameter: tie them again
    backend = read_file(folder / "tokenizer.json", lambda p: tokenizers.Tokenizer.from_file(str(p)))
    return model, BytePairTokenizer(backend)
