from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tagtide_plugins.graph_knn import GraphKnn
from tagtide_plugins.graph_knn.index import GraphIndex
from tests.support.examples import batch_of, examples_of, fitted


def edge_lists(stage, rows):
    vertices, (offsets, *edges) = stage.graphs(batch_of(rows).matrix, stage.state["holders"])
    terms = vertices.indices
    listed = [((terms[a], terms[b]), weight) for a, b, weight in zip(*edges, strict=True)]
    return [dict(listed[offsets[row] : offsets[row + 1]]) for row in range(len(rows))]


def similarities(stage, rows):
    graphs = stage.graphs(batch_of(rows).matrix, stage.state["holders"])
    return GraphIndex(**stage.state["index"]).similarities(graphs, slice(0, len(rows)))


def as_the_paper_does(query, other):
    def of_edges(one, two):
        return (0, query[one] * other[two], (query[one] + other[two]) / 2)[len({*one} & {*two})]

    return np.mean([max((of_edges(one, two) for two in other), default=0) for one in query])


SMALL = ([[3, 2, 1, 0], [1, 1, 0, 0], [0, 1, 0, 1]], [0, 0, 1])


@pytest.mark.parametrize(
    ("options", "edges"),
    [
        ({}, {(0, 1): 4 / 5, (0, 2): 2 / 3, (1, 2): 2 / 4}),
        ({"vertices": 2}, {(0, 1): 4 / 5}),
        ({"min_weight": 2}, {(0, 1): 4 / 5}),
        ({"edges": 2}, {(0, 1): 4 / 5, (0, 2): 2 / 3}),
        ({"min_similarity": 0.5}, {(0, 1): 4 / 5, (0, 2): 2 / 3}),
    ],
)
def test_a_graph_by_hand(options, edges):
    stage = fitted(GraphKnn(**options), examples_of(*SMALL))
    assert edge_lists(stage, SMALL[0])[0] == pytest.approx(edges)


def test_similarity_by_hand_is_not_symmetric():
    found = similarities(fitted(GraphKnn(), examples_of(*SMALL)), SMALL[0])
    assert found[1].tolist() == pytest.approx([4 / 5, 4 / 5, 4 / 5 * 2 / 4])
    assert found[0, 1] == pytest.approx((4 / 5 + 2 / 3 * 4 / 5 + 2 / 4 * 4 / 5) / 3)


@pytest.mark.parametrize("seed", range(3))
def test_the_index_agrees_with_comparing_every_edge(seed):
    random = np.random.default_rng(seed)
    rows = random.random((160, 30)) * (random.random((160, 30)) < 0.35)
    known, queries = rows[:150], rows[150:]
    stage = fitted(GraphKnn(vertices=5, edges=6), examples_of(known, np.arange(150) % 2))
    holders = [set(np.flatnonzero(column)) for column in known.T]
    for row, graph in zip(queries, edge_lists(stage, queries), strict=True):
        dice = {
            (a, b): 2 * len(holders[a] & holders[b]) / (len(holders[a]) + len(holders[b]))
            for a, b in combinations(sorted(row.argsort()[-min(5, np.count_nonzero(row)) :]), 2)
        }
        assert graph == pytest.approx({pair: dice[pair] for pair in graph})
        assert sorted(graph.values()) == pytest.approx(sorted(dice.values())[-6:])
    graphs = edge_lists(stage, known)
    expected = [[as_the_paper_does(q, g) for g in graphs] for q in edge_lists(stage, queries)]
    assert_allclose(similarities(stage, queries), expected, atol=1e-6)


def test_a_document_with_no_edge_goes_by_its_vertices():
    stage = fitted(GraphKnn(), examples_of(*SMALL))
    assert_allclose(stage.score(batch_of([[0, 0, 0, 1], [0, 0, 0, 0]])), [[0, 1], [2 / 3, 1 / 3]])
