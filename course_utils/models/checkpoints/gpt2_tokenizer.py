"""GPT-2's tokeniser, from a checkpoint's files."""

from pathlib import Path

from course_utils.data.byte_pair import BytePairTokenizer
from course_utils.data.tokenizing import AddedToken, Pipeline, Step
from course_utils.data.tokenizing.byte_characters import BYTE_OF
from course_utils.errors import SetupError
from course_utils.language import say
from course_utils.models.checkpoints.reading import (
    Settings,
    Supported,
    check_settings,
    damaged,
    is_present,
    read_file,
    read_json,
)
from course_utils.models.checkpoints.tokenizer_files import (
    GENERIC_CLASSES,
    check_added_ids,
    naming_damage,
    read_added_tokens,
    read_tokenizer_json,
    read_tokenizer_settings,
    warn_of_tokens_without_embeddings,
)

END_OF_TEXT = "<|endoftext|>"
SUPPORTED_WITHOUT_TOKENIZER_JSON: Supported = {
    "tokenizer_class": [None, "GPT2Tokenizer", "GPT2TokenizerFast"],
    "add_bos_token": [False, None],
    "add_eos_token": [False, None],
}


def read_gpt2_tokenizer(folder: Path, config: Settings) -> BytePairTokenizer:
    """`config` is the checkpoint's config.json."""
    settings = read_tokenizer_settings(folder, config)
    description = read_byte_pair_steps(folder, settings)
    return BytePairTokenizer(build_pipeline(folder, config, settings, description))


def read_byte_pair_steps(folder: Path, settings: Settings) -> Step:
    """The tokeniser's steps: whole from tokenizer.json, or else from the two older files."""
    check_settings("tokenizer_config.json", settings, {"split_special_tokens": [False]})
    description = read_tokenizer_json(folder)
    if description is None:
        check_settings("tokenizer_config.json", settings, SUPPORTED_WITHOUT_TOKENIZER_JSON)
        added_tokens, _ = read_added_tokens(folder, settings, None)
        description = _from_vocab_and_merges(folder, added_tokens)

    prefix_space = settings.get("add_prefix_space")
    is_generic = settings["tokenizer_class"] in GENERIC_CLASSES
    splitter = description.get("pre_tokenizer") or {}
    if prefix_space is not None and splitter.get("type") == "ByteLevel" and not is_generic:
        splitter["add_prefix_space"] = prefix_space
    return description


def build_pipeline(
    folder: Path, config: Settings, settings: Settings, description: Step
) -> Pipeline:
    """Add the checkpoint's tokens, and see that the result agrees with its files and its model."""
    added_tokens, added_ids = read_added_tokens(folder, settings, description)
    with naming_damage(folder / "tokenizer.json"):
        pipeline = Pipeline(description, added_tokens)
    check_added_ids(added_ids, pipeline.id_of)
    warn_of_tokens_without_embeddings(folder, len(pipeline.id_of), config["vocab_size"])
    return pipeline


def _from_vocab_and_merges(folder: Path, added_tokens: list[AddedToken]) -> Step:
    vocab_path, merges_path = folder / "vocab.json", folder / "merges.txt"
    if not is_present(vocab_path):
        raise SetupError(
            say(
                "The checkpoint has no tokenizer.json, and no vocab.json either: looked in "
                "{folder}.",
                folder=folder,
            )
        )
    vocab = read_json(vocab_path)
    merges = read_file(merges_path, _read_merges)

    # Neither file says what kind of BPE it is, or where it ends. The pieces show both.
    added = {token.content for token in added_tokens}
    markers = {piece for piece in vocab if piece.startswith("<") and piece.endswith(">")}
    ordinary = vocab.keys() - added - markers
    byte_pieces = set(BYTE_OF)
    characters = set("".join(ordinary))
    if not characters <= byte_pieces or "Ġ" not in vocab:  # Ġ is the byte of a space
        raise ValueError(
            say(
                "{vocab_path} is not the vocabulary of a byte-level BPE. For any other kind, the "
                "checkpoint needs a tokenizer.json.",
                vocab_path=vocab_path,
            )
        )
    merged = {left + right for left, right in merges}
    never_made = ordinary - byte_pieces - merged
    if never_made:
        raise damaged(
            merges_path,
            say(
                "no merge makes {n_never_made} of the vocabulary's pieces",
                n_never_made=len(never_made),
            ),
        )
    if not merged <= vocab.keys():
        raise damaged(merges_path, say("a merge makes a piece that the vocabulary lacks"))

    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    special = []
    if END_OF_TEXT in vocab:
        special.append({"id": vocab[END_OF_TEXT], "content": END_OF_TEXT, "special": True})
    return {
        "added_tokens": special,
        "pre_tokenizer": dict(byte_level),
        "model": {"type": "BPE", "vocab": vocab, "merges": merges},
        "decoder": byte_level,
    }


def _read_merges(path: Path) -> list[tuple[str, str]]:
    """Each line holds two pieces that are joined into one. The first line may give a version."""
    merges = []
    for line in path.read_text("utf-8-sig").split("\n"):
        if line and not line.startswith("#version"):
            left, right = line.split(" ")
            merges.append((left, right))
    return merges
