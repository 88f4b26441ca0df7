"""From scores on any scale to beliefs about a pool's labels, and from beliefs to guesses."""

import numpy as np

from tagtide.plugin import Array

_SHARPNESS = 3.0  # logits per standard deviation of the scores
_SHARE_STEPS = 2  # more would chase the errors of a model that has seen few labels
_MATCHING_STEPS = 20
_NEVER_ZERO = 1e-9


def standardized(scores: Array) -> Array:
    """Each row centred and the whole at unit variance, so that two models' scores can be added."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    return np.asarray(centred / max(centred.std(), _NEVER_ZERO), np.float32)


def beliefs_from(scores: Array) -> Array:
    logits = _SHARPNESS * standardized(scores)
    return _normalized(np.exp(logits - logits.max(axis=1, keepdims=True)) + _NEVER_ZERO)


def estimate_shares(beliefs: Array) -> Array:
    """How common each label is in the pool, by the EM of Saerens, Latinne and Decaestecker."""
    shares = np.ones(beliefs.shape[1], np.float32)
    for _ in range(_SHARE_STEPS):
        shares = shares * _label_means(beliefs, shares)
    return shares


def with_shares(beliefs: Array, shares: Array) -> Array:
    """The nearest beliefs that average to `shares`, so that no label swallows its neighbours."""
    factors = np.ones_like(shares)
    for _ in range(_MATCHING_STEPS):
        factors = shares / _label_means(beliefs, factors)
    return _normalized(beliefs * factors)


def guesses_from(beliefs: Array, weight: float) -> Array:
    """Each document's likeliest label, weighted by its lead over the next."""
    second, first = np.partition(beliefs, -2, axis=1)[:, -2:].T
    guesses = np.zeros_like(beliefs)
    guesses[np.arange(len(beliefs)), beliefs.argmax(axis=1)] = weight * (first - second)
    return guesses


def _label_means(beliefs: Array, factors: Array) -> Array:
    """The column means of `_normalized(beliefs * factors)`, each divided by its factor."""
    return np.asarray((1 / (beliefs @ factors)) @ beliefs / len(beliefs))


def _normalized(rows: Array) -> Array:
    return np.asarray(rows / rows.sum(axis=1, keepdims=True), np.float32)
