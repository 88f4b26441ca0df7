"""The array types that stages exchange."""

import copy
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]

if TYPE_CHECKING:
    Matrix: TypeAlias = csr_array[Any, tuple[int, int]]
else:
    Matrix = csr_array


def matrix_of(values: Array, columns: Array, rows: Array, width: int) -> Matrix:
    """A matrix of a kernel's arrays. scipy's checks would take a fifth of a headline's time."""
    matrix = copy.copy(_blank(len(rows) - 1, width))
    matrix.data, matrix.indices, matrix.indptr = values, columns, rows
    return matrix


@lru_cache(maxsize=256)
def _blank(height: int, width: int) -> Matrix:
    return cast(Matrix, csr_array((height, width), dtype=np.float32))


def with_values(matrix: Matrix, values: ArrayLike) -> Matrix:
    """`matrix` with other values in the same places."""
    result = copy.copy(matrix)
    # scipy sorts indices in place, so they cannot be shared.
    result.data, result.indices = np.asarray(values, np.float32), matrix.indices.copy()
    if result.data.shape != matrix.data.shape:
        raise ValueError(f"{result.data.size} values cannot replace {matrix.data.size}")
    return result


def offsets_of(lengths: Iterable[int]) -> Array:
    """Where each run begins, and where the last one ends."""
    return np.fromiter(accumulate(lengths, initial=0), np.int64)
