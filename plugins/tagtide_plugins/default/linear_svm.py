"""A linear SVM, with a share of naive Bayes where documents are short."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Batch, Classifier, Examples, State, track
from tagtide_plugins.default.linear_scorer import LinearScorer
from tagtide_plugins.default.solver import row_squares, solve

_BIAS_SCALE = 0.125  # a nearly free bias would follow the label shares of a small sample
_HEADLINE_TERMS = 40
_NEGLIGIBLE_SHARE = 0.005
_BAYES_SMOOTHING = 0.1  # of the mean value in the matrix
_TRIGGER_GAIN = 3


class LinearSvm(Classifier):
    """A linear support vector machine, one label against the rest."""

    c: Annotated[float, Meta(gt=0)] = 3.0
    balance: bool = True  # each label's documents count as much in all
    bayes: Annotated[float, Meta(ge=0)] = 0.17  # its share for headlines; less for longer texts
    tolerance: Annotated[float, Meta(gt=0)] = 0.4
    max_passes: Annotated[int, Meta(ge=1)] = 200

    def fit(self, examples: Examples) -> State:
        weights, bias = self._separate(examples)
        # Terms repeat one another's evidence more, the more of them a document has.
        shortness = min(1.0, _HEADLINE_TERMS * len(examples) / max(examples.matrix.nnz, 1))
        share = self.bayes * shortness**1.5
        if share > _NEGLIGIBLE_SHARE and examples.matrix.data.any():
            weights += _log_likelihoods(examples, share)
        return {"weights": weights, "bias": bias}

    def load(self, state: State) -> None:
        self._scorer = LinearScorer(state["weights"], state["bias"])

    def score(self, batch: Batch) -> Array:
        return self._scorer.score(batch.matrix)

    def _separate(self, examples: Examples) -> tuple[Array, Array]:
        matrix, sizes = examples.matrix, examples.targets.sum(axis=0)
        arrays = (matrix.indptr, matrix.indices, matrix.data)
        squares, heaviest = row_squares(matrix.indptr, matrix.data), examples.targets.max(axis=1)
        weights = np.zeros((len(sizes), matrix.shape[1]), np.float32)
        bias = np.zeros(len(sizes), np.float32)
        for label, column in enumerate(track(examples.targets.T, "Fitting")):
            shares = np.ascontiguousarray(column)
            positive = shares >= heaviest
            boost = sizes.mean() / max(sizes[label], 1e-6) if self.balance else 1.0
            costs = self.c * np.where(positive, shares * boost, examples.weights - shares)
            bias[label] = solve(
                arrays,
                squares,
                np.where(positive, 1.0, -1.0),
                costs.astype(float).clip(1e-9),
                weights[label],
                _BIAS_SCALE,
                self.tolerance,
                self.max_passes,
                examples.seed % 2**32,
                _trigger_gains(examples, positive) if examples.several else None,
            )
        return np.ascontiguousarray(weights.T), bias


def _trigger_gains(examples: Examples, positive: Array) -> Array:
    """A term counts more for a label, the better it finds that label alone (by F1).

    A second topic may rest on one word, in a text that is mostly about the first.
    """
    own = examples.matrix[np.flatnonzero(positive)]
    hits = np.bincount(own.indices, minlength=own.shape[1])
    f1 = 2 * hits / (own.shape[0] + examples.document_frequency + 1)
    return np.asarray((1 + _TRIGGER_GAIN * f1) ** 2, np.float32)


def _log_likelihoods(examples: Examples, share: float) -> Array:
    """Multinomial naive Bayes on the weighted terms, centred over the labels."""
    # In place: with a thousand labels, each copy takes 600 MB.
    logs: Array = examples.matrix.T @ examples.targets
    np.abs(logs, out=logs)
    logs += _BAYES_SMOOTHING * np.abs(examples.matrix.data).mean()
    logs /= logs.sum(axis=0, dtype=float).astype(np.float32)
    np.log(logs, out=logs)
    logs -= logs.mean(axis=1, keepdims=True)
    logs *= share
    return logs
