"""matrix @ weights + bias. Unlike scipy's product, it asks for each term's weights early."""

import numpy as np

from tagtide.plugin import Array, Matrix, kernel, prefetch

_LINE = 16  # float32 values in a cache line
_MOST_PADDED = 256  # labels; with more, padding gains nothing and the copy is large
_AHEAD = np.uintp(48)  # terms, enough to cover a wait for main memory


class LinearScorer:
    def __init__(self, weights: Array, bias: Array) -> None:
        if weights.shape[1:] != bias.shape:
            raise ValueError("its weights do not match the labels")
        self._weights, self._bias = _in_whole_lines(weights), bias

    def score(self, matrix: Matrix) -> Array:
        if matrix.shape[1] != len(self._weights):
            raise ValueError("its weights do not match the vocabulary")
        return _product(matrix.indptr, matrix.indices, matrix.data, self._weights, self._bias)


def _in_whole_lines(weights: Array) -> Array:
    """Padded and aligned, so that up to `_LINE` labels take one load and one addition."""
    terms, labels = weights.shape
    if labels > _MOST_PADDED:
        return np.ascontiguousarray(weights, np.float32)
    width = labels + -labels % _LINE
    room = np.zeros(terms * width + _LINE, np.float32)
    start = -(room.ctypes.data // room.itemsize) % _LINE
    padded = room[start : start + terms * width].reshape(terms, width)
    padded[:, :labels] = weights
    return padded


@kernel
def _product(rows: Array, columns: Array, values: Array, weights: Array, bias: Array) -> Array:
    scores = np.empty((len(rows) - 1, len(bias)), np.float32)
    sums, last = np.empty(weights.shape[1], np.float32), np.uintp(len(columns) - 1)
    flat, width, line = weights.reshape(-1), np.uintp(weights.shape[1]), np.uintp(_LINE)
    for row in range(len(scores)):
        sums[:] = 0
        for at in range(np.uintp(rows[row]), np.uintp(rows[row + 1])):
            coming = np.uintp(columns[min(at + _AHEAD, last)]) * width
            prefetch(flat, coming)
            if width > line:
                for start in range(line, min(width, np.uintp(_MOST_PADDED)), line):
                    prefetch(flat, coming + start)
            term, value = np.uint32(columns[at]), values[at]
            for label in range(np.uintp(len(sums))):
                sums[label] += value * weights[term, label]
        for label in range(len(bias)):
            scores[row, label] = sums[label] + bias[label]
    return scores
