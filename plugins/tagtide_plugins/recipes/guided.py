"""Spreads a teacher's hints over the whole pool. As human labels come, they take over."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Lesson, Recipe, track
from tagtide_plugins.recipes.beliefs import (
    beliefs_from,
    estimate_shares,
    guesses_from,
    standardized,
    with_shares,
)
from tagtide_plugins.recipes.em import Bayes
from tagtide_plugins.recipes.self_training import cross_score

# The say of a model of sure hints and labels, against 1 for one of the pool: on each document, and
# on how common each topic is.
_ANCHOR, _SHARES_ANCHOR = 0.3, 0.65
_HUMAN_ANCHOR = 0.7  # as in `self-training`
_WELL_LABELLED = 8  # labels a topic
_MOST_GROWTH = 4  # times a topic's share of the hints or the labels
_LABELS_TO_SHOW_A_SHARE = 50
_ARTICLE_TERMS = 200
_HEADLINE_STEPS, _ARTICLE_STEPS = (7, 0), (2, 5)  # by naive Bayes, and then by the chain
_TRIAL_WEIGHT = 0.16
_FEWEST_TO_OVERRULE = 5
_LEAST_AGREEMENT = 0.2


class Guided(Recipe):
    """Refines a teacher's beliefs, by naive Bayes and then, on articles, by the chain itself."""

    weight: Annotated[float, Meta(gt=0, le=1)] = 0.5

    def teach(self, lesson: Lesson) -> Array:
        pool, sizes = lesson.unlabeled, lesson.labelled.targets.sum(axis=0)
        hints, labelled = (
            _trusted(lesson, sizes),
            min(float(np.median(sizes) - 1) / _WELL_LABELLED, 1),
        )
        labelled = max(labelled, 0)
        strengths = np.append(hints.sum(axis=1), 1)
        sure = float(strengths @ strengths / strengths.sum())
        # Hints are many and lean one way, so they would drown the labels out.
        scales = np.minimum(4 * sure**2 * sizes / hints.sum(axis=0).clip(1), 1) ** labelled
        first = standardized(lesson.student(lesson.with_guesses(hints * scales))(pool))
        if labelled:
            first = standardized(first + labelled * standardized(lesson.first_scores))
        firmness = max(sure, 0.9 * labelled)
        fixed = hints + _ANCHOR * firmness * first
        is_long = pool.matrix.nnz > _ARTICLE_TERMS * len(pool)
        by_bayes, by_chain = _ARTICLE_STEPS if is_long else _HEADLINE_STEPS

        beliefs, bayes, held = beliefs_from(first + hints), Bayes(lesson), _SHARES_ANCHOR * firmness
        first_shares, most = estimate_shares(beliefs_from(first)), _greatest_shares(sizes, hints)
        for _ in track(range(by_bayes), "Learning from the pool"):
            beliefs = beliefs_from(standardized(bayes.score_pool(beliefs)) + fixed)
            shares = np.minimum(beliefs.mean(axis=0) ** (1 - held) * first_shares**held, most)
            beliefs = with_shares(beliefs, shares / shares.sum())

        random = np.random.default_rng(lesson.labelled.seed)
        fixed *= 1 - 0.7 * labelled
        for _ in track(range(by_chain), "Self-training"):
            guesses = guesses_from(beliefs, _TRIAL_WEIGHT)
            learned, human = map(
                standardized, cross_score(lesson, guesses, random.permutation(len(pool)))
            )
            latest = beliefs_from(learned + _HUMAN_ANCHOR * labelled * human + fixed)
            beliefs = (beliefs + 2 * latest) / 3
        return guesses_from(beliefs, self.weight / (3 if is_long else 1))


def _trusted(lesson: Lesson, sizes: Array) -> Array:
    """The hints, less those for a topic on which the human labels contradict the teacher."""
    if lesson.hints is None:
        return np.zeros((len(lesson.unlabeled), len(sizes)), np.float32)
    hints, judged = lesson.hints, sizes >= _FEWEST_TO_OVERRULE
    if judged.mean() > 1 / 2:
        agreed = hints * (lesson.first_scores.argmax(axis=1)[:, None] == np.arange(len(sizes)))
        hints = hints * ~(judged & (agreed.sum(axis=0) < _LEAST_AGREEMENT * hints.sum(axis=0)))
    return np.asarray(hints, np.float32)


def _greatest_shares(sizes: Array, hints: Array) -> Array:
    """Left alone, even a topic that nothing points to would grow to an equal share."""
    hinted = hints.sum(axis=0) / max(hints.sum(), 1)
    shown = np.maximum(hinted, sizes / (sizes.sum() + _LABELS_TO_SHOW_A_SHARE))
    return np.asarray(_MOST_GROWTH * shown + 1e-6, np.float32)
