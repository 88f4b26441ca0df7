"""matrix @ weights + bias. Unlike scipy's product, it keeps its sums in registers."""

import numpy as np

from tagtide.plugin import Array, Matrix, kernel

_LANES = 5


class LinearScorer:
    def __init__(self, weights: Array, bias: Array) -> None:
        self._weights = np.pad(weights, ((0, 0), (0, -len(bias) % _LANES))).astype("f4", copy=False)
        self._bias = bias

    def score(self, matrix: Matrix) -> Array:
        if matrix.shape[1] != len(self._weights) or self._weights.shape[1] < len(self._bias):
            raise ValueError("its weights do not match the vocabulary")
        return _product(matrix.indptr, matrix.indices, matrix.data, self._weights, self._bias)


@kernel
def _product(rows: Array, columns: Array, values: Array, weights: Array, bias: Array) -> Array:
    scores = np.empty((len(rows) - 1, len(bias)), np.float32)
    for row in range(len(scores)):
        for first in range(0, len(bias), _LANES):
            a = b = c = d = e = np.float32(0)
            for at in range(np.uintp(rows[row]), np.uintp(rows[row + 1])):
                term, value = np.uint32(columns[at]), values[at]
                a += value * weights[term, np.uintp(first)]
                b += value * weights[term, np.uintp(first + 1)]
                c += value * weights[term, np.uintp(first + 2)]
                d += value * weights[term, np.uintp(first + 3)]
                e += value * weights[term, np.uintp(first + 4)]
            for lane, total in enumerate((a, b, c, d, e)):
                if first + lane < len(bias):
                    scores[row, first + lane] = total + bias[first + lane]
    return scores
