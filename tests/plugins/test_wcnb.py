from math import exp

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2_contingency
from sklearn.naive_bayes import ComplementNB
from sklearn.preprocessing import normalize

import tagtide
from tagtide_plugins.wcnb.chi_square import ChiSquare, chi_square
from tagtide_plugins.wcnb.complement import ComplementNb
from tagtide_plugins.wcnb.weighters import TfIecf, TfIef, TfRiecf, TfRief
from tests.support.examples import batch_of, examples_of, fitted, random_counts

# The first term is in 2 of the 3 documents of one label; the second in 1 of them, and both others.
SMALL = ([[2, 1], [5, 0], [0, 0], [0, 1], [0, 3]], [0, 0, 0, 1, 1])


def test_chi_square_by_hand():
    examples = examples_of([[1, 1, 7], [1, 0, 1], [1, 0, 0], [1, 0, 0]], [0, 0, 1, 1])
    assert_allclose(chi_square(examples), [0, 4 * 2**2 / (1 * 3 * 2 * 2), 4])
    assert ChiSquare(limit=2).select(examples).tolist() == [2, 1]
    assert len(ChiSquare(limit=0).select(examples)) == 3


def test_chi_square_is_scipys_at_the_best_label():
    counts, classes = random_counts(terms=8)

    def statistic(held, inside):
        table = [[np.sum((held == a) & (inside == b)) for a in (0, 1)] for b in (0, 1)]
        return chi2_contingency(table, correction=False).statistic

    expected = [max(statistic(held, classes == n) for n in range(3)) for held in counts.T > 0]
    assert_allclose(chi_square(examples_of(counts, classes)), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("weighter", "factors"),
    [
        (TfIef(), [exp(-0.4), exp(-0.6)]),
        (TfRief(), [exp(-0.2), exp(-0.3)]),
        (TfIecf(within_offset=0), [exp(-0.4) * 2 / 3, exp(-0.6) * 2 / 3]),
        (TfRiecf(), [exp(-0.2) * (1 + 2 / 3), exp(-0.3) * 2 * 2 / 3]),
    ],
)
def test_weighters_by_hand(weighter, factors):
    examples = examples_of(*SMALL)
    weights = fitted(weighter, examples).weigh_examples(examples).toarray()
    assert_allclose(weights, normalize(np.multiply(SMALL[0], factors)), rtol=1e-5)


def test_a_query_is_weighted_only_on_request():
    examples = examples_of(*SMALL)
    plain, weighted = (fitted(TfIef(weigh_queries=flag), examples) for flag in (False, True))
    assert (plain.weigh(examples.matrix) != examples.matrix).nnz == 0
    assert (weighted.weigh(examples.matrix) != plain.weigh_examples(examples)).nnz == 0


def test_the_smallest_normalised_complement_sum_wins():
    logs = np.log([[1 / 6, 5 / 6], [8 / 10, 2 / 10]])
    sums = np.array([3, 1]) @ (logs / np.abs(logs).sum(axis=1, keepdims=True)).T
    scores = fitted(ComplementNb(), examples_of(*SMALL)).score(batch_of([[3, 1]]))
    assert_allclose(scores[0], 2 * (sums.mean() - sums), rtol=1e-5)


def test_complement_nb_is_scikit_learns():
    counts, classes = random_counts(91)
    expected = ComplementNB().fit(counts, classes).predict_joint_log_proba(counts)
    classifier = fitted(ComplementNb(normalize=False), examples_of(counts, classes))
    centred = expected - expected.mean(axis=1, keepdims=True)
    assert_allclose(classifier.score(batch_of(counts)), centred, atol=1e-4)


def test_the_chain_keeps_a_domain_word_whole():
    model = tagtide.train([("冷链物流的成本", "冷链"), ("港口运输的价格", "运输")], chain="wcnb")
    terms = {model.vocabulary[column] for column in range(len(model.vocabulary))}
    assert "冷链" in terms
    assert "的" not in terms


@pytest.mark.parametrize(("words", "kept"), [(3, range(3000, 6001)), (100, [2000])])
def test_the_chain_keeps_more_terms_only_for_short_documents(words, kept):
    rng = np.random.default_rng(0)
    pairs = [
        (" ".join(f"w{topic}x{n}" for n in rng.integers(3000, size=words)), f"topic{topic}")
        for topic in [0, 1] * (15_000 // words)
    ]
    model = tagtide.train(pairs, chain="wcnb")
    assert len(model.vocabulary) in kept
    assert np.mean([not tag.label for tag in model.tag(text for text, _ in pairs)]) < 0.01
