"""A linear SVM, one label against the rest, with squared hinge loss.

Solved by dual coordinate descent (Hsieh et al. 2008) as in LIBLINEAR, but for every label in
the same pass over a document, which reads each term's weights once and not once a label.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Batch, Classifier, Examples, State, kernel, track

_u = np.uintp


class LinearSvm(Classifier):
    """A linear support vector machine."""

    c: Annotated[float, Meta(gt=0)] = 0.5
    tolerance: Annotated[float, Meta(gt=0)] = 0.1
    max_passes: Annotated[int, Meta(ge=1)] = 100

    def fit(self, examples: Examples) -> State:
        matrix, targets = examples.matrix, examples.targets
        positive = targets >= targets.max(axis=1, keepdims=True)
        signs = np.where(positive, 1, -1).astype(np.float32)
        costs = self.c * np.where(positive, targets, examples.weights[:, None] - targets)
        weights = np.zeros((matrix.shape[1], targets.shape[1]), np.float32)
        bias, duals = np.zeros(targets.shape[1], np.float32), np.zeros_like(targets)
        slack = (0.5 / costs.clip(1e-9)).astype(np.float32)
        random = np.random.default_rng(examples.seed)
        for _ in track(range(self.max_passes), "Fitting"):
            order = random.permutation(len(examples))
            worst = _descend(
                matrix.indptr,
                matrix.indices,
                matrix.data,
                order,
                signs,
                slack,
                duals,
                weights,
                bias,
            )
            if worst < self.tolerance:
                break
        return {"weights": weights, "bias": bias}

    def score(self, batch: Batch) -> Array:
        return np.asarray(batch.matrix @ self.state["weights"] + self.state["bias"])


@kernel
def _descend(
    rows: Array, columns: Array, values: Array, order: Array,
    signs: Array, slack: Array, duals: Array, weights: Array, bias: Array,
) -> float:  # fmt: skip
    labels, worst = len(bias), 0.0
    margins = np.empty(labels, np.float32)
    for row in order:
        first, last = _u(rows[row]), _u(rows[row + 1])
        margins[:] = bias
        square = 1.0
        for at in range(first, last):
            square += values[at] ** 2
            for label in range(labels):
                margins[label] += values[at] * weights[np.uint32(columns[at]), label]
        for label in range(labels):
            dual, sign = duals[row, label], signs[row, label]
            gradient = sign * margins[label] - 1 + dual * slack[row, label]
            if dual == 0 and gradient >= 0:
                continue
            worst = max(worst, abs(gradient))
            duals[row, label] = max(dual - gradient / (square + slack[row, label]), 0)
            step = (duals[row, label] - dual) * sign
            bias[label] += step
            for at in range(first, last):
                weights[np.uint32(columns[at]), label] += step * values[at]
    return worst
