"""Terms judged by how unevenly they fall among the labels."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Examples, Matrix, Selector, State, Weighter, kernel, with_values

_LOGS = np.log(np.arange(1, 257, dtype=np.float32))


def concentration(examples: Examples, smoothing: float) -> Array:
    """1 − H(label | term) / log(labels), with every label counted as equally common."""
    sizes = examples.targets.sum(axis=0)
    return _concentration(examples.label_frequency.T, sizes.mean() / sizes, smoothing)


@kernel
def _concentration(frequency: Array, balance: Array, smoothing: float) -> Array:
    labels, terms = frequency.shape
    prior = smoothing / labels
    totals, sums = np.zeros(terms), np.zeros(terms)
    for label in range(labels):
        for term in range(terms):
            count = frequency[label, term] * balance[label] + prior
            totals[term] += count
            sums[term] += count * np.log(count if count > prior else prior)
    return (1 - (np.log(totals) - sums / totals) / np.log(labels)).astype(np.float32)


class Informative(Selector):
    """The terms that say most about the labels."""

    limit: Annotated[int, Meta(ge=1)] = 200_000

    def select(self, examples: Examples) -> Array:
        value = concentration(examples, 1.0) * examples.document_frequency
        return np.argsort(-value, kind="stable")[: self.limit]


class Entropy(Weighter):
    """Log counts times each term's concentration in few labels; each kind of term normalised."""

    smoothing: Annotated[float, Meta(gt=0)] = 1.0

    def fit(self, examples: Examples) -> State:
        weights = np.sqrt(concentration(examples, self.smoothing).clip(1e-4))
        return {"weights": weights, "kinds": examples.vocabulary.kinds}

    def weigh(self, counts: Matrix) -> Matrix:
        weights, kinds = self.state["weights"], self.state["kinds"]
        return with_values(
            counts, _weigh(counts.indptr, counts.indices, counts.data, weights, kinds)
        )


@kernel
def _weigh(rows: Array, columns: Array, counts: Array, weights: Array, kinds: Array) -> Array:
    values = np.empty_like(counts)
    squares = np.zeros(256, np.float32)
    for row in range(len(rows) - 1):
        squares[:3] = 0
        for at in range(np.uintp(rows[row]), np.uintp(rows[row + 1])):
            column = np.uint32(columns[at])
            values[at] = (1 + np.log(counts[at])) * weights[column]
            squares[kinds[column]] += values[at] ** 2
        for at in range(np.uintp(rows[row]), np.uintp(rows[row + 1])):
            values[at] /= np.sqrt(squares[kinds[np.uint32(columns[at])]])
    return values
