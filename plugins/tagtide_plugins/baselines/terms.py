"""Terms chosen and weighted by how many documents hold them."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Examples, Matrix, Selector, State, Weighter, kernel, with_values


class DocumentFrequency(Selector):
    """The terms that enough documents hold."""

    minimum: Annotated[int, Meta(ge=1)] = 2

    def select(self, examples: Examples) -> Array:
        common = examples.document_frequency >= self.minimum
        classes = examples.classes
        held = np.bincount(classes, examples.matrix @ common.astype(np.float32))
        # A label left with no term of its own could never be given.
        bare = np.flatnonzero(((held == 0) | (np.bincount(classes) < self.minimum))[classes])
        if len(bare):
            common[examples.matrix[bare].indices] = True
            examples.note(f"df: documents that keep rare terms, for a label's sake: {len(bare):,}")
        return np.flatnonzero(common)


class TfIdf(Weighter):
    """tf · log(N/df + offset), optionally for a document's top terms alone, at unit length."""

    offset: Annotated[float, Meta(gt=0, le=1000)] = 0.01
    sublinear: bool = False
    top_terms: Annotated[int, Meta(ge=0, le=1_000_000)] = 0

    def fit(self, examples: Examples) -> State:
        rarity = len(examples) / examples.document_frequency.clip(1)
        return {"idf": np.log(rarity + self.offset).astype(np.float32)}

    def weigh(self, counts: Matrix) -> Matrix:
        tf = counts.data
        if self.sublinear:
            # A passage's weight can make a count less than 1, where 1 + log would turn negative.
            tf = np.minimum(tf, 1 + np.log(np.maximum(tf, 1)))
        weights = with_values(counts, tf * self.state["idf"].take(counts.indices))
        return unit_rows(top_of_rows(weights, self.top_terms) if self.top_terms else weights)


def unit_rows(matrix: Matrix) -> Matrix:
    """Each row at Euclidean length 1. A row of zeros stays as it is."""
    return with_values(matrix, _unit_rows(matrix.indptr, matrix.data))


def top_of_rows(matrix: Matrix, count: int) -> Matrix:
    """Zeros in place of all but each row's `count` largest values. The rarer term wins a tie."""
    return with_values(matrix, _top_of_rows(matrix.indptr, matrix.indices, matrix.data, count))


def without_zeros(matrix: Matrix) -> Matrix:
    compact = matrix.copy()
    compact.eliminate_zeros()
    return compact


@kernel
def _unit_rows(rows: Array, values: Array) -> Array:
    scaled = np.empty_like(values)
    for row in range(len(rows) - 1):
        first, last, square = np.uintp(rows[row]), np.uintp(rows[row + 1]), 0.0
        for at in range(first, last):
            square += np.float64(values[at]) ** 2
        scale = 1 / np.sqrt(square) if square > 0 else 0.0
        for at in range(first, last):
            scaled[at] = values[at] * scale
    return scaled


@kernel
def _top_of_rows(rows: Array, columns: Array, values: Array, count: int) -> Array:
    kept, bits = values.copy(), np.maximum(values, np.float32(0)).view(np.int32)
    for row in range(len(rows) - 1):
        first, last = rows[row], rows[row + 1]
        if last - first > count:
            # Positive floats order as their bits do. Columns run from common to rare.
            keys = (bits[first:last].astype(np.int64) << 31) | columns[first:last]
            low, high = 0, 1 << 62
            while high - low > 1:
                middle, above = low + (high - low) // 2, 0
                for at in range(len(keys)):
                    above += keys[at] >= middle
                low, high = (middle, high) if above >= count else (low, middle)
                if above == count:
                    break
            for at in range(len(keys)):
                kept[first + at] *= keys[at] >= low
    return kept
