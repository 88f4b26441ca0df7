"""The products of documents with every example, through an inverted index."""

from collections.abc import Iterator

import numpy as np

from tagtide.compiled.arrays import Array, Matrix
from tagtide.compiled.kernels import kernel
from tagtide.compiled.rows import unit_rows, without_zeros

_CACHED_VALUES = 100_000
_u = np.uintp


def inverted_index(matrix: Matrix) -> Matrix:
    """Terms × documents, the documents at unit length."""
    return without_zeros(unit_rows(matrix)).T.tocsr()


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows whose similarities, `width` to a row, fit in the processor's cache."""
    step = _CACHED_VALUES // max(width, 1) + 1
    return (slice(first, min(first + step, rows)) for first in range(0, rows, step))


def products(matrix: Matrix, index: Matrix, rows: slice = slice(None)) -> Array:
    """`matrix[rows] @ index`, dense."""
    first, last, _ = rows.indices(matrix.shape[0])
    queries = (matrix.indptr[first : last + 1], matrix.indices, matrix.data)
    return _products(*queries, index.indptr, index.indices, index.data, index.shape[1])


@kernel
def _products(
    rows: Array, terms: Array, values: Array,
    starts: Array, documents: Array, weights: Array, width: int,
) -> Array:  # fmt: skip
    sums = np.zeros((len(rows) - 1, width), np.float32)
    for row in range(len(rows) - 1):
        found = sums[row]
        for at in range(rows[row], rows[row + 1]):
            term, value = terms[at], values[at]
            if value != 0:
                for posting in range(_u(starts[term]), _u(starts[term + 1])):
                    found[np.uint32(documents[posting])] += value * weights[posting]
    return sums
