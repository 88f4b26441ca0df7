"""From a classifier's scores to probabilities that sum to 1."""

from typing import NamedTuple

import numpy as np

from tagtide.compiled.arrays import Array
from tagtide.compiled.kernels import kernel

_FLAT = 1e-12


class Calibration(NamedTuple):
    """probabilities = softmax(scores · sharpness / spread ** damping).

    `spread` is the standard deviation of a document's scores. Damping it suits classifiers
    such as naive Bayes, whose scores grow with a document's length. The winner never changes.
    """

    sharpness: float = 1.0
    damping: float = 0.0

    def odds(self, scores: Array) -> Array:
        """The probabilities, but for a factor in each row."""
        logits = _logits(scores, self.sharpness, self.damping)
        return np.exp(logits, out=logits)  # numpy's exp takes many values a step

    def probabilities(self, scores: Array) -> Array:
        odds = self.odds(scores)
        return np.asarray(odds / (odds @ np.ones((odds.shape[1], 1), np.float32)))


@kernel
def _logits(scores: Array, sharpness: float, damping: float) -> Array:
    documents, classes = scores.shape
    logits = np.empty((documents, classes), np.float32)
    for row in range(documents):
        highest, mean, squares = scores[row, 0], 0.0, 0.0
        for column in range(classes):
            highest = max(highest, scores[row, column])
            mean += scores[row, column]
        mean /= classes
        for column in range(classes):
            squares += (scores[row, column] - mean) ** 2
        scale = np.float32(sharpness / (np.sqrt(squares / classes) + _FLAT) ** damping)
        for column in range(classes):
            logits[row, column] = (scores[row, column] - highest) * scale
    return logits
