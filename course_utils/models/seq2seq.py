"""The encoder-decoder of 2017."""

import math
from dataclasses import dataclass

from torch import Tensor, nn

from course_utils.data.vocabulary import EOS, PAD, SOS
from course_utils.layers import (
    DecoderBlock,
    EncoderBlock,
    KVCache,
    padding_mask,
    sinusoidal_positions,
)
from course_utils.layers.masks import mask_for_new_tokens
from course_utils.models.common import check_ids


@dataclass(frozen=True)
class TransformerConfig:
    """The sizes of an encoder-decoder. Both languages share one vocabulary."""

    vocab_size: int
    d_model: int = 64
    n_heads: int = 4
    n_layers: int = 2
    d_ff: int = 128
    dropout: float = 0.0
    max_length: int = 256


class SinusoidalEmbedding(nn.Module):
    """Token vectors, scaled up by √d_model, plus the fixed position vectors."""

    positions: Tensor

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.token = nn.Embedding(config.vocab_size, config.d_model)
        nn.init.normal_(self.token.weight, std=config.d_model**-0.5)
        self.register_buffer("positions", sinusoidal_positions(config.max_length, config.d_model))
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, ids: Tensor) -> Tensor:  # (batch, seq)
        check_ids(ids, len(self.positions))
        x = self.token(ids) * math.sqrt(self.token.embedding_dim) + self.positions[: ids.shape[1]]
        return self.dropout(x)  # (batch, seq, d_model)


class Transformer(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config = config
        sizes = config.d_model, config.n_heads, config.d_ff, config.dropout
        self.embed = SinusoidalEmbedding(config)
        self.encoder = nn.ModuleList(EncoderBlock(*sizes) for _ in range(config.n_layers))
        self.decoder = nn.ModuleList(DecoderBlock(*sizes) for _ in range(config.n_layers))

    def encode(self, source: Tensor) -> Tensor:
        x = self.embed(source)
        for block in self.encoder:
            x = block(x, padding_mask(source != PAD))
        return x  # the memory: (batch, source, d_model)

    def decode(
        self, target: Tensor, memory: Tensor, source: Tensor, cache: KVCache | None = None
    ) -> Tensor:
        seen = cache.length if cache else 0  # without a cache, every token is new
        x = self.embed(target)[:, seen:]
        causal = mask_for_new_tokens(seen, target.shape[1], target.device)
        for layer, block in enumerate(self.decoder):
            kept = cache.layers[layer] if cache else None
            x = block(x, memory, causal, padding_mask(source != PAD), kept)
        return x @ self.embed.token.weight.T  # tied to the embeddings: (batch, target, vocab)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return self.decode(target, self.encode(source), source)


class GivenSource:
    """A translator that has read its source sentences. To `generate` it looks like GPT-2."""

    start_id, end_id = SOS, EOS

    def __init__(self, model: Transformer, source: Tensor) -> None:
        self.model, self.source = model, source
        self.max_length = model.config.max_length
        self.memory = model.encode(source).detach()

    def next_logits(self, ids: Tensor, cache: KVCache | None = None) -> Tensor:
        beams = len(ids) // len(self.source)  # a sentence's beams are neighbouring rows
        memory = self.memory.repeat_interleave(beams, dim=0)
        source = self.source.repeat_interleave(beams, dim=0)
        return self.model.decode(ids, memory, source, cache)[:, -1]
