"""Builds a double-array trie: a step from a node to its child is one addition and one check."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tagtide.plugin import Array, kernel

DEAD, ROOT = 0, 1  # the node where a failed step lands and stays, and the node of no letters
NO_WORD = 0
BASE, VALUE = range(2)
_NO_LETTER = np.iinfo(np.uint16).max


class Trie(NamedTuple):
    """Node `n` has a child at `nodes[n, BASE] + letter` if `checks` holds that letter there.

    `letters` numbers the code points that words use, from 1. Its last entry, 0, stands for
    every code point beyond. `checks` is apart and small, since most steps fail there.
    """

    letters: Array  # uint16
    checks: Array  # uint16
    nodes: Array  # uint32, nodes × 2


def build_trie(words: Mapping[str, int]) -> Trie:
    """`words` gives each word's value, which is above `NO_WORD`."""
    numbers = {"": 0}
    parents, codes = [0], [0]
    for word in words:
        for end in range(1, len(word) + 1):
            if word[:end] not in numbers:
                numbers[word[:end]] = len(numbers)
                parents.append(numbers[word[: end - 1]])
                codes.append(ord(word[end - 1]))
    letters = _letters(np.array(codes[1:], np.int64))
    parent, letter = np.array(parents), letters[codes].astype(np.int64)
    family_size = np.bincount(parent[1:], minlength=len(parent))
    # Large families are placed first, and small ones fill the gaps that they leave.
    order = 1 + np.lexsort((letter[1:], parent[1:], -family_size[parent[1:]]))
    base = _place(parent[order], letter[order], family_size, int(letters.max()))
    slot = base[parent] + letter
    slot[0] = ROOT
    checks = np.full(base.max() + int(letters.max()) + ROOT + 1, _NO_LETTER, np.uint16)
    checks[slot[1:]] = letter[1:]
    nodes = np.zeros((len(checks), 2), np.uint32)
    nodes[slot, BASE] = base
    nodes[slot[[numbers[word] for word in words]], VALUE] = list(words.values())
    return Trie(letters, checks, nodes)


def _letters(codes: Array) -> Array:
    """Common code points get low numbers, which keeps a node's likely children close together."""
    uses = np.bincount(codes, minlength=1)
    letters = np.zeros(len(uses) + 1, np.uint16)
    used = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    if len(used) >= _NO_LETTER:
        raise ValueError(f"a word list may use at most {_NO_LETTER - 1:,} distinct characters")
    letters[used] = np.arange(1, len(used) + 1)
    return letters


@kernel
def _place(parents: Array, letters: Array, family_size: Array, alphabet: int) -> Array:
    """A base for each parent, such that no two share one and no two children share a slot.

    Base 0 is left to the leaves.
    """
    base = np.zeros(len(family_size), np.int64)
    taken = np.zeros((4 * (alphabet + 1), 2), np.bool)  # as a slot; as a base
    first = offset = last_size = 0
    while first < len(parents):
        size = family_size[parents[first]]
        if size != last_size:
            offset, last_size = ROOT, size
        placed = 0
        while placed < size:
            if offset + alphabet + 1 >= len(taken):
                taken = np.concatenate((taken, np.zeros_like(taken)))
            if taken[offset + letters[first + placed], 0] or taken[offset, 1]:
                offset, placed = offset + 1, 0
            else:
                placed += 1
        for child in range(first, first + size):
            taken[offset + letters[child], 0] = True
        base[parents[first]], taken[offset, 1] = offset, True
        first += size
    return base
