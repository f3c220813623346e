"""The answer for the review of chat models."""


def my_llama_diagnosis(model, healthy):
    def wrong_rows(pieces):
        return ((model(pieces) - healthy(pieces)).abs().amax(dim=-1) > 1e-3).tolist()

    text = list(b"school")
    whole = wrong_rows([text])
    if whole[0]:
        return "groups"
    if any(whole):
        return "values" if any(wrong_rows([[200] * 20])) else "pairs"
    if any(wrong_rows([[token] for token in text])):
        return "positions"
    return "mask" if any(wrong_rows([text[:3], text[3:]])) else "healthy"


OTHER_ANSWERS = {"my_llama_diagnosis": my_llama_diagnosis}
