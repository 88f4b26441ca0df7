import numpy as np
import pytest

from tagtide.plugin import Lesson, Recipe, stage
from tagtide_plugins.baselines.sums import Centroid, NaiveBayes
from tests.support.examples import batch_of, examples_of, fitted, random_counts


def taught(recipe, examples, rows):
    return recipe.teach(Lesson(examples, batch_of(rows), student=None))


def as_the_paper_does(counts, classes, pool, rounds, m):
    """Both classifiers are trained afresh each round."""
    guesses = {}
    for _ in range(rounds):
        examples = examples_of([*counts, *pool[list(guesses)]], [*classes, *guesses.values()])
        votes = fitted(NaiveBayes(), examples).score(batch_of(pool)).argmax(axis=1)
        cosines = fitted(Centroid(), examples).score(batch_of(pool))
        for label in set(classes):
            both = np.flatnonzero((votes == label) & (cosines.argmax(axis=1) == label))
            best = sorted(set(both) - set(guesses), key=lambda row: -cosines[row, label])[:m]
            guesses |= dict.fromkeys(best, label)
    return guesses


@pytest.mark.parametrize("seed", range(3))
def test_updating_gives_the_papers_rounds(seed):
    counts, classes = random_counts(seed=seed, lift=0.4)
    guesses = taught(
        stage(Recipe, "co-training", rounds=4, per_label=3),
        examples_of(counts[:6], classes[:6]),
        counts[6:],
    )
    expected = as_the_paper_does(counts[:6], classes[:6], counts[6:], rounds=4, m=3)
    assert dict(np.argwhere(guesses).tolist()) == expected


def test_new_words_are_learned_round_by_round():
    examples = examples_of([[1, 0, 0, 0], [0, 1, 0, 0]], [0, 1])
    pool = [[0, 1, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
    assert taught(stage(Recipe, "co-training", rounds=1), examples, pool).tolist() == [
        [0, 1],
        *[[0, 0]] * 3,
    ]
    assert taught(stage(Recipe, "co-training"), examples, pool).tolist() == [
        [0, 1],
        [0, 1],
        [0, 0],
        [0, 0],
    ]


def test_a_common_label_takes_more_each_round():
    rows, classes = [[1, 0]] * 9 + [[0, 1]], [0] * 9 + [1]
    assert taught(stage(Recipe, "co-training"), examples_of(rows, classes), rows * 20).sum(
        0
    ).tolist() == [180, 20]


def test_nothing_to_teach():
    assert taught(
        stage(Recipe, "co-training"), examples_of(np.eye(2), [0, 1]), np.zeros((0, 2))
    ).shape == (0, 2)
