"""Builds a double-array trie: a step from a node to its child is one addition and one check."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tagtide.plugin import Array, kernel

ROOT = 0
NO_WORD = 0
BASE, PARENT, VALUE = range(3)


class Trie(NamedTuple):
    """The child of node `n` by a code point is `nodes[n, BASE] + letters[code]`, if its PARENT is n.

    `letters` numbers the code points that words use, from 1. Its last entry, 0, stands for
    every code point beyond.
    """

    letters: Array  # uint32
    nodes: Array  # uint32, nodes × 3


def build_trie(words: Mapping[str, int]) -> Trie:
    """`words` gives each word's value, which is above `NO_WORD`."""
    numbers = {"": ROOT}
    parents, codes = [ROOT], [0]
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
    slot[ROOT] = ROOT
    nodes = np.zeros((base.max() + letters.max() + 1, 3), np.uint32)
    nodes[:, PARENT] = len(nodes)
    nodes[slot, BASE] = base
    nodes[slot[1:], PARENT] = slot[parent[1:]]
    nodes[slot[[numbers[word] for word in words]], VALUE] = list(words.values())
    return Trie(letters, nodes)


def _letters(codes: Array) -> Array:
    """Common code points get low numbers, which keeps a node's likely children close together."""
    uses = np.bincount(codes, minlength=1)
    letters = np.zeros(len(uses) + 1, np.uint32)
    used = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    letters[used] = np.arange(1, len(used) + 1)
    return letters


@kernel
def _place(parents: Array, letters: Array, family_size: Array, alphabet: int) -> Array:
    """A base for each node, such that no two children land on one slot."""
    base = np.zeros(len(family_size), np.int64)
    taken = np.zeros(4 * (alphabet + 1), np.bool)
    first = offset = last_size = 0
    while first < len(parents):
        size = family_size[parents[first]]
        if size != last_size:
            offset, last_size = 0, size
        placed = 0
        while placed < size:
            if offset + alphabet + 1 >= len(taken):
                taken = np.concatenate((taken, np.zeros_like(taken)))
            if taken[offset + letters[first + placed]]:
                offset, placed = offset + 1, 0
            else:
                placed += 1
        for child in range(first, first + size):
            taken[offset + letters[child]] = True
        base[parents[first]] = offset
        first += size
    return base
