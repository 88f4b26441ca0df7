"""Learns how far to trust a classifier's scores, from documents that it did not see."""

import numpy as np

from tagtide.chain.predictions import Calibration
from tagtide.learning.validation import HeldOut

_DAMPINGS = (0.0, 0.25, 0.5, 0.75, 1.0)
# In nats. Full damping makes every document look as sure as the next, so it must be earned.
_DAMPING_COST = 4.0
_CAUTIOUS_SHARPNESS = 0.5  # in standard deviations of a document's scores


def fit_calibration(held: HeldOut) -> Calibration:
    """The calibration under which the winner's probability best foretells that it is right."""
    scores, targets = held
    spreads = scores.std(axis=1)
    scores, targets, spreads = scores[spreads > 0], targets[spreads > 0], spreads[spreads > 0]
    if len(scores) == 0:
        return Calibration(_CAUTIOUS_SHARPNESS, 1.0)
    rows, winners = np.arange(len(scores)), scores.argmax(axis=1)
    # Laplace's rule: a few documents that all came out right do not make the next one certain.
    right = (targets[rows, winners] * len(rows) + 1) / (len(rows) + 2)

    def loss(calibration: Calibration) -> float:
        sure = calibration.probabilities(scores)[rows, winners].astype(float).clip(1e-6, 1 - 1e-6)
        return float(-(right * np.log(sure) + (1 - right) * np.log1p(-sure)).sum())

    def sharpest(damping: float) -> Calibration:
        best = Calibration(float(np.median(spreads)) ** (damping - 1), damping)
        for step in (4, 1.4, 1.08):
            tried = [Calibration(best.sharpness * step**n, damping) for n in range(-4, 5)]
            best = min(tried, key=loss)
        return best

    return min(map(sharpest, _DAMPINGS), key=lambda c: loss(c) + _DAMPING_COST * c.damping)
