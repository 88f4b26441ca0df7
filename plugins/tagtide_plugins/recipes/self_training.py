"""Self-training, in which the chain never grades a guess that it has learned."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Lesson, Recipe, track
from tagtide_plugins.recipes.beliefs import beliefs_from, guesses_from, standardized
from tagtide_plugins.recipes.em import Em


class SelfTraining(Recipe):
    """EM guesses first; then the chain learns each half of the pool and relabels the other.

    Best on articles, where the chain is the better judge. `anchor` and `weight` are as in `em`.
    """

    steps: Annotated[int, Meta(ge=1, le=1000)] = 3
    anchor: Annotated[float, Meta(ge=0, le=1000)] = 0.35
    weight: Annotated[float, Meta(gt=0, le=1)] = 0.08

    def teach(self, lesson: Lesson) -> Array:
        random = np.random.default_rng(lesson.labelled.seed)
        anchor = self.anchor * standardized(lesson.first_scores)
        guesses = Em(anchor=self.anchor, weight=self.weight).teach(lesson)
        for _ in track(range(self.steps), "Self-training"):
            scores = _cross_score(lesson, guesses, random.permutation(len(guesses)))
            guesses = guesses_from(beliefs_from(standardized(scores) + anchor), self.weight)
        return guesses


def _cross_score(lesson: Lesson, guesses: Array, shuffled: Array) -> Array:
    scores = np.empty_like(guesses)
    for half in np.array_split(shuffled, min(2, len(shuffled))):
        others = guesses.copy()
        others[half] = 0
        scores[half] = lesson.student(lesson.with_guesses(others))(lesson.unlabeled.take(half))
    return scores
