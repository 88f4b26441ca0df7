import numpy as np
import pytest
from scipy.sparse import random_array
from scipy.stats import entropy
from sklearn.svm import LinearSVC

from tagtide.plugin import Batch, Examples, Matrix, Text, Vocabulary
from tagtide_plugins.default.entropy import Entropy, Informative
from tagtide_plugins.default.linear_scorer import LinearScorer
from tagtide_plugins.default.linear_svm import LinearSvm


def examples_of(counts, classes, weights=1):
    matrix, labels = Matrix(counts, dtype=np.float32), max(classes) + 1
    targets = (np.eye(labels)[classes].T * weights).T.astype(np.float32)
    terms = [str(column) for column in range(matrix.shape[1])]
    vocabulary = Vocabulary(Text.of(terms), np.zeros(len(terms), np.uint8))
    return Examples(matrix, [""] * len(classes), targets, list("abcdefg")[:labels], vocabulary)


@pytest.mark.parametrize("seed", range(4))
def test_the_solver_finds_liblinears_weights(seed):
    rng = np.random.default_rng(seed)
    matrix = random_array((150, 60), density=0.2, rng=rng).toarray()
    classes = (matrix @ rng.normal(size=(60, 3))).argmax(axis=1)
    weights = rng.uniform(0.2, 1, 150)
    svm = LinearSvm(c=2, balance=False, bayes=0, tolerance=1e-4, max_passes=5000)
    state = svm.fit(examples_of(matrix, classes, weights))
    for label in range(3):
        oracle = LinearSVC(C=2, intercept_scaling=0.125, tol=1e-8, max_iter=100_000)
        oracle.fit(matrix, classes == label, sample_weight=weights)
        np.testing.assert_allclose(state["weights"][:, label], oracle.coef_[0], atol=2e-3)
        np.testing.assert_allclose(state["bias"][label], oracle.intercept_[0], atol=2e-3)


@pytest.mark.parametrize("labels", [1, 2, 15, 16, 17, 40])
def test_scores_are_the_matrix_product(labels):
    rng = np.random.default_rng(labels)
    matrix = random_array((20, 50), density=0.1, format="csr", dtype=np.float32, rng=rng)
    weights, bias = rng.normal(size=(50, labels)), rng.normal(size=labels).astype(np.float32)
    scores = LinearScorer(weights, bias).score(matrix)
    np.testing.assert_allclose(scores, matrix @ weights + bias, atol=1e-5)


def test_weights_that_do_not_fit_the_matrix_are_refused():
    svm = LinearSvm().loaded({"weights": np.zeros((3, 2)), "bias": np.zeros(2)})
    with pytest.raises(ValueError, match="do not match"):
        svm.score(Batch(Matrix(np.ones((1, 4), np.float32)), [""]))


def test_entropy_weights_follow_the_formula():
    counts = np.array([[2, 1, 1], [1, 0, 1], [0, 3, 1], [0, 0, 1]])
    examples = examples_of(counts, [0, 0, 1, 1])
    weighter = Entropy(smoothing=1, rarity=0, doubt=0.1)
    weighted = weighter.loaded(weighter.fit(examples)).weigh(examples.matrix).toarray()
    concentration = np.maximum(1 - entropy([[2.5, 1.5, 2.5], [0.5, 1.5, 2.5]], base=2), 1e-4)
    expected = np.log1p(counts) * concentration
    expected /= np.sqrt(0.1 + (expected**2).sum(axis=1, keepdims=True))
    np.testing.assert_allclose(weighted, expected, rtol=1e-3)


def test_the_selector_prefers_terms_that_are_common_in_one_label():
    counts = [[1, 1, 1, 0], [1, 1, 0, 0], [1, 0, 0, 1], [1, 0, 0, 1]]
    assert sorted(Informative(limit=2).select(examples_of(counts, [0, 0, 1, 1]))) == [1, 3]
