"""The checkpoints that the course uses, each pinned to one revision."""

from dataclasses import dataclass

BERT_BASE = "google-bert/bert-base-uncased"
BERT_TINY = "google/bert_uncased_L-2_H-128_A-2"
BERT_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
GPT2_SMALL = "openai-community/gpt2"
DISTILGPT2 = "distilbert/distilgpt2"
BERT_NER = "dslim/bert-base-NER"
DISTILBERT_SQUAD = "distilbert/distilbert-base-cased-distilled-squad"
DISTILBERT_SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Checkpoint:
    revision: str
    megabytes: int
    sha256: str  # of the weights
    tokenizer_files: tuple[str, ...] = ("vocab.txt", "tokenizer_config.json")

    @property
    def files(self) -> tuple[str, ...]:
        return ("config.json", *self.tokenizer_files, "model.safetensors")


CHECKPOINTS = {
    BERT_BASE: Checkpoint(
        "86b5e0934494bd15c9632b12f734a8a67f723594",
        420,
        "68d45e234eb4a928074dfd868cead0219ab85354cc53d20e772753c6bb9169d3",
    ),
    GPT2_SMALL: Checkpoint(
        "607a30d783dfa663caf39e06633721c8d4cfcd7e",
        522,
        "248dfc3911869ec493c76e65bf2fcf7f615828b0254c12b473182f0f81d3a707",
        ("tokenizer.json",),
    ),
    BERT_TINY: Checkpoint(
        "30b0a37ccaaa32f332884b96992754e246e48c5f",
        16,
        "7fb69ad9f6866d8983183c930e33828f326470bf6ad8bbb2ad4ed957a92e9414",
        ("vocab.txt",),
    ),
    BERT_MULTILINGUAL: Checkpoint(
        "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
        681,
        "876f584f15ebf14887dec17539c114bb99a032e96b9e72507a51c41e205337fc",
    ),
    DISTILGPT2: Checkpoint(
        "2290a62682d06624634c1f46a6ad5be0f47f38aa",
        336,
        "e1ff18884359fe8beb795a5f414feb85a6ce3d929ad019c0d958c039d2b94a1b",
        ("tokenizer.json",),
    ),
    BERT_NER: Checkpoint(
        "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
        413,
        "b04492186cfb45a64908487a17a9f8d6ddec3a403ef39db5bca688f0fa702a34",
    ),
    DISTILBERT_SQUAD: Checkpoint(
        "564e9b582944a57a3e586bbb98fd6f0a4118db7f",
        248,
        "f198de8ef6e40aeccd6eaa86e34dde73c3bb4bf0e54003cd182a18c29a1811db",
    ),
    DISTILBERT_SST2: Checkpoint(
        "714eb0fa89d2f80546fda750413ed43d93601a13",
        255,
        "7c3919835e442510166d267fe7cbe847e0c51cd26d9ba07b89a57b952b49b8aa",
    ),
    MINILM: Checkpoint(
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        86,
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    ),
}
REQUIRED = (BERT_BASE, GPT2_SMALL, BERT_TINY)  # enough to run every chapter
