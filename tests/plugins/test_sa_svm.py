from math import exp, log10

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from tagtide.progress import watched_by
from tagtide_plugins.sa_svm.annealing import AnnealedSvm, Validation
from tagtide_plugins.sa_svm.svm import RbfSvm
from tests.support.examples import batch_of, examples_of, fitted, random_counts


def test_two_documents_by_hand():
    svm = fitted(RbfSvm(c=100, gamma=0.5), examples_of([[1, 0], [0, 1]], [0, 1]))
    margin = (exp(-0.2) - exp(-0.4)) / (1 - exp(-1))
    assert_allclose(svm.score(batch_of([[4, 3]])), [[margin, -margin]], rtol=1e-4)


@pytest.mark.parametrize(("c", "gamma"), [(1, 1), (10, 0.5), (100, 0.05)])
@pytest.mark.parametrize("soft", [False, True])
def test_the_svm_is_scikit_learns(c, gamma, soft):
    counts, classes = random_counts(150, lift=0.3)
    weights = np.linspace(0.2 if soft else 1, 1, 120)
    examples = examples_of(counts[:120], np.eye(3)[classes[:120]] * weights[:, None])
    scores = fitted(RbfSvm(c=c, gamma=gamma), examples).score(batch_of(counts[120:]))
    vectors = normalize(counts)
    for label in range(3):
        peer = SVC(C=c, gamma=gamma).fit(vectors[:120], classes[:120] == label, weights)
        assert_allclose(scores[:, label], peer.decision_function(vectors[120:]), atol=0.01)


def test_fitness_is_held_out_accuracy_to_within_a_document():
    validation = Validation(examples_of(*random_counts(200, lift=0.3)))
    held = validation.held
    scores = fitted(RbfSvm(c=3, gamma=0.2), validation.fitting).score(held)
    right = np.sum(scores.argmax(axis=1) == held.classes)
    assert right - 1 < validation.fitness(3, 0.2) * len(held) <= right < len(held)


def hill(c, gamma):
    return -((log10(c) - 2) ** 2 + (log10(gamma) + 1) ** 2) / 20


@pytest.mark.parametrize("seed", range(5))
def test_annealing_climbs_a_hill_within_its_ranges(seed):
    trials = AnnealedSvm(evaluations=200, steps=20, rejections=20, stride=0.1).search(hill, seed)
    assert max(trials).fitness > hill(150, 0.15)
    assert all(1 <= c <= 1000 and 0.01 <= gamma <= 2 for _, c, gamma in trials)


def falling():
    losses = iter(range(10_000))
    return lambda *_: -next(losses) / 10


def test_a_loss_is_accepted_while_hot():
    def tried(temperature):
        search = AnnealedSvm(temperature=temperature, evaluations=99, steps=9, patience=1).search
        return len(search(falling(), 0))

    assert (tried(1000), tried(0.001)) == (1 + 9, 1 + 3)


def test_the_outer_loop_ends_when_cold_or_stale():
    def tried(**options):
        return len(AnnealedSvm(evaluations=999, steps=2, **options).search(lambda *_: 0, 0))

    assert tried(patience=4) == 1 + 4 * 2
    assert tried(patience=99, temperature=1, min_temperature=0.2) == 1 + 3 * 2


def test_the_best_state_is_refitted_on_everything_with_progress_shown():
    examples, shown = examples_of(*random_counts(lift=0.3)), []
    annealed = AnnealedSvm(evaluations=5)
    trials = annealed.search(Validation(examples).fitness, examples.seed)
    with watched_by(lambda items, *about: shown.append(about) or items):
        scores = fitted(annealed, examples).score(examples)
    _, c, gamma = max(trials)
    assert (scores == fitted(RbfSvm(c=c, gamma=gamma), examples).score(examples)).all()
    assert ("Annealing", 5) in shown
    assert "the best of 5 tried" in examples.notes[0]
