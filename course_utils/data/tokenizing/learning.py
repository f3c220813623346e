"""Learning the merges of a byte-pair vocabulary. Chapter 15 has the plain telling."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

Pair = tuple[int, int]


def learn_byte_pairs(
    count_of_word: Mapping[str, int], size: int, markers: Sequence[str]
) -> tuple[dict[str, int], list[tuple[str, str]]]:
    """The id of each piece, and the merges: markers, then every character, then merged pieces.

    The commonest pair merges first. Of two that are equally common, the lower ids go first.
    """
    pieces = [*markers, *sorted(set("".join(count_of_word)))]
    id_of = {piece: i for i, piece in enumerate(pieces)}
    words = [[id_of[character] for character in word] for word in count_of_word]
    counts = list(count_of_word.values())

    count_of_pair: Counter[Pair] = Counter()
    words_with: defaultdict[Pair, set[int]] = defaultdict(set)
    for number, word in enumerate(words):
        for pair in pairwise(word):
            count_of_pair[pair] += counts[number]
            words_with[pair].add(number)
    heap = [(-count, pair) for pair, count in count_of_pair.items()]
    heapq.heapify(heap)

    merges = []
    while heap and len(pieces) < size:
        # 1. Take the commonest pair. An entry whose count has changed has a newer one in the heap.
        negative_count, best = heapq.heappop(heap)
        if -negative_count != count_of_pair[best]:
            continue
        left, right = pieces[best[0]], pieces[best[1]]
        merges.append((left, right))
        if left + right not in id_of:
            id_of[left + right] = len(pieces)
            pieces.append(left + right)

        # 2. Merge it, and count again only in the words that hold it.
        changes: defaultdict[Pair, int] = defaultdict(int)
        for number in words_with.pop(best):
            for pair in pairwise(words[number]):
                changes[pair] -= counts[number]
            words[number] = _merged(words[number], best, id_of[left + right])
            for pair in pairwise(words[number]):
                changes[pair] += counts[number]
                words_with[pair].add(number)
        for pair, change in changes.items():
            count_of_pair[pair] += change
            if change != 0 and count_of_pair[pair] > 0:
                heapq.heappush(heap, (-count_of_pair[pair], pair))
    return id_of, merges


def _merged(word: list[int], pair: Pair, new_id: int) -> list[int]:
    merged: list[int] = []
    for piece_id in word:
        if merged and (merged[-1], piece_id) == pair:
            merged[-1] = new_id
        else:
            merged.append(piece_id)
    return merged
