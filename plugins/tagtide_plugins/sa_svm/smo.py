"""The SVM's dual problem (equation 4), solved as in libsvm (Fan, Chen and Lin 2005).

scikit-learn's solver wants the kernel matrix in double precision, which doubles the memory, and
checks all of it again for every label of every candidate.
"""

import numpy as np

from tagtide.plugin import Array, kernel

_TOLERANCE = 3e-3
_MOST_STEPS_A_DOCUMENT = 100
_f = np.float32
_FAR = _f(1e30)


@kernel
def solve(gram: Array, signs: Array, costs: Array) -> tuple[Array, float]:
    """Each document's y·α, and the bias. `gram` has ones on its diagonal."""
    count = len(signs)
    lowest, highest = np.minimum(signs * costs, _f(0)), np.maximum(signs * costs, _f(0))
    duals, misses, ranks = np.zeros(count, _f), signs.copy(), np.empty(count, _f)
    bits = ranks.view(np.int32)
    for _ in range(_MOST_STEPS_A_DOCUMENT * count):
        # Raise the dual of the document that is scored furthest below its sign...
        for at in range(count):
            miss = misses[at]
            ranks[at] = miss if duals[at] < highest[at] else -_FAR
        up = _argmax(bits)
        top, row = ranks[up], gram[up]
        # ...and lower the one that gains most with it.
        unsolved: bool | np.bool = False
        for at in range(count):
            gap = max(top - misses[at], _f(0)) * _f(duals[at] > lowest[at])
            unsolved |= gap > _f(_TOLERANCE)
            ranks[at] = gap * gap / max(_f(1) - row[at], _f(1e-7))
        if not unsolved:
            break
        down = _argmax(bits)
        room_up, room_down = highest[up] - duals[up], duals[down] - lowest[down]
        step = _f(min((top - misses[down]) / max(2 - 2 * row[down], 1e-7), room_up, room_down))
        duals[up] = highest[up] if step == room_up else duals[up] + step
        duals[down] = lowest[down] if step == room_down else duals[down] - step
        other = gram[down]
        for at in range(count):
            misses[at] -= step * (row[at] - other[at])
    raisable, lowerable = misses[duals < highest], misses[duals > lowest]
    if len(raisable) == 0 or len(lowerable) == 0:  # one side has no document
        return duals, 1.0 if len(raisable) else -1.0
    return duals, (raisable.max() + lowerable.min()) / 2


@kernel
def _argmax(bits: Array) -> int:
    """Of floats, given as their bits: a search among integers becomes vector instructions."""
    best = np.int64(-(1 << 63))
    for at in range(len(bits)):
        ordered = bits[at] ^ ((bits[at] >> 31) & 0x7FFFFFFF)
        best = max(best, np.int64((np.int64(ordered) << 32) | at))
    return int(best & 0xFFFFFFFF)
