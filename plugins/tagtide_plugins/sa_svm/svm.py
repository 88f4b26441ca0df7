"""The RBF SVM of section 1.2, one label against the rest.

Documents are taken at unit length, where exp(−γ‖x − z‖²) = exp(−2γ(1 − cos)).
"""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import (
    Array,
    Batch,
    Classifier,
    Examples,
    Matrix,
    State,
    at_most,
    blocks,
    inverted_index,
    kernel,
    products,
    track,
    unit_rows,
)
from tagtide_plugins.sa_svm.smo import solve

Cost = Annotated[float, Meta(ge=1e-3, le=1e5)]
Gamma = Annotated[float, Meta(ge=1e-4, le=100)]
# The kernel matrix takes 4·N² bytes: 2.5 GB at the limit.
DocumentLimit = Annotated[int, Meta(ge=2, le=25_000)]


def cosines(matrix: Matrix, others: Matrix) -> Array:
    return products(unit_rows(matrix), inverted_index(others))


def rbf(cosine: Array, gamma: float, out: Array | None = None) -> Array:
    values: Array = np.subtract(cosine, np.float32(1), out=out)
    values *= np.float32(2 * gamma)
    return np.asarray(np.exp(values, out=values))


def solve_labels(
    gram: Array, examples: Examples, c: float, labels: Iterable[int]
) -> tuple[Array, Array]:
    """The duals, labels × documents, and the biases. A guessed label costs less to miss."""
    np.fill_diagonal(gram, 1)  # also for a document with no term
    positive = examples.targets >= examples.targets.max(axis=1, keepdims=True)
    shares = np.where(positive, examples.targets, examples.weights[:, None] - examples.targets)
    signs, costs = np.where(positive, 1, -1).T, c * shares.T
    solved = [solve(gram, signs[n].astype("f4"), costs[n].astype("f4")) for n in labels]
    duals, biases = zip(*solved, strict=True)
    return np.array(duals), np.array(biases, np.float32)


class KernelMachine(Classifier):
    """Fits and serves an RBF SVM, however its C and γ were chosen."""

    max_documents: DocumentLimit = 20_000

    def fit_at(self, examples: Examples, c: float, gamma: float) -> State:
        examples = at_most(self.max_documents, examples, "max_documents: the SVM learns from")
        gram = cosines(examples.matrix, examples.matrix)
        labels = track(range(len(examples.labels)), "Fitting")
        duals, biases = solve_labels(rbf(gram, gamma, out=gram), examples, c, labels)
        support = np.flatnonzero(duals.any(axis=0))
        index = inverted_index(examples.matrix[support])
        kept = Matrix(duals[:, support])
        return {"index": index, "duals": kept, "biases": biases, "gamma": gamma}

    def score(self, batch: Batch) -> Array:
        index, duals, vectors = self.state["index"], self.state["duals"], unit_rows(batch.matrix)
        scores = np.tile(self.state["biases"], (len(batch), 1))
        for rows in blocks(len(batch), index.shape[1]):
            values = rbf(products(vectors, index, rows), self.state["gamma"])
            _add_products(values, duals.indptr, duals.indices, duals.data, scores[rows])
        return scores


class RbfSvm(KernelMachine):
    """A support vector machine with a Gaussian kernel."""

    c: Cost = 10.0
    gamma: Gamma = 0.5

    def fit(self, examples: Examples) -> State:
        return self.fit_at(examples, self.c, self.gamma)


@kernel
def _add_products(values: Array, starts: Array, support: Array, duals: Array, sums: Array) -> None:
    # Large duals cancel, so these add up in double precision, and alike in any batch.
    for row in range(len(values)):
        for label in range(len(starts) - 1):
            total = 0.0
            for at in range(np.uintp(starts[label]), np.uintp(starts[label + 1])):
                total += np.float64(duals[at]) * values[row, np.uint32(support[at])]
            sums[row, label] += total
