"""Terms judged by how unevenly they fall among the labels."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Examples, Matrix, Selector, State, Weighter, kernel, with_values

_LEAST_CONCENTRATION = 1e-4


def concentration(examples: Examples, smoothing: float) -> Array:
    """1 − H(label | term) / log(labels), with every label counted as equally common."""
    sizes = examples.targets.sum(axis=0)
    sizes, prior = sizes.clip(1e-6), np.float32(smoothing / len(sizes))
    totals, sums = np.zeros((2, len(examples.vocabulary)), np.float32)
    for label, size in enumerate(sizes):
        counts = examples.frequency_in(label) * (sizes.mean() / size) + prior
        totals += counts
        sums += counts * np.log(counts)
    entropy = np.log(totals) - sums / totals
    return np.asarray(1 - entropy / np.log(len(sizes)), np.float32).clip(_LEAST_CONCENTRATION)


class Informative(Selector):
    """The terms that say most about the labels: concentration times document frequency."""

    limit: Annotated[int, Meta(ge=1)] = 150_000

    def select(self, examples: Examples) -> Array:
        if len(examples.vocabulary) <= self.limit:
            return np.arange(len(examples.vocabulary))
        value = concentration(examples, smoothing=1.0) * examples.document_frequency
        return np.argpartition(-value, self.limit)[: self.limit]


class Entropy(Weighter):
    """log(1 + count) times the term's concentration in few labels, scaled to about unit length."""

    smoothing: Annotated[float, Meta(gt=0)] = 0.5
    rarity: Annotated[float, Meta(ge=0, le=2)] = 0.1  # the power of IDF
    # Added to the squared length, so that a few weak terms do not pass for strong evidence.
    doubt: Annotated[float, Meta(gt=0)] = 0.25

    def fit(self, examples: Examples) -> State:
        idf = 1 + np.log((1 + len(examples)) / (1 + examples.document_frequency))
        weights = concentration(examples, self.smoothing) * idf**self.rarity
        return {"weights": weights.astype(np.float32)}

    def weigh(self, counts: Matrix) -> Matrix:
        weights = self.state["weights"]
        if len(weights) != counts.shape[1]:
            raise ValueError("its weights do not match the vocabulary")
        values = np.log1p(counts.data)
        _scale(counts.indptr, counts.indices, values, weights, self.doubt)
        return with_values(counts, values)


@kernel
def _scale(rows: Array, columns: Array, values: Array, weights: Array, doubt: float) -> None:
    # Apart from the sums, so that many weights are on their way from memory at once.
    for at in range(len(values)):
        values[at] *= weights[np.uint32(columns[at])]
    for row in range(len(rows) - 1):
        first, last = np.uintp(rows[row]), np.uintp(rows[row + 1])
        square = np.float32(doubt)
        for at in range(first, last):
            square += values[at] * values[at]
        shrink = np.float32(1) / np.sqrt(square)
        for at in range(first, last):
            values[at] *= shrink
