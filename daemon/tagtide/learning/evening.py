"""Keeps a topic that people labelled far more than others from taking over the stream.

Its surplus labels are set aside while recipes teach and while models are judged. The final model
learns them too, and is then shifted until it shares the pool out as the even model did.
"""

from dataclasses import replace

import numpy as np

from tagtide.chain.batches import Batch, Examples
from tagtide.chain.calibration import Calibration
from tagtide.chain.document import AUDIT, CORRECTION
from tagtide.chain.topics import NONE
from tagtide.compiled.arrays import Array, Matrix
from tagtide.learning.fitting import Fit, fit
from tagtide.learning.syllabus import Pool, Syllabus

_LEEWAY = 1.6  # times a topic's due; the recipes and the chains cope with that much
_ESTABLISHED = 5  # examples, for a topic to have a say in what is usual
_SHARPNESS = 6.0  # logits per standard deviation of the scores
_MATCHING_STEPS = 40


def evened(syllabus: Syllabus, pool: Pool) -> Syllabus:
    """With the classes' shares taken from `pool` and the audits, and the surplus marked."""
    examples = syllabus.examples
    sizes = _per_class(examples, examples.classes)
    topics = np.array(examples.labels) != NONE
    usual = topics & (sizes >= _ESTABLISHED)
    if not usual.any():
        return syllabus
    due = np.full(len(sizes), _lower_median(sizes[usual]))
    even = fit(syllabus.chain, examples.take(np.flatnonzero(~_beyond(syllabus, due))))
    audits = np.flatnonzero(syllabus.given == AUDIT)
    seen = [even.score(pool.counts).argmax(axis=1), examples.classes[[*pool.labelled, *audits]]]
    found = _per_class(examples, np.concatenate(seen)) + 1
    shares = found / found.sum()
    due = np.maximum(due, shares * _lower_median((sizes / shares)[usual]))
    due = np.where(sizes > _LEEWAY * due, due, np.inf)
    return replace(syllabus, surplus=_beyond(syllabus, due), shares=shares)


def _per_class(examples: Examples, classes: Array) -> Array:
    """With several topics, a document of a class counts in part for those that go with it."""
    counts = np.bincount(classes, minlength=len(examples.labels))
    if not examples.several:
        return counts
    targets = Matrix(examples.targets)
    return np.asarray(targets @ (counts / targets.sum(axis=0)) @ targets)


def _lower_median(values: Array) -> float:
    return float(np.quantile(values, 0.5, method="lower"))


def _beyond(syllabus: Syllabus, due: Array) -> Array:
    """The examples past their class's due. Audits are always kept, and corrections come last.

    The earliest are kept, so that more labels of a topic do not unsettle what has served so far.
    """
    classes, given = syllabus.examples.strata, syllabus.given
    times = np.array([document.given_at for document in syllabus.documents])
    order = np.lexsort((times, given == CORRECTION, given != AUDIT, classes))
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return np.asarray((places >= due[classes]) & (given != AUDIT))


def matched(fitted: Fit, even: Fit, pool: Batch) -> Fit:
    """`fitted`, with the offsets under which each class gets as much of `pool` as from `even`."""
    reference, scores = even.score(pool), fitted.score(pool)
    wanted, offsets = _takings(reference), np.zeros(scores.shape[1], np.float32)
    for _ in range(_MATCHING_STEPS):
        shifted = scores + offsets
        offsets += np.log(wanted / _takings(shifted)) * _spread(shifted) / _SHARPNESS
    return replace(fitted, offsets=offsets)


def _takings(scores: Array) -> Array:
    shares = Calibration(_SHARPNESS / _spread(scores)).probabilities(scores)
    return np.asarray(shares.sum(axis=0) + 1)


def _spread(scores: Array) -> float:
    return float((scores - scores.mean(axis=1, keepdims=True)).std()) + 1e-9
