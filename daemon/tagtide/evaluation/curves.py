"""How often the likeliest topic is right, by its score."""

import msgspec
import numpy as np

from tagtide.compiled.arrays import Array

_BINS = 10
_MIN_SCORES = [step / 100 for step in range(100)]


class Bin(msgspec.Struct, frozen=True):
    """The labelled documents whose score is from `low` up to `high`."""

    low: float
    high: float
    documents: int
    score: float
    accuracy: float


class Coverage(msgspec.Struct, frozen=True):
    """What a minimum score does: the share that still gets a label, and its accuracy."""

    min_score: float
    coverage: float
    accuracy: float


def calibration(scores: Array, right: Array) -> list[Bin]:
    numbers = np.minimum((scores * _BINS).astype(np.int64), _BINS - 1)
    bins = []
    for number in np.unique(numbers).tolist():
        inside = numbers == number
        means = float(scores[inside].mean()), float(right[inside].mean())
        bins.append(Bin(number / _BINS, (number + 1) / _BINS, int(inside.sum()), *means))
    return bins


def coverage(scores: Array, right: Array, documents: int) -> list[Coverage]:
    kept = ((min_score, right[scores >= min_score]) for min_score in _MIN_SCORES)
    return [Coverage(at, len(r) / documents, float(r.mean())) for at, r in kept if len(r)]
