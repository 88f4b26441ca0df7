"""Spreads a teacher's hints over the whole pool. As human labels come, they take over."""

from typing import Annotated, NamedTuple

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
_HINTS_SAY = 0.6  # against 1 for the chain, which needs no other anchor
_HUMAN_ANCHOR = 0.7  # as in `self-training`
_WELL_LABELLED, _SURE_LABELS = 8, 0.8  # so many labels a topic are as good as hints this sure
_MOST_GROWTH = 4  # times a topic's share of the hints or the labels
_LABELS_TO_SHOW_A_SHARE = 50
_ARTICLE_TERMS = 200
_HEADLINE_STEPS, _ARTICLE_STEPS, _CHAIN_STEPS = 8, 2, 7
_ARTICLE_WEIGHT = 1 / 3
_TRIAL_WEIGHT = 0.16
_FEWEST_TO_OVERRULE = 5
_LEAST_AGREEMENT = 0.2


class Guided(Recipe):
    """Refines a teacher's beliefs, by naive Bayes and then, on articles, by the chain itself."""

    weight: Annotated[float, Meta(gt=0, le=1)] = 0.5

    def teach(self, lesson: Lesson) -> Array:
        pool, sizes = lesson.unlabeled, lesson.labelled.targets.sum(axis=0)
        hints = _trusted(lesson, sizes)
        strengths = np.append(hints.sum(axis=1), 1)
        sure = float(strengths @ strengths / strengths.sum())
        labelled = float(np.clip((np.median(sizes) - 1) / _WELL_LABELLED, 0, 1))
        # Hints are many and lean one way, so they would drown the labels out.
        scales = np.minimum((2 * sure) ** 2 * sizes / hints.sum(axis=0).clip(1), 1) ** labelled
        first = standardized(lesson.student(lesson.with_guesses(hints * scales))(pool))
        start = _Start(hints, first, max(sure, _SURE_LABELS * labelled), labelled)
        if pool.matrix.nnz <= _ARTICLE_TERMS * len(pool):
            return guesses_from(_by_bayes(lesson, start, is_long=False), self.weight)
        beliefs = _by_chain(lesson, start, _by_bayes(lesson, start, is_long=True))
        return guesses_from(beliefs, self.weight * _ARTICLE_WEIGHT)


class _Start(NamedTuple):
    hints: Array
    scores: Array  # by a model of the hints and the labels
    firmness: float  # how far to trust those, from 0 to 1
    labelled: float  # how well the topics are, likewise


def _by_bayes(lesson: Lesson, start: _Start, is_long: bool) -> Array:
    bayes, held = Bayes(lesson), _SHARES_ANCHOR * start.firmness
    first_shares = estimate_shares(beliefs_from(start.scores))
    most = _greatest_shares(lesson.labelled.targets.sum(axis=0), start.hints)
    beliefs = beliefs_from(start.scores + start.hints)
    for _ in track(range(_ARTICLE_STEPS if is_long else _HEADLINE_STEPS), "Learning from the pool"):
        scores = standardized(bayes.score_pool(beliefs))
        beliefs = beliefs_from(scores + start.hints + _ANCHOR * start.firmness * start.scores)
        shares = beliefs.mean(axis=0) ** (1 - held) * first_shares**held
        # Not with weak hints alone, nor for articles, which mention other topics as they go.
        if start.labelled and not is_long:
            shares *= _purity(beliefs_from(scores), start.hints) ** start.labelled
        shares = np.minimum(shares, most)
        beliefs = with_shares(beliefs, shares / shares.sum())
    return beliefs


def _by_chain(lesson: Lesson, start: _Start, beliefs: Array) -> Array:
    random, human_say = np.random.default_rng(lesson.labelled.seed), _HUMAN_ANCHOR * start.labelled
    for _ in track(range(_CHAIN_STEPS), "Self-training"):
        guesses, shuffled = guesses_from(beliefs, _TRIAL_WEIGHT), random.permutation(len(beliefs))
        learned, human = map(standardized, cross_score(lesson, guesses, shuffled))
        latest = beliefs_from(learned + human_say * human + _HINTS_SAY * start.hints)
        beliefs = (beliefs + 2 * latest) / 3
    return beliefs


def _purity(beliefs: Array, hints: Array) -> Array:
    """Of the hints among a topic's documents, its own share. One that has overgrown has less."""
    among, known = beliefs.T @ hints, hints.sum(axis=0) >= _FEWEST_TO_OVERRULE
    if not known.any():
        return np.ones(len(known), np.float32)
    purity = (among.diagonal() + 1) / (among.sum(axis=1) + 2)
    return np.where(known, purity / np.median(purity[known]), np.float32(1))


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
