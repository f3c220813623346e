"""The answer for the review of BERT."""


def by_a_table_of_influence(encode, words):
    text, other = words[:-1], words[-1]
    before = encode(text)
    changed = [encode([*text[:i], other, *text[i + 1 :]]) for i in range(len(text))]
    moved = sum(int(((after - before).abs().amax(-1) > 1e-4).sum()) for after in changed)
    n = len(text)
    faults = {0: "tokeniser", n: "isolated", n * (n + 1) // 2: "causal"}
    backwards = encode(text[::-1])[1:].flip(0)
    return faults.get(moved, "healthy" if (backwards - before[1:]).norm() > 1e-3 else "positions")


OTHER_ANSWERS = {"my_encoder_fault": by_a_table_of_influence}
