"""Grows a few examples of a topic into its part of a pool that is mostly about other things.

A document is scored as a mixture of the topic's words and the whole pool's. Step by step, the best
of the pool join the examples, and none votes for itself. Likeness to the examples themselves, in
the pool's main themes (latent semantic analysis), keeps the topic from drifting. Held-out examples
show how far to go.
"""

from typing import NamedTuple

import numpy as np

from tagtide.chain.batches import Batch, Examples, keep_columns, stacked
from tagtide.chain.topics import NONE
from tagtide.compiled.arrays import Array, Matrix, with_values
from tagtide.progress import track

_FOLDS, _STEPS = 5, 16
_THEMES, _THEME_TERMS, _THEME_STEPS = 100, 60_000, 4
_ANCHOR = 0.7  # the say of the themes, against 1 for the words
_TOPICAL = 0.05  # of a document's words; with more, the topic drifts to any tight cluster
_SMOOTHING = 0.2
_VOTE = 0.2  # of the best pool document, against 1 for an example
_GROWTH = 0.12  # of the estimated size, a step
_TRUSTED = 0.45  # of the estimated size, which counts the lookalikes too
_TAUGHT = 0.35, 0.95  # likewise, the part learned as the topic: if it is blurred, and if distinct
_MOST = 0.7  # of the pool, so that some is left to learn `(none)` from
_QUANTILES = (0.25, 0.35, 0.45, 0.55)
_VARIANCE = 1.5  # of the size that those give, relative to it, from one example
_WEIGHTS = 0.9, 0.2  # of the first and the last document learned as the topic


class Kindred(NamedTuple):
    share: float  # of the pool, for all the topics together
    error: float  # relative to that
    targets: Array  # pool × classes


def find_kindred(examples: Examples, pool: Batch) -> Kindred:
    mixture, none = _Mixture(stacked(pool, examples).matrix), examples.labels.index(NONE)
    topics = np.delete(np.arange(len(examples.labels)), none)
    # A document's place among a topic's kindred: 0 for the best, and 1 at the estimated size.
    places = np.full((len(pool), len(examples.labels)), np.inf, np.float32)
    shares, counts, taught = np.zeros((3, len(examples.labels)))
    for topic in track(topics, "Surveying the pool"):
        seeds = len(pool) + np.flatnonzero(examples.targets[:, topic])
        scores, shares[topic], distinctness = _grow(mixture, seeds, len(pool))
        taught[topic] = np.interp(distinctness, (0, 1), _TAUGHT)
        ranks = np.argsort(np.argsort(-scores, kind="stable"))
        places[:, topic], counts[topic] = (
            ranks / (min(shares[topic], _MOST) * len(pool)),
            len(seeds),
        )
    nearest, place = places.argmin(axis=1), places.min(axis=1)
    targets = np.zeros_like(places)
    rows = np.flatnonzero(place < taught[nearest])
    targets[rows, nearest[rows]] = np.interp(place[rows] / taught[nearest[rows]], (0, 1), _WEIGHTS)
    targets[place >= min(1, place.max())] = np.arange(len(shares)) == none
    error = np.sqrt((shares[topics] ** 2 / counts[topics]).sum() * _VARIANCE) / shares.sum()
    return Kindred(float(shares.sum()), float(error), targets)


def _grow(mixture: "_Mixture", seeds: Array, pool: int) -> tuple[Array, float, float]:
    """Scores for the pool's rows, which lead; the topic's share; and how distinct it is."""
    folds = np.arange(len(seeds)) % _FOLDS
    scores = np.zeros((folds.max() + 1, mixture.size), np.float32)
    anchors = [_ANCHOR * mixture.likeness(seeds[folds != fold]) for fold in range(len(scores))]
    size, share, ranks = 0.0, 1.0, np.empty(len(seeds))
    for _ in range(_STEPS):
        for fold, earlier in enumerate(scores):
            best, kept = np.argsort(-earlier[:pool])[: int(size)], seeds[folds != fold]
            votes = np.append(np.linspace(_VOTE, _VOTE / 10, len(best)), np.ones(len(kept)))
            scores[fold] = mixture.score(np.append(best, kept), votes) + anchors[fold]
            ranks[folds == fold] = np.searchsorted(
                np.sort(-scores[fold, :pool]), -scores[fold, seeds[folds == fold]], side="right"
            )
        # If a quarter of the topic ranks in the pool's best n, the topic has 4n at most.
        sizes = np.quantile(ranks + 1, _QUANTILES, method="weibull") / _QUANTILES
        share = min(float(np.exp(np.log(sizes).mean())) / pool, 1)
        size = min(size + len(seeds) + _GROWTH * size, _TRUSTED * share * pool)
    # Among lookalikes, the last examples rank far lower than the first foretell.
    distinctness = share * pool * 0.75 / np.quantile(ranks + 1, 0.75, method="weibull")
    return scores[:, :pool].mean(axis=0), share, float(distinctness)


class _Mixture:
    def __init__(self, counts: Matrix) -> None:
        frequency = np.bincount(counts.indices, minlength=counts.shape[1])
        shared = np.flatnonzero(frequency > 1)
        counts, frequency, self.size = (
            keep_columns(counts, shared),
            frequency[shared],
            counts.shape[0],
        )
        idf = np.log((self.size + 1) / frequency, dtype=np.float32)
        weights = with_values(counts, np.log1p(counts.data) * idf[counts.indices])
        lengths = np.sqrt(with_values(weights, weights.data**2).sum(axis=1))
        self._weights = with_values(weights, weights.data / lengths.repeat(np.diff(counts.indptr)))
        totals = np.asarray(self._weights.sum(axis=0))
        self._total = max(float(totals.sum()), 1e-9)
        self._others = (totals * (1 - 1 / frequency) + _SMOOTHING).astype(np.float32)
        self._themes = _themes(self._weights, totals)

    def likeness(self, examples: Array) -> Array:
        return _standardized(self._themes @ self._themes[examples].sum(axis=0))

    def score(self, voters: Array, votes: Array) -> Array:
        own = self._weights[voters]
        cast = own.data * votes.astype(np.float32).repeat(np.diff(own.indptr))
        sums = np.bincount(own.indices, cast, len(self._others)).astype(np.float32)
        share = max(float(cast.sum()), 1e-9) / self._total

        def evidence(sums: Array, others: Array) -> Array:
            return np.asarray(
                np.log(1 - _TOPICAL + _TOPICAL * (sums / share + _SMOOTHING) / others)
            )

        scores = self._weights @ evidence(sums, self._others)
        rest = evidence((sums[own.indices] - cast).clip(0), self._others[own.indices])
        scores[voters] = with_values(own, own.data * rest).sum(axis=1)
        return _standardized(scores)


def _themes(weights: Matrix, totals: Array) -> Array:
    """Each document as a unit vector over the leading singular directions, by power iteration."""
    damped = with_values(weights, weights.data / totals[weights.indices] ** 0.3)
    damped = keep_columns(damped, np.argsort(-totals)[:_THEME_TERMS])
    themes = np.random.default_rng(0).standard_normal((weights.shape[0], _THEMES), np.float32)
    for _ in range(_THEME_STEPS):
        themes = np.linalg.qr(damped @ (damped.T @ themes))[0]
    themes = damped @ (damped.T @ themes)
    themes -= themes.mean(axis=0)
    return np.asarray(themes / np.linalg.norm(themes, axis=1, keepdims=True).clip(1e-9))


def _standardized(scores: Array) -> Array:
    return np.asarray((scores - scores.mean()) / max(scores.std(), 1e-9))
