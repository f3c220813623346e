"""GPT-2: a stack of pre-norm blocks in which no token sees a later one."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from course_utils.layers import GPTBlock, KVCache
from course_utils.layers.masks import mask_for_new_tokens
from course_utils.models.common import check_ids, initialise


@dataclass(frozen=True)
class GPT2Config:
    """The sizes of a GPT-2. The defaults are the smallest released model's."""

    vocab_size: int = 50_257
    d_model: int = 768
    n_heads: int = 12
    n_layers: int = 12
    d_ff: int = 3072
    max_length: int = 1024
    eps: float = 1e-5
    end_id: int = 50_256


class GPT2(nn.Module):
    def __init__(self, config: GPT2Config) -> None:
        super().__init__()
        self.config = c = config
        self.max_length = c.max_length
        self.start_id = self.end_id = c.end_id  # one token stands between documents
        self.token = nn.Embedding(c.vocab_size, c.d_model)
        self.position = nn.Embedding(c.max_length, c.d_model)
        self.blocks = nn.ModuleList(
            GPTBlock(c.d_model, c.n_heads, c.d_ff, c.eps) for _ in range(c.n_layers)
        )
        self.norm = nn.LayerNorm(c.d_model, c.eps)
        self.output = nn.Linear(c.d_model, c.vocab_size, bias=False)
        self.output.weight = self.token.weight  # tied
        initialise(self)

    def forward(self, ids: Tensor, keep: Tensor | None = None) -> Tensor:
        """Logits for the token after each position, (batch, seq, vocab)."""
        return self.output(self.hidden_states(ids, keep))

    def next_logits(self, ids: Tensor, cache: KVCache | None = None) -> Tensor:
        """Logits for the token after the last position only, (batch, vocab)."""
        return self.output(self.hidden_states(ids, cache=cache)[:, -1])

    def hidden_states(
        self, ids: Tensor, keep: Tensor | None = None, cache: KVCache | None = None
    ) -> Tensor:
        """The states of the tokens that the cache has not read yet: of all, without a cache."""
        check_ids(ids, self.max_length)
        seen = cache.length if cache else 0
        mask = mask_for_new_tokens(seen, ids.shape[1], ids.device)  # (new, seq)
        positions = torch.arange(seen, ids.shape[1], device=ids.device)
        if keep is not None:  # padding, on either side, is not seen and takes up no position
            mask = mask & keep[:, None, :]
            positions = (keep.cumsum(dim=1) - 1).clamp(min=0)[:, seen:]
        x = self.token(ids[:, seen:]) + self.position(positions)  # (batch, new, d_model)
        for layer, block in enumerate(self.blocks):
            x = block(x, mask, cache.layers[layer] if cache else None)
        return self.norm(x)
