"""The similarity of a graph to every example's, equations 10 to 14, through an index on vertices.

Two edges score w1·w2 with one vertex in common, and (w1 + w2)/2 with both. A pair of words weighs
the same in every graph, so the best match for an edge of weight w is w in a graph that has that
edge, and otherwise w times the graph's heaviest edge at either of its ends.
"""

from typing import NamedTuple

import numpy as np

from tagtide.plugin import Array, Matrix, kernel, with_values
from tagtide_plugins.graph_knn.graphs import Edges, Graphs

_u = np.uintp


class GraphIndex(NamedTuple):
    heaviest: Matrix  # terms × examples: the heaviest edge at each vertex, 0 if it has none
    # Terms × examples, with an entry for each edge whose lower term is the row's. The values are
    # the higher terms, in order.
    partners: Matrix

    @classmethod
    def of(cls, graphs: Graphs) -> "GraphIndex":
        vertices, (offsets, firsts, seconds, weights) = graphs
        heaviest = np.zeros(vertices.nnz, np.float32)
        np.maximum.at(heaviest, firsts, weights)
        np.maximum.at(heaviest, seconds, weights)
        examples, terms = vertices.shape
        lower, higher = vertices.indices[firsts], vertices.indices[seconds]
        order = np.argsort(lower.astype(np.int64) * terms + higher, kind="stable")
        owners = np.repeat(np.arange(examples, dtype=np.int32), np.diff(offsets))
        starts = np.searchsorted(lower[order], np.arange(terms + 1)).astype(np.int32)
        partners = Matrix((higher[order], owners[order], starts), shape=(terms, examples))
        return cls(with_values(vertices, heaviest).T.tocsr(), partners)

    def similarities(self, graphs: Graphs, rows: slice) -> Array:
        """Some of `graphs` × examples. It is not symmetric: the mean is over `graphs`' edges."""
        found = np.zeros((rows.stop - rows.start, self.heaviest.shape[1]), np.float32)
        vertices, heaviest, partners = map(_arrays, (graphs.vertices, *self))
        _compare(vertices, graphs.edges, rows.start, heaviest, partners, found)
        return found


class _Rows(NamedTuple):
    starts: Array
    columns: Array
    values: Array


def _arrays(matrix: Matrix) -> _Rows:
    return _Rows(matrix.indptr, matrix.indices, matrix.data)


@kernel
def _compare(
    vertices: _Rows, edges: Edges, first_row: int, heaviest: _Rows, partners: _Rows, found: Array
) -> None:
    terms, best = vertices.columns, np.zeros(found.shape[1], np.float32)
    for row, sums in enumerate(found, first_row):
        first, last = edges.offsets[row], edges.offsets[row + 1]
        for edge in range(first, last):
            ends = terms[edges.firsts[edge]], terms[edges.seconds[edge]]
            share = np.float32(edges.weights[edge] / (last - first))
            _match_edge(ends, share, heaviest, partners, best, sums)
        if first == last or not sums.any():
            _match_vertices(terms[vertices.starts[row] : vertices.starts[row + 1]], heaviest, sums)


@kernel
def _match_edge(
    ends: tuple[int, int], share: np.float32,
    heaviest: _Rows, partners: _Rows, best: Array, sums: Array,
) -> None:  # fmt: skip
    """`best` is scratch space for each example's best match, and is left all zeros."""
    (lower, higher), (starts, examples, weights) = ends, heaviest
    at, stop = partners.starts[lower], partners.starts[lower + 1]
    at += np.searchsorted(partners.values[at:stop], higher)
    while at < stop and partners.values[at] == higher:
        best[np.uint32(partners.columns[at])] = 1
        at += 1
    for at in range(_u(starts[higher]), _u(starts[higher + 1])):
        example = np.uint32(examples[at])
        best[example] = max(best[example], weights[at])
    for at in range(_u(starts[lower]), _u(starts[lower + 1])):
        example = np.uint32(examples[at])
        sums[example] += share * max(best[example], weights[at])
        best[example] = 0
    for at in range(_u(starts[higher]), _u(starts[higher + 1])):
        example = np.uint32(examples[at])
        sums[example] += share * best[example]
        best[example] = 0


@kernel
def _match_vertices(terms: Array, heaviest: _Rows, sums: Array) -> None:
    """For a graph that matches no edge: the share of its vertices that each example has."""
    for term in terms:
        for at in range(heaviest.starts[term], heaviest.starts[term + 1]):
            sums[heaviest.columns[at]] += 1 / len(terms)
