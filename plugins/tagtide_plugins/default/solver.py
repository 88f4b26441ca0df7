"""One label against the rest: an L2-regularised SVM with squared hinge loss.

Dual coordinate descent with shrinking (Hsieh et al. 2008). In float32 and on the matrix as it
is, a label's weights stay in the processor's cache.
"""

import numpy as np

from tagtide.plugin import Array, helper, kernel

_u = np.uint32


@helper
def _dot(columns: Array, values: Array, first: int, last: int, weights: Array) -> float:
    # Four sums, so that an addition need not wait for the one before.
    a = b = c = d = np.float32(0)
    whole = last - (last - first) % 4
    for at in range(first, whole, 4):
        a += values[_u(at)] * weights[_u(columns[_u(at)])]
        b += values[_u(at + 1)] * weights[_u(columns[_u(at + 1)])]
        c += values[_u(at + 2)] * weights[_u(columns[_u(at + 2)])]
        d += values[_u(at + 3)] * weights[_u(columns[_u(at + 3)])]
    for at in range(whole, last):
        a += values[_u(at)] * weights[_u(columns[_u(at)])]
    return np.float64(a + b + c + d)


@kernel
def row_squares(rows: Array, values: Array) -> Array:
    squares = np.zeros(len(rows) - 1)
    for row in range(len(squares)):
        for value in values[rows[row] : rows[row + 1]]:
            squares[row] += value * value
    return squares


@kernel
def solve(
    matrix: tuple[Array, Array, Array],
    squares: Array,
    signs: Array,
    costs: Array,
    weights: Array,
    bias_scale: float,
    tolerance: float,
    max_passes: int,
    seed: int,
    gains: Array | None,
) -> float:
    """Fill `weights`, and return the bias: the weight of a constant term of `bias_scale`.

    `gains` are the squares of factors on the terms' values. The weights come out with the factors
    in them, so they are for the plain values.
    """
    rows, columns, values = matrix
    np.random.seed(seed)
    order, duals, bias = np.arange(len(signs)), np.zeros(len(signs)), 0.0
    active, settled = len(order), np.inf
    for _ in range(max_passes):
        everyone, highest, lowest, place = active == len(order), 0.0, 0.0, 0
        for position in range(active - 1):
            other = position + int(np.random.random() * (active - position))
            order[position], order[other] = order[other], order[position]
        while place < active:
            row = order[place]
            first, last, slack = rows[row], rows[row + 1], 0.5 / costs[row]
            margin = signs[row] * (_dot(columns, values, first, last, weights) + bias)
            gradient = margin - 1 + duals[row] * slack
            if duals[row] == 0 and gradient > settled:
                active -= 1  # well outside the margin: set aside until the others converge
                order[place], order[active] = order[active], row
                continue
            place += 1
            if duals[row] > 0 or gradient < 0:
                highest, lowest = max(highest, gradient), min(lowest, gradient)
                square = squares[row]
                if gains is not None:
                    square = 0.0
                    for at in range(_u(first), _u(last)):
                        square += values[at] * values[at] * gains[_u(columns[at])]
                dual = max(duals[row] - gradient / (square + bias_scale**2 + slack), 0)
                step, duals[row] = np.float32((dual - duals[row]) * signs[row]), dual
                bias += float(step) * bias_scale**2
                for at in range(_u(first), _u(last)):
                    gain = np.float32(1) if gains is None else gains[_u(columns[at])]
                    weights[_u(columns[at])] += step * values[at] * gain
        settled = highest / 4
        if highest - lowest <= tolerance:
            if everyone:
                break
            active = len(order)
    return bias
