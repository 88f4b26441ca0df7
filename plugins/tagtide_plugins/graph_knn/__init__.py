"""KNN on graphs of words. 吴宗卓, 基于图和K近邻的文本分类算法."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import (
    Array,
    Batch,
    Examples,
    Matrix,
    NeighbourVote,
    Stage,
    State,
    hookimpl,
    top_of_rows,
    with_values,
    without_zeros,
)
from tagtide_plugins.graph_knn.graphs import Graphs, build_graphs
from tagtide_plugins.graph_knn.index import GraphIndex


class GraphKnn(NeighbourVote):
    """The vote of the examples whose word graphs are most like the document's.

    Its vertices are a document's heaviest terms, at most `vertices` and none under `min_weight`.
    Its edges are the strongest pairs, at most `edges` and each over `min_similarity`.
    """

    vertices: Annotated[int, Meta(ge=1, le=300)] = 20
    min_weight: Annotated[float, Meta(ge=0)] = 0.0
    edges: Annotated[int, Meta(ge=1, le=2000)] = 200
    min_similarity: Annotated[float, Meta(ge=0, lt=1)] = 0.02

    def fit(self, examples: Examples) -> State:
        voters = self.voters(examples)
        holders = with_values(voters.matrix, np.ones(voters.matrix.nnz)).T.tocsr()
        index = GraphIndex.of(self.graphs(voters.matrix, holders))
        # Only the pattern matters, and a byte a value keeps the model small.
        return {
            "holders": holders.astype(np.bool),
            "index": index._asdict(),
            "targets": Matrix(voters.targets),
        }

    def load(self, state: State) -> None:
        super().load(state)
        self._index = GraphIndex(**state["index"])

    def score(self, batch: Batch) -> Array:
        graphs = self.graphs(batch.matrix, self.state["holders"])
        return self.vote(len(batch), lambda rows: self._index.similarities(graphs, rows))

    def graphs(self, weights: Matrix, holders: Matrix) -> Graphs:
        top = top_of_rows(weights, self.vertices)
        vertices = without_zeros(with_values(top, top.data * (top.data >= self.min_weight)))
        vertices.sort_indices()
        return build_graphs(vertices, holders, self.edges, self.min_similarity)


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"graph-knn": GraphKnn}
