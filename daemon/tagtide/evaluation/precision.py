"""The score below which a model must abstain for its tags to be right often enough.

Scores only rank the answers, so a cut holds however badly a model is calibrated. A fitted curve
would publish more, but it misses the mistakes that a model is sure of.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import msgspec
import numpy as np

from tagtide.evaluation.sampling import lower_bound, stratify
from tagtide.evaluation.verdicts import Floats, Profile, Verdict, columns

NEVER = 2.0  # a threshold that no probability reaches
# A live cut is chosen again with each model, and each time is a chance to be wrong.
LIVE_CONFIDENCE, ONE_MODEL_CONFIDENCE = 0.985, 0.9
# Folds learn from fewer labels than the model does, so their answers have a margin in them already.
FOLDED_CONFIDENCE = 0.95


class Cut(msgspec.Struct, frozen=True):
    threshold: float
    coverage: float  # the share of the stream that still gets a topic
    audits_needed: int  # at least this many more, while no cut is shown to hold; otherwise 0


class _Curve(NamedTuple):
    """What each threshold would publish, from the highest down."""

    thresholds: Floats
    precisions: Floats
    sizes: Floats  # of a plain sample that would say as much


def cut_for(
    precision: float,
    audits: Sequence[Verdict],
    stream: Profile | None,
    confidence: float = LIVE_CONFIDENCE,
) -> Cut:
    """The cut that publishes most, of those that the audits show to hold `precision`."""
    strata, shares = stratify(audits, stream)
    weights = shares[strata] / np.bincount(strata)[strata]
    # It must hold as the stream scores now, but high scores on the pool alone prove nothing.
    plain, weighted = _curve(audits, np.ones(len(audits))), _curve(audits, weights)
    bounds = [lower_bound(each.precisions, each.sizes, confidence) for each in (plain, weighted)]
    holds = np.minimum(*bounds) >= precision
    if not holds.any():
        return Cut(NEVER, 0.0, _audits_needed(precision, confidence, weighted, len(audits)))
    threshold = 0.0 if holds[-1] else float(plain.thresholds[holds][-1])
    return Cut(threshold, _coverage(threshold, audits, stream), 0)


def _curve(verdicts: Sequence[Verdict], weights: Floats) -> _Curve:
    scores, published, right = columns(verdicts)
    # Equal scores are published together or not at all.
    falling, steps = np.unique(-scores[published], return_inverse=True)
    total, squares, hits = (
        np.bincount(steps, each[published]).cumsum()
        for each in (weights, weights**2, weights * right)
    )
    tiny = np.finfo(float).tiny  # the pool may hold nothing like the first audits
    return _Curve(-falling, hits / (total + tiny), total**2 / (squares + tiny))


def _coverage(threshold: float, audits: Sequence[Verdict], stream: Profile | None) -> float:
    if stream and stream.documents:
        scores, size = stream.published, len(stream.published) + len(stream.abstained)
    else:
        scores, size = [each.score for each in audits if each.published], len(audits)
    return sum(score >= threshold for score in scores) / size


def _audits_needed(precision: float, confidence: float, curve: _Curve, audits: int) -> int:
    """Enough for the most promising cut, if it goes on as it began; at most as many again."""
    spread = NormalDist().inv_cdf(confidence) ** 2 * precision * (1 - precision)
    promise = float((curve.sizes * (curve.precisions - precision).clip(0) ** 2).max(initial=0))
    growth = min(spread / promise, 2) if promise else 2
    if_all_right = spread / (1 - precision) ** 2
    return max(math.ceil(max(growth * audits, if_all_right)) - audits, 1)
