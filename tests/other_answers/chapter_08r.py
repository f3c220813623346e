"""The answer for the review of the Transformer."""

import torch


def my_decoder_diagnosis(model):
    def moves(a, b):
        return (a - b).abs().max() > 1e-3

    ids = torch.randint(10, (5, 8), generator=torch.Generator().manual_seed(0))
    logits = model(ids)
    if moves(logits, model(ids)):
        return "dropout"
    if moves(logits.flip(0), model(ids.flip(0))):
        return "rows"
    if moves(logits[:2], model(ids[:2])):
        return "norm"
    if moves(logits[:, :3], model(ids[:, :3])):
        return "mask"
    [same_digit] = model(torch.full((1, 6), 7))
    return "healthy" if moves(same_digit[0], same_digit[-1]) else "positions"


OTHER_ANSWERS = {"my_decoder_diagnosis": my_decoder_diagnosis}
