"""Work on each row of a sparse matrix."""

import numpy as np

from tagtide.compiled.arrays import Array, Matrix, with_values
from tagtide.compiled.kernels import kernel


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
