"""The answer for the review of attention."""

import torch


def my_diagnosis(attention):
    q, k, v = torch.randn(3, 2, 5, 4, generator=torch.Generator().manual_seed(0))
    output = attention(q, k, v)
    other_first_query = torch.cat([-q[:, :1], q[:, 1:]], dim=1)
    if (attention(q, k, torch.ones_like(v)) - 1).abs().max() > 1e-3:
        return "axis"
    if (attention(q[:1], k[:1], v[:1]) - output[:1]).abs().max() > 1e-3:
        return "batch"
    if (attention(other_first_query, k, v) - output)[:, 1:].abs().max() > 1e-3:
        return "swapped"
    wider = attention(torch.cat([q, 0 * q], dim=-1), torch.cat([k, k], dim=-1), v)
    return "unscaled" if (wider - output).abs().max() < 1e-3 else "healthy"


OTHER_ANSWERS = {"my_diagnosis": my_diagnosis}
