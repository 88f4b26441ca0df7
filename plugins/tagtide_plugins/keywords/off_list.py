"""Finds the part of the pool that a topic list leaves out, when that is the greater part.

With the keywords struck out, the documents that held them stand for their topics. Half of a topic
outscores the median of those, so the pool holds twice as many of it as outscore that median.
"""

import numpy as np

from tagtide.plugin import Array, Brief, without_mentions

_FOLDS = 3
_FEWEST_MENTIONING = 20
_SAMPLE_TERMS = 1_500_000
_OTHERS = 3  # documents without a keyword, for each with one
_OVERCOUNT = 1.15  # as lookalikes score high too
_CLEARLY_PARTIAL = 0.62  # of the pool
_SURELY_OFF = 0.85  # of the part that is left out


def off_list(brief: Brief, beliefs: Array) -> Array:
    """The rows that seem to fit no topic. `beliefs` are what the keywords say."""
    size = int(np.searchsorted(brief.pool.matrix.indptr, _SAMPLE_TERMS))
    # Those that a name or a description picks are no fair sample of their topic.
    has_keywords = len(brief.topics) > 1 and all(topic.keywords for topic in brief.topics)
    mentioning = np.count_nonzero(beliefs[:size].any(axis=1))
    if not (has_keywords and _FEWEST_MENTIONING <= mentioning < len(beliefs[:size]) - _FOLDS):
        return np.arange(0)
    leads = _leads(brief, beliefs, size)
    listed = _listed_share(leads[:size], beliefs[:size]) / _OVERCOUNT
    left_out = 1 - listed if listed <= _CLEARLY_PARTIAL else 0
    least_alike = np.argsort(leads.max(axis=1), kind="stable")
    return least_alike[: int(_SURELY_OFF * left_out * len(beliefs))]


def _leads(brief: Brief, beliefs: Array, size: int) -> Array:
    """Each topic's lead over the pool at large, by chains that learned from the first `size`."""
    words = [word for topic in brief.topics for word in topic.words]
    counts = brief.count(without_mentions(brief.pool.texts, words))
    random = np.random.default_rng(brief.seed)
    targets, others = beliefs.copy(), np.flatnonzero(~beliefs[:size].any(axis=1))
    targets[size:] = 0
    chosen = random.permutation(others)[: _OTHERS * np.count_nonzero(targets.any(axis=1))]
    targets[chosen, -1] = targets.max()
    folds, scores = np.arange(len(targets)) % _FOLDS, np.empty_like(targets)
    for fold in range(_FOLDS):
        rows = np.flatnonzero(folds == fold)
        scores[rows] = brief.student(counts, targets * (folds != fold)[:, None])(counts.take(rows))
    return np.asarray(scores[:, :-1] - scores[:, -1:])


def _listed_share(leads: Array, beliefs: Array) -> float:
    share, winners = 0.0, leads.argmax(axis=1)
    for topic, lead in enumerate(leads.T):
        own = (beliefs.argmax(axis=1) == topic) & beliefs.any(axis=1)
        if own.any():
            clear = (winners == topic) & (lead >= np.median(lead[own]))
            share += clear.mean() * (own.sum() + 1) / (np.count_nonzero(clear & own) + 1)
    return share
