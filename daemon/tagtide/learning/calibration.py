"""Learns how far to trust a classifier's scores, from documents that it did not see."""

import numpy as np

from tagtide.chain.calibration import Calibration
from tagtide.compiled.arrays import Array
from tagtide.learning.validation import HeldOut

_DAMPINGS = (0.0, 0.25, 0.5, 0.75, 1.0)
# In nats. Full damping makes every document look as sure as the next, so it must be earned.
_DAMPING_COST = 4.0
_CAUTIOUS_SHARPNESS = 0.5  # in standard deviations of a document's scores


def fit_calibration(held: HeldOut, weights: Array | None = None) -> Calibration:
    """The calibration under which the winner's probability best foretells that it is right.

    `weights` make the documents stand for the stream. They often rest on a few, so they set only
    how sure the model is overall.
    """
    spreads = held.scores.std(axis=1)
    if not (usable := spreads > 0).any():
        return Calibration(_CAUTIOUS_SHARPNESS, 1.0)
    scores, right, typical = held.scores[usable], held.right[usable], np.median(spreads[usable])
    winners = np.arange(len(scores)), scores.argmax(axis=1)

    def loss(calibration: Calibration, weights: Array) -> float:
        # Laplace's rule: a few documents that all came out right do not make the next one certain.
        size = weights.sum() ** 2 / (weights @ weights)
        likely = (right * size + 1) / (size + 2)
        sure = calibration.probabilities(scores)[winners].astype(float).clip(1e-6, 1 - 1e-6)
        return float(-(likely * np.log(sure) + (1 - likely) * np.log1p(-sure)) @ weights)

    def sharpest(damping: float, weights: Array) -> Calibration:
        best = Calibration(float(typical) ** (damping - 1), damping)
        for step in (4, 1.4, 1.08):
            tried = [Calibration(best.sharpness * step**n, damping) for n in range(-4, 5)]
            best = min(tried, key=lambda each: loss(each, weights))
        return best

    alike = np.ones(len(scores))
    shapes = [sharpest(damping, alike) for damping in _DAMPINGS]
    best = min(shapes, key=lambda each: loss(each, alike) + _DAMPING_COST * each.damping)
    return best if weights is None else sharpest(best.damping, weights[usable] + 1e-9)
