"""Finds near copies: documents that share most of their terms, such as a story sent twice.

MinHash (Broder 1997) proposes pairs in linear time, and each is then checked term by term.
"""

import numpy as np

from tagtide.compiled.arrays import Array, Matrix
from tagtide.compiled.kernels import helper, kernel

UNLABELED = -1
_ALIKE = 0.7  # shared terms, of those that either has
_BANDS, _BAND_WIDTH = 8, 3
_FEWEST_AGREEING = 10  # of the hashes, for a pair to be worth checking


def originals(counts: Matrix, classes: Array) -> Array:
    """For each row, the first that it is a near copy of, or itself. Labelled rows must lead.

    Rows under different labels stay apart, since the words that differ may be what matters.
    """
    random = np.random.default_rng(0)
    factors = random.integers(2**31, size=_BANDS * _BAND_WIDTH, dtype=np.uint32) * 2 + 1
    room = np.empty(np.diff(counts.indptr).max(), np.uint32)
    hashes = _least_hashes(counts.indptr, counts.indices, factors, room)
    parents, marks = np.arange(len(classes)), np.full(counts.shape[1], -1, np.int32)
    for band in np.split(hashes, _BANDS, axis=1):
        order = np.argsort(band @ factors[:_BAND_WIDTH], kind="stable")
        agreeing = (hashes[order[:-1]] == hashes[order[1:]]).sum(axis=1) >= _FEWEST_AGREEING
        pairs = np.column_stack([order[:-1], order[1:]])[agreeing]
        _join(counts.indptr, counts.indices, classes, pairs, parents, marks)
    while (parents != parents[parents]).any():
        parents = parents[parents]
    return parents


@kernel
def _least_hashes(rows: Array, columns: Array, factors: Array, mixed: Array) -> Array:
    hashes = np.empty((len(rows) - 1, len(factors)), np.uint32)
    for row in range(len(hashes)):
        size = np.uintp(rows[row + 1] - rows[row])
        for at in range(size):
            spread = np.uint32((columns[np.uintp(rows[row]) + at] + 1) * 0x61C88647)
            mixed[at] = spread ^ (spread >> 15)
        for number in range(len(factors)):
            least, factor = np.uint32(0xFFFFFFFF), factors[number]
            for at in range(size):
                least = min(least, np.uint32(mixed[at] * factor))
            hashes[row, number] = least
    return hashes


@helper
def _root(parents: Array, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def _join(
    rows: Array, columns: Array, classes: Array, pairs: Array, parents: Array, marks: Array
) -> None:
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        roots = _root(parents, one), _root(parents, other)
        first, second = min(roots), max(roots)
        if first == second or classes[second] not in (UNLABELED, classes[first]):
            continue
        shared = 0
        for at in range(rows[one], rows[one + 1]):
            marks[columns[at]] = one
        for at in range(rows[other], rows[other + 1]):
            shared += marks[columns[at]] == one
        if shared > _ALIKE * (rows[one + 1] - rows[one] + rows[other + 1] - rows[other] - shared):
            parents[second] = first
