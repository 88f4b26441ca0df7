"""Co-training of naive Bayes and the TFIDF centroid classifier.

屈军, 基于增量的贝叶斯算法在网页文本中的应用 (2013). Both classifiers are in `baselines.sums`.
"""

from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Lesson, Recipe, Stage, UpdatableClassifier, hookimpl, track


class CoTraining(Recipe):
    """Each round, both classifiers learn the best of the documents on which they agree.

    `ranker`'s score says which are best. `per_label` is the paper's m. One m for all labels floods
    a rare one with wrong guesses, so 0 spreads the documents over the rounds, and gives each label
    the geometric mean of what its share of the examples and its agreed documents suggest.
    """

    voter: UpdatableClassifier = "nb"  # type: ignore[assignment]
    ranker: UpdatableClassifier = "centroid"  # type: ignore[assignment]
    rounds: Annotated[int, Meta(ge=1, le=1_000_000)] = 10
    per_label: Annotated[int, Meta(ge=0, le=1_000_000_000)] = 0

    def teach(self, lesson: Lesson) -> Array:
        labelled, pool = lesson.labelled, lesson.unlabeled
        guesses = np.zeros((len(pool), len(labelled.labels)), np.float32)
        expected = labelled.targets.mean(axis=0) * len(pool) / self.rounds
        voter, ranker = self.voter.fit(labelled), self.ranker.fit(labelled)
        left = np.flatnonzero(np.diff(pool.matrix.indptr))
        for rounds_left in track(range(self.rounds, 0, -1), "Co-training"):
            batch = pool.take(left)
            votes = self.voter.loaded(voter).score(batch).argmax(axis=1)
            ranked = _agreed(votes, self.ranker.loaded(ranker).score(batch))
            labels = votes[ranked]
            places = np.arange(len(labels)) - np.searchsorted(labels, labels)
            usual = np.sqrt(expected[labels] * np.bincount(labels)[labels] / rounds_left)
            rows = ranked[places < (self.per_label or usual)]
            guesses[left[rows], votes[rows]] = 1
            if len(rows) in (0, len(left)) or rounds_left == 1:
                break
            new, targets = batch.take(rows), guesses[left[rows]]
            added = replace(labelled, matrix=new.matrix, texts=new.texts, targets=targets)
            voter, ranker = self.voter.update(voter, added), self.ranker.update(ranker, added)
            left = np.delete(left, rows)
        return guesses


def _agreed(votes: Array, similarities: Array) -> Array:
    """The rows on which both agree, by label, the most similar first."""
    # Equal scores, as for a document with no known term, are no opinion.
    decided = np.ptp(similarities, axis=1) > 0
    rows = np.flatnonzero(decided & (votes == similarities.argmax(axis=1)))
    return np.asarray(rows[np.lexsort((-similarities[rows, votes[rows]], votes[rows]))])


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"co-training": CoTraining}
