"""Co-training of naive Bayes and the TFIDF centroid classifier.

屈军, 基于增量的贝叶斯算法在网页文本中的应用 (2013). Both classifiers are in `baselines.sums`.
"""

from dataclasses import field, replace
from math import ceil
from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Lesson, Recipe, Stage, UpdatableClassifier, hookimpl, track
from tagtide_plugins.baselines.sums import Centroid, NaiveBayes


class CoTraining(Recipe):
    """Each round, both classifiers learn the best of the documents on which they agree.

    `ranker`'s score says which are best. `per_label` is the paper's m; 0 spreads the unlabeled
    documents over the rounds.
    """

    voter: UpdatableClassifier = field(default_factory=NaiveBayes)
    ranker: UpdatableClassifier = field(default_factory=Centroid)
    rounds: Annotated[int, Meta(ge=1, le=1_000_000)] = 10
    per_label: Annotated[int, Meta(ge=0, le=1_000_000_000)] = 0

    def teach(self, lesson: Lesson) -> Array:
        labelled, pool = lesson.labelled, lesson.unlabeled
        guesses = np.zeros((len(pool), len(labelled.labels)), np.float32)
        quota = self.per_label or ceil(len(pool) / (self.rounds * len(labelled.labels)))
        voter, ranker = self.voter.fit(labelled), self.ranker.fit(labelled)
        left = np.flatnonzero(np.diff(pool.matrix.indptr))
        for _ in track(range(self.rounds), "Co-training"):
            if len(left) == 0:
                break
            batch = pool.take(left)
            votes = self.voter.loaded(voter).score(batch).argmax(axis=1)
            rows = _best_agreed(votes, self.ranker.loaded(ranker).score(batch), quota)
            if len(rows) == 0:
                break
            guesses[left[rows], votes[rows]] = 1
            new = batch.take(rows)
            added = replace(
                labelled, matrix=new.matrix, texts=new.texts, targets=guesses[left[rows]]
            )
            voter, ranker = self.voter.update(voter, added), self.ranker.update(ranker, added)
            left = np.delete(left, rows)
        return guesses


def _best_agreed(votes: Array, similarities: Array, quota: int) -> Array:
    """For each label, the `quota` most similar rows among those that both classifiers give it."""
    # Equal scores, as for a document with no known term, are no opinion.
    agreed = np.flatnonzero((votes == similarities.argmax(axis=1)) & (np.ptp(similarities, 1) > 0))
    ranked = agreed[np.lexsort((-similarities[agreed, votes[agreed]], votes[agreed]))]
    places = np.arange(len(ranked)) - np.searchsorted(votes[ranked], votes[ranked])
    return np.asarray(ranked[places < quota])


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"co-training": CoTraining}
