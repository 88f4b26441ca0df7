import numpy as np
import pytest

from tagtide.learning.calibration import fit_calibration
from tagtide.learning.gate import BAR, BAR_BETWEEN_POOLS, best_challenger
from tagtide.learning.validation import HeldOut

EVEN = np.full(4, 0.25)


def judged(skill, seed, documents=100):
    """A model whose score for the right label is `skill` above noise. It may differ by label."""
    targets = np.eye(4, dtype=np.float32)[np.arange(documents) % 4]
    noise = np.random.default_rng(seed).standard_normal(targets.shape)
    return HeldOut((targets * skill + noise).astype(np.float32), targets)


def test_the_best_of_the_clear_leaders_wins():
    challengers = {skill: (judged(skill, seed=skill), BAR) for skill in (2, 4, 3)}
    assert best_challenger(judged(1, seed=0), challengers, EVEN) == 4


def test_an_equal_seldom_takes_the_place_of_a_taught_incumbent():
    wins = [
        best_challenger(judged(1.5, seed), {1: (judged(1.5, 1000 + seed), BAR_BETWEEN_POOLS)}, EVEN)
        for seed in range(60)
    ]
    assert wins.count(1) <= 4


def test_larger_scores_alone_are_no_lead():
    held = judged(1.5, seed=0)
    louder = HeldOut(held.scores * 64, held.targets)
    assert best_challenger(held, {1: (louder, BAR)}, EVEN) is None


def test_a_lead_at_the_cost_of_the_streams_main_topic_is_refused():
    incumbent = judged(np.array([4, 1, 1, 1]), seed=0, documents=400)
    challengers = {1: (judged(np.array([1, 4, 4, 4]), seed=1, documents=400), BAR)}
    assert best_challenger(incumbent, challengers, EVEN) == 1
    assert best_challenger(incumbent, challengers, np.array([0.91, 0.03, 0.03, 0.03])) is None


@pytest.mark.parametrize("skill", [0.5, 1.5, 3])
def test_calibration_finds_the_true_probabilities(skill):
    # With unit Gaussian noise, Bayes' rule gives exactly softmax(skill · scores).
    held = judged(skill, seed=0, documents=4000)
    truth = np.exp(skill * held.scores)
    truth /= truth.sum(axis=1, keepdims=True)
    assert np.abs(fit_calibration(held).probabilities(held.scores) - truth).mean() < 0.02


def test_a_few_right_answers_do_not_make_a_model_certain():
    held = judged(20, seed=0, documents=8)
    assert fit_calibration(held).probabilities(held.scores).max(axis=1).mean() < 0.95


def test_weak_evidence_stays_unsure_though_every_held_out_answer_was_right():
    held = judged(8, seed=0)
    assert fit_calibration(held).probabilities(held.scores / 20).max() < 0.5
