"""Documents as graphs, section 1.1.

Two words' similarity is 2|Ti ∩ Tj| / (|Ti| + |Tj|), Ti being the examples that hold word i
(equation 3, reconstructed). It is counted for a document's own pairs, never as a matrix.
"""

from typing import NamedTuple

import numpy as np

from tagtide.plugin import Array, Matrix, helper, kernel

_u = np.uint64


class Edges(NamedTuple):
    """Graph `g` has the edges `offsets[g]:offsets[g + 1]`. An end is a place in `vertices.data`."""

    offsets: Array
    firsts: Array
    seconds: Array
    weights: Array


class Graphs(NamedTuple):
    vertices: Matrix  # documents × terms, each row's terms in order
    edges: Edges


def build_graphs(vertices: Matrix, holders: Matrix, most_edges: int, floor: float) -> Graphs:
    """`holders` is terms × examples."""
    sets = (holders.indptr, holders.indices, holders.shape[1])
    edges = _edges(vertices.indptr, vertices.indices, *sets, most_edges, floor)
    return Graphs(vertices, Edges(*edges))


@kernel
def _edges(
    rows: Array, terms: Array, starts: Array, holders: Array, examples: int, most: int, floor: float
) -> tuple[Array, ...]:
    sizes = np.diff(rows)
    room = np.minimum(sizes * (sizes - 1) // 2, most).sum()
    firsts, seconds = np.empty(room, np.int32), np.empty(room, np.int32)
    edges = Edges(np.zeros(len(rows), np.int64), firsts, seconds, np.empty(room, np.float32))
    for row in range(len(rows) - 1):
        own, size = terms[rows[row] : rows[row + 1]], edges.offsets[row]
        similarities = _dice(own, starts, holders, examples)
        pairs = np.flatnonzero(similarities > floor)
        if len(pairs) > most:
            pairs = _strongest(pairs, similarities[pairs], most)
        for pair in pairs:
            firsts[size], seconds[size] = rows[row] + pair // len(own), rows[row] + pair % len(own)
            edges.weights[size] = similarities[pair]
            size += 1
        edges.offsets[row + 1] = size
    size = edges.offsets[-1]
    return edges.offsets, firsts[:size], seconds[:size], edges.weights[:size]


@kernel
def _strongest(pairs: Array, weights: Array, count: int) -> Array:
    bar = np.partition(weights, len(weights) - count)[len(weights) - count]
    return np.concatenate((pairs[weights > bar], pairs[weights == bar]))[:count]


@kernel
def _dice(terms: Array, starts: Array, holders: Array, examples: int) -> Array:
    """The upper triangle of the terms' similarities, as one flat square."""
    sets = np.zeros((len(terms), (examples + 63) // 64), np.uint64)
    for place, term in enumerate(terms):
        for at in range(_u(starts[term]), _u(starts[term + 1])):
            sets[place, _u(holders[at]) >> _u(6)] |= _u(1) << (_u(holders[at]) & _u(63))
    sizes = starts[terms + 1] - starts[terms]
    similarities = np.zeros(len(terms) ** 2, np.float32)
    for first in range(len(terms)):
        for second in range(first + 1, len(terms)):
            both = _shared_bits(sets[first], sets[second])
            similarities[first * len(terms) + second] = 2 * both / (sizes[first] + sizes[second])
    return similarities


@helper
def _shared_bits(first: Array, second: Array) -> np.uint64:
    count = _u(0)
    for at in range(len(first)):
        # The compiler knows this idiom, and uses the processor's bit count.
        bits = first[at] & second[at]
        bits -= (bits >> _u(1)) & _u(0x5555555555555555)
        bits = (bits & _u(0x3333333333333333)) + ((bits >> _u(2)) & _u(0x3333333333333333))
        bits = (bits + (bits >> _u(4))) & _u(0x0F0F0F0F0F0F0F0F)
        count += (bits * _u(0x0101010101010101)) >> _u(56)
    return count
