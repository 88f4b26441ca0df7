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
_LIVE_CONFIDENCE, _SAVED_CONFIDENCE = 0.985, 0.9
_STEPS = 1000


class Cut(msgspec.Struct, frozen=True):
    threshold: float
    coverage: float  # the share of the stream that still gets a topic
    audits_needed: int  # at least this many more, while no cut is shown to hold; otherwise 0


class _Curve(NamedTuple):
    """What each threshold would publish, from the highest down."""

    thresholds: Floats
    precisions: Floats
    sizes: Floats  # of a plain sample that would say as much


def cut_for(precision: float, audits: Sequence[Verdict], stream: Profile | None) -> Cut:
    """The cut that publishes most, of those that the audits show to hold `precision`."""
    strata, shares = stratify(audits, stream)
    weights = shares[strata] / np.bincount(strata)[strata]
    # It must hold as the stream scores now, but high scores on the pool alone prove nothing.
    plain, weighted = _curve(audits, np.ones(len(audits))), _curve(audits, weights)
    seen = np.minimum(plain.precisions, weighted.precisions)
    holds = np.minimum(_bounds(plain), _bounds(weighted)) >= precision
    if not holds.any():
        return Cut(NEVER, 0.0, _audits_needed(precision, seen, weighted.sizes, len(audits)))
    threshold = float(plain.thresholds[holds][-1])
    return Cut(threshold, _coverage(threshold, audits, stream), 0)


def cuts_to_save(held_out: Sequence[Verdict]) -> list[tuple[float, float]]:
    """Rising precisions, each with the lowest threshold that holds it on such documents."""
    curve = _curve(held_out, np.ones(len(held_out)))
    bounds = np.floor(_bounds(curve, _SAVED_CONFIDENCE) * _STEPS) / _STEPS
    precisions, firsts = np.unique(np.maximum.accumulate(bounds[::-1]), return_index=True)
    thresholds = curve.thresholds[::-1][firsts]
    thresholds[:1] = 0  # what every held-out answer meets needs no cut
    return list(zip(precisions.tolist(), thresholds.tolist(), strict=True))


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


def _bounds(curve: _Curve, confidence: float = _LIVE_CONFIDENCE) -> Floats:
    return lower_bound(curve.precisions, curve.sizes, confidence)


def _coverage(threshold: float, audits: Sequence[Verdict], stream: Profile | None) -> float:
    if stream and stream.documents:
        scores, size = stream.published, len(stream.published) + len(stream.abstained)
    else:
        scores, size = [each.score for each in audits if each.published], len(audits)
    return sum(score >= threshold for score in scores) / size


def _audits_needed(precision: float, seen: Floats, sizes: Floats, audits: int) -> int:
    """Enough for the most promising cut, if it goes on as it began; at most as many again."""
    spread = NormalDist().inv_cdf(_LIVE_CONFIDENCE) ** 2 * precision * (1 - precision)
    leads = (seen * sizes + precision) / (sizes + 1) - precision
    promise = float((sizes * leads.clip(0) ** 2).max(initial=0))
    growth = min(spread / promise, 2) if promise else 2
    if_all_right = spread / (1 - precision) ** 2
    return max(math.ceil(max(growth * audits, if_all_right)) - audits, 1)
