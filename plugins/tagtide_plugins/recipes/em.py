"""Expectation-maximisation over naive Bayes (Nigam et al. 2000), kept from running away.

Plain EM drifts to whichever clusters explain the words best. Here the chain's own model of the
human labels has a say at every step, the labels keep their estimated shares, and no document
votes for itself.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.sparse import vstack

from tagtide.plugin import Array, Lesson, Matrix, Recipe, keep_columns, kernel, track, with_values
from tagtide_plugins.recipes.beliefs import (
    beliefs_from,
    estimate_shares,
    guesses_from,
    standardized,
    with_shares,
)

_TERMS_PER_DOCUMENT = 150
_MOST_TERMS = 60_000
_SMOOTHING = 2.0  # in occurrences of an average term
_NEGLIGIBLE = 0.005  # a belief too weak to be worth counting


class Em(Recipe):
    """Naive Bayes relabels the pool and learns from it, in turn. Best on short texts.

    `anchor` is the say of the human labels' model, against 1 for naive Bayes. `weight` is the
    most that a guess counts, against 1 for a human's label.
    """

    steps: Annotated[int, Meta(ge=1, le=1000)] = 10
    anchor: Annotated[float, Meta(ge=0, le=1000)] = 0.25
    weight: Annotated[float, Meta(gt=0, le=1)] = 0.5

    def teach(self, lesson: Lesson) -> Array:
        return guesses_from(self.believe(lesson), self.weight)

    def believe(self, lesson: Lesson) -> Array:
        """Unlabeled documents × labels, each row summing to 1."""
        anchor = self.anchor * standardized(lesson.first_scores)
        beliefs = beliefs_from(lesson.first_scores)
        shares = estimate_shares(beliefs)
        bayes = Bayes(lesson)
        for _ in track(range(self.steps), "Learning from the pool"):
            scores = standardized(bayes.score_pool(beliefs)) + anchor
            beliefs = with_shares(beliefs_from(scores), shares)
        return beliefs


class Bayes:
    def __init__(self, lesson: Lesson) -> None:
        labelled = lesson.labelled
        weights = _key_terms(vstack([labelled.matrix, lesson.unlabeled.matrix], format="csr"))
        self._pool = weights[len(labelled) :]
        self._human_sums = (weights[: len(labelled)].T @ Matrix(labelled.targets)).toarray()
        # Smoothed towards the whole corpus, so that a word says nothing until there is evidence.
        totals = np.asarray(weights.sum(axis=0), np.float32)[:, None]
        self._prior = totals * np.float32(_SMOOTHING * len(totals) / max(weights.nnz, 1))

    def score_pool(self, beliefs: Array) -> Array:
        """Each document's log likelihoods, under the model that all the others make."""
        pool = self._pool
        if pool.nnz == 0:
            return np.zeros_like(beliefs)
        counted = Matrix(beliefs * (beliefs > _NEGLIGIBLE))
        votes = (counted.indptr, counted.indices, counted.data)
        terms = (pool.indptr, pool.indices, pool.data)
        sums = self._human_sums.copy()
        _add_votes(terms, votes, sums)
        sizes = sums.sum(axis=0) + np.float32(1)
        sums += self._prior * (sizes / sizes.mean())
        scores = pool @ np.log(sums / sums.sum(axis=0))
        _take_back_own_votes(terms, votes, sums, scores)
        return np.asarray(scores)


def _key_terms(counts: Matrix) -> Matrix:
    """TF-IDF at unit length, over the few terms of each document that best link it to others."""
    frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log((counts.shape[0] + 1) / frequency.clip(1), dtype=np.float32)
    weights = with_values(counts, np.log1p(counts.data) * idf[counts.indices])
    reach = np.log1p(frequency, dtype=np.float32) * (frequency > 1)
    _keep_best(weights.indptr, weights.indices, weights.data, reach, _TERMS_PER_DOCUMENT)
    weights.eliminate_zeros()
    frequency = np.bincount(weights.indices, minlength=counts.shape[1])
    shared = np.flatnonzero(frequency > 1)
    weights = keep_columns(weights, shared[np.argsort(-frequency[shared])[:_MOST_TERMS]])
    lengths = np.sqrt(with_values(weights, weights.data**2).sum(axis=1))
    return with_values(weights, weights.data / np.repeat(lengths, np.diff(weights.indptr)))


@kernel
def _keep_best(rows: Array, columns: Array, values: Array, reach: Array, most: int) -> None:
    for row in range(len(rows) - 1):
        first, last = rows[row], rows[row + 1]
        if last - first > most:
            merits = values[first:last] * reach[columns[first:last]]
            least = np.partition(merits, len(merits) - most)[len(merits) - most]
            values[first:last] *= merits >= least


_Rows = tuple[Array, Array, Array]  # a CSR matrix's offsets, columns and values


@kernel
def _add_votes(terms: _Rows, votes: _Rows, sums: Array) -> None:
    (rows, columns, values), (vote_rows, labels, beliefs) = terms, votes
    for row in range(len(rows) - 1):
        for vote in range(vote_rows[row], vote_rows[row + 1]):
            for at in range(rows[row], rows[row + 1]):
                sums[columns[at], labels[vote]] += values[at] * beliefs[vote]


@kernel
def _take_back_own_votes(terms: _Rows, votes: _Rows, sums: Array, scores: Array) -> None:
    (rows, columns, values), (vote_rows, labels, beliefs) = terms, votes
    for row in range(len(rows) - 1):
        for vote in range(vote_rows[row], vote_rows[row + 1]):
            for at in range(rows[row], rows[row + 1]):
                own = values[at] * beliefs[vote] / sums[columns[at], labels[vote]]
                rest = max(np.float32(1) - own, np.float32(1e-6))
                scores[row, labels[vote]] += values[at] * np.log(rest)
