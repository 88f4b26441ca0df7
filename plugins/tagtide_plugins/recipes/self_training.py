"""Self-training, in which the chain never grades a guess that it has learned."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import (
    Array,
    Batch,
    Classifier,
    Examples,
    Lesson,
    Recipe,
    Weighter,
    keep_columns,
    stage,
    track,
)
from tagtide_plugins.recipes.beliefs import beliefs_from, guesses_from, standardized
from tagtide_plugins.recipes.em import Em

_EM_ANCHOR = 0.35


class SelfTraining(Recipe):
    """EM guesses first; then the chain learns each half of the pool and relabels the other.

    Best on articles, where the chain is the better judge. `anchor` is the say of a model of the
    human labels, against 1 for the chain. `weight` is as in `em`.
    """

    steps: Annotated[int, Meta(ge=1, le=1000)] = 5
    anchor: Annotated[float, Meta(ge=0, le=1000)] = 0.7
    weight: Annotated[float, Meta(gt=0, le=1)] = 0.16

    def teach(self, lesson: Lesson) -> Array:
        random = np.random.default_rng(lesson.labelled.seed)
        guesses = Em(anchor=_EM_ANCHOR, weight=self.weight).teach(lesson)
        for _ in track(range(self.steps), "Self-training"):
            learned, human = cross_score(lesson, guesses, random.permutation(len(guesses)))
            scores = standardized(learned) + self.anchor * standardized(human)
            guesses = guesses_from(beliefs_from(scores), self.weight)
        return guesses


def cross_score(lesson: Lesson, guesses: Array, shuffled: Array) -> tuple[Array, Array]:
    learned, human = np.empty_like(guesses), np.empty_like(guesses)
    for half in np.array_split(shuffled, min(2, len(shuffled))):
        others = guesses.copy()
        others[half] = 0
        taught, questions = lesson.with_guesses(others), lesson.unlabeled.take(half)
        learned[half] = lesson.student(taught)(questions)
        human[half] = _by_human_labels(lesson.labelled, taught, questions)
    return learned, human


def _by_human_labels(labelled: Examples, taught: Examples, questions: Batch) -> Array:
    """The guesses say which terms matter, and only the human labels say what they mean.

    So this model gains from the pool, yet can overrule a cluster of wrong guesses.
    """
    columns = np.flatnonzero(labelled.document_frequency)
    weighter = stage(Weighter, "entropy")
    classifier = stage(Classifier, "linear-svm")
    weigh = weighter.loaded(weighter.fit(taught.keep_terms(columns))).weigh
    examples = labelled.keep_terms(columns)
    svm = classifier.loaded(classifier.fit(replace(examples, matrix=weigh(examples.matrix))))
    return svm.score(replace(questions, matrix=weigh(keep_columns(questions.matrix, columns))))
