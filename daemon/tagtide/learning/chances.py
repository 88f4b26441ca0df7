"""Learns each topic's own probability from held-out scores, by logistic regression."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tagtide.chain.several import Chances, Scale
from tagtide.compiled.arrays import Array
from tagtide.learning.validation import HeldOut

_SCALES = Scale(), Scale(True, 0.0), Scale(True, 0.5), Scale(True, 1.0)
_CANDIDATES = 16  # of a document's classes; the rest are never near being published
# For the highest class and for the rest: on its score, the best other, its size, and a constant.
# The usual highest score is 0 and the usual score -1. A few labels leave these much as they are.
_USUAL = np.array([6.0, -2.0, 0.0, 1.5, 10.0, -1.0, 0.0, 3.5])
_PULL, _TOPIC_PULL, _STREAM_PULL = 1.0, 2.0, 5.0
_NEWTON_STEPS, _TOPIC_STEPS = 25, 8
# The best threshold for a topic's F1 is half that F1 (Lipton et al. 2014), which grows with its
# labels. They are counted as if the average topic had at least `_USUAL_SIZE`.
_MOST_NEEDED, _LEAST_PART, _HALFWAY, _USUAL_SIZE = 0.45, 0.25, 50, 100


class _Trial(NamedTuple):
    loss: float
    scale: Scale
    centre: float
    unit: float
    coefficients: Array
    logits: Array


def needed_for(sizes: Array) -> Array:
    """The probability at which to publish each topic, from its number of labels."""
    sizes = sizes * max(1, _USUAL_SIZE / sizes.mean())
    needed = _MOST_NEEDED * (sizes + _LEAST_PART * _HALFWAY) / (sizes + _HALFWAY)
    return np.asarray(needed, np.float32)


def fit_chances(held: HeldOut, sizes: Array, weights: Array | None = None) -> Chances:
    """`weights` make the documents stand for the stream, and set only how sure it is overall."""
    commonness = np.log1p(sizes) - np.log1p(sizes).mean()
    ranked = np.argsort(-held.scores, axis=1, kind="stable")[:, :_CANDIDATES]
    truth, classes = np.take_along_axis(held.targets, ranked, 1).ravel(), ranked.ravel()
    # Two classes always stand one spread from their mean.
    scales = _SCALES[: 4 if len(sizes) > 2 else 3] if len(ranked) else _SCALES[-1:]
    trials = (_try(scale, held.scores, ranked, commonness, truth) for scale in scales)
    _, scale, centre, unit, coefficients, logits = min(trials, key=lambda trial: trial.loss)

    offsets = np.zeros(len(sizes))
    for _ in range(_TOPIC_STEPS):
        sure = expit(logits + offsets[classes])
        slope = np.bincount(classes, truth - sure, len(sizes)) - _TOPIC_PULL * offsets
        curve = np.bincount(classes, sure * (1 - sure), len(sizes)) + _TOPIC_PULL
        offsets += (slope / curve).clip(-1, 1)
    stretch, shift = 1.0, 0.0
    if weights is not None:
        features = np.column_stack([logits + offsets[classes], np.ones(len(logits))])
        each = weights.repeat(ranked.shape[1])
        stretch, shift = _regress(features, truth, each, np.array([1.0, 0.0]), _STREAM_PULL)[0]

    rows = coefficients.reshape(2, 4)
    slopes = rows[:, :2] / unit
    priors = rows[:, [2]] * commonness + rows[:, [3]] - centre * slopes.sum(axis=1)[:, None]
    arrays = stretch * slopes, stretch * (priors + offsets) + shift
    return Chances(*scale, arrays[0].astype(np.float32), arrays[1].astype(np.float32))


def _try(scale: Scale, scores: Array, ranked: Array, commonness: Array, truth: Array) -> _Trial:
    scaled = scale.apply(scores)
    own = np.take_along_axis(scaled, ranked, 1).astype(float)
    # With nothing held out: how many spreads a lone high score stands above the mean.
    centre = unit = float(np.sqrt(len(commonness) - 1))
    if len(own):
        centre = own[:, 0].mean()
        unit = max(centre - scaled.mean(dtype=float), 1e-9)
    own = (own - centre) / unit
    features = np.zeros((*own.shape, 2, 4))
    for part, (places, other) in enumerate([(slice(1), 1), (slice(1, None), 0)]):
        columns = own[:, places], own[:, [other]], commonness[ranked[:, places]], 1.0
        features[:, places, part] = np.stack(np.broadcast_arrays(*columns), axis=-1)
    flat = features.reshape(-1, len(_USUAL))
    coefficients, loss = _regress(flat, truth, np.ones(len(flat)), _USUAL, _PULL)
    return _Trial(loss, scale, centre, unit, coefficients, flat @ coefficients)


def _regress(
    features: Array, truth: Array, weights: Array, usual: Array, pull: float
) -> tuple[Array, float]:
    """Newton's method, with a pull towards the `usual` coefficients."""

    def loss(tried: Array) -> float:
        logits, away = features @ tried, tried - usual
        return float(weights @ (np.logaddexp(0, logits) - truth * logits) + pull * away @ away / 2)

    found, least = usual, loss(usual)
    for _ in range(_NEWTON_STEPS):
        sure = expit(features @ found)
        curve = (features.T * (weights * sure * (1 - sure))) @ features + pull * np.eye(len(usual))
        slope = features.T @ (weights * (truth - sure)) - pull * (found - usual)
        step = np.linalg.solve(curve, slope)
        if slope @ step < 1e-3:
            break
        while (tried := loss(found + step)) > least:
            step /= 2
        found, least = found + step, tried
    return found, least
