import numpy as np
import pytest
from scipy.sparse import random_array

from tagtide.chain.spec import load_chain
from tagtide.learning.counting import count_corpus
from tagtide.learning.teaching import guess
from tagtide.plugin import Matrix
from tagtide_plugins.recipes import Em, SelfTraining
from tagtide_plugins.recipes.beliefs import estimate_shares, with_shares
from tagtide_plugins.recipes.em import _take_back_own_votes
from tests.support.topics import stories


@pytest.mark.parametrize("recipe", [Em(), SelfTraining()], ids=repr)
@pytest.mark.parametrize("extra", [0, 500], ids=["even", "skewed"])
def test_guesses_beat_the_model_that_they_start_from_and_weigh_less_than_labels(recipe, extra):
    chain, pool = load_chain("default"), stories(150, 2) + stories(extra, 3, topics=["golf"])
    counted = count_corpus(chain, stories(10, seed=1), pool)
    lesson, guesses = guess(chain, recipe, counted.labelled, counted.unlabeled)
    truth = [counted.labelled.labels.index(each.label) for each in pool]
    before, after = ((s.argmax(axis=1) == truth).mean() for s in (lesson.first_scores, guesses))
    assert after > before + 0.05
    assert guesses.sum(axis=1).max() <= recipe.weight < 1


def test_beliefs_can_be_given_any_shares():
    beliefs = np.random.default_rng(0).dirichlet(np.ones(3), 500).astype(np.float32)
    shares = np.array([0.7, 0.2, 0.1], np.float32)
    np.testing.assert_allclose(with_shares(beliefs, shares).mean(axis=0), shares, atol=1e-3)


def test_estimated_shares_are_nearer_the_truth_than_the_mean_belief():
    rng = np.random.default_rng(0)
    evidence = rng.normal(np.where(rng.random(5000) < 0.9, 1, -1))
    first = 1 / (1 + np.exp(-2 * evidence))  # exact, for equal shares
    beliefs = np.stack([first, 1 - first], axis=1)
    assert first.mean() + 0.05 < estimate_shares(beliefs)[0] < 0.92


def test_taking_back_a_vote_equals_counting_without_it():
    rng = np.random.default_rng(0)
    pool = Matrix(random_array((6, 9), density=0.5, rng=rng, dtype=np.float32))
    beliefs = rng.dirichlet(np.ones(3), 6).astype(np.float32)
    sums = pool.T @ beliefs + np.float32(1)
    scores = pool @ np.log(sums)
    rows = [(each.indptr, each.indices, each.data) for each in (pool, Matrix(beliefs))]
    _take_back_own_votes(*rows, sums, scores)
    for row, own in enumerate(pool.toarray()):
        without = own @ np.log(sums - np.outer(own, beliefs[row]))
        np.testing.assert_allclose(scores[row], without, atol=1e-4)
