from math import log

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

import tagtide
from tagtide.plugin import at_most, top_of_rows
from tagtide_plugins.baselines.blend import Blend
from tagtide_plugins.baselines.knn import Knn
from tagtide_plugins.baselines.sums import Centroid, NaiveBayes
from tagtide_plugins.baselines.terms import DocumentFrequency, TfIdf
from tests.support.examples import batch_of, examples_of, fitted, random_counts


def test_df_keeps_the_terms_that_enough_documents_hold():
    examples = examples_of([[9, 1, 0], [0, 1, 1], [0, 1, 1], [0, 1, 0]], [0, 0, 1, 1])
    assert DocumentFrequency(minimum=2).select(examples).tolist() == [1, 2]
    assert examples.notes == []


def test_df_leaves_a_label_with_one_example_its_terms():
    examples = examples_of([[1, 1, 0], [1, 0, 0], [1, 0, 1]], [0, 0, 1])
    assert DocumentFrequency().select(examples).tolist() == [0, 2]
    assert "rare terms" in examples.notes[0]


@pytest.mark.parametrize(("sublinear", "tf"), [(False, 3), (True, 1 + log(3))])
def test_tf_idf_by_hand(sublinear, tf):
    weighter = fitted(TfIdf(sublinear=sublinear), examples_of([[1, 1], [0, 1]], [0, 1]))
    weights = weighter.weigh(batch_of([[3, 0.25], [0, 0]]).matrix).toarray()
    assert_allclose(weights, normalize([[tf * log(2.01), 0.25 * log(1.01)], [0, 0]]), rtol=1e-5)


@pytest.mark.parametrize("count", [1, 5, 100])
def test_top_terms_are_the_heaviest_and_then_the_rarest(count):
    counts, _ = random_counts()
    expected = counts.copy()
    np.put_along_axis(expected, counts.argsort(axis=1, kind="stable")[:, :-count], 0, axis=1)
    assert (top_of_rows(batch_of(counts).matrix, count).toarray() == expected).all()


def test_nb_by_hand():
    nb = fitted(NaiveBayes(alpha=1), examples_of([[2, 0], [1, 1], [0, 3]], [0, 0, 1]))
    expected = [2 / 3 * (4 / 6) ** 2 * (2 / 6), 1 / 3 * (1 / 5) ** 2 * (4 / 5)]
    assert_allclose(np.exp(nb.score(batch_of([[2, 1]]))), [expected], rtol=1e-5)


def test_nb_is_scikit_learns():
    counts, classes = random_counts(91)
    expected = MultinomialNB(alpha=0.1).fit(counts, classes).predict_joint_log_proba(counts)
    scores = fitted(NaiveBayes(), examples_of(counts, classes)).score(batch_of(counts))
    assert_allclose(scores, expected, rtol=1e-4)


def test_centroid_is_the_cosine_to_the_sum_of_weighted_documents():
    counts, classes = random_counts()
    vectors = counts * np.log(len(counts) / np.count_nonzero(counts, axis=0) + 1)
    centroids = [vectors[classes == label].sum(axis=0) for label in range(3)]
    scores = fitted(Centroid(), examples_of(counts, classes)).score(batch_of(counts))
    assert_allclose(scores, normalize(vectors) @ normalize(centroids).T, rtol=1e-4)


@pytest.fixture(params=range(3))
def old_and_new(request):
    """Soft targets. The new examples bring ten terms and a label."""
    counts, classes = random_counts(seed=request.param)
    targets = np.eye(3)[classes] * np.random.default_rng(request.param).uniform(0.1, 1, (90, 1))
    old = (np.arange(90) < 60) & (classes < 2)
    counts[old, 30:] = 0
    parts = ((counts[old, :30], targets[old, :2]), (counts[~old], targets[~old]), (counts, targets))
    return [examples_of(*part) for part in parts]


@pytest.mark.parametrize("stage", [NaiveBayes(), Centroid()])
def test_an_update_equals_training_from_scratch(stage, old_and_new):
    old, new, whole = old_and_new
    state = stage.fit(old)
    updated = stage.loaded(stage.update(state, new))
    assert_allclose(updated.score(whole), fitted(stage, whole).score(whole), rtol=1e-5)
    assert (stage.loaded(state).score(old) == fitted(stage, old).score(old)).all()


@pytest.mark.parametrize("stage", [NaiveBayes(), Centroid()])
def test_examples_taken_back_leave_no_trace(stage, old_and_new):
    old, new, whole = old_and_new
    regretted = examples_of(new.matrix.toarray(), -new.targets)
    scores = stage.loaded(stage.update(stage.fit(whole), regretted)).score(whole)
    expected = fitted(stage, old).score(batch_of(whole.matrix.toarray()[:, :30]))
    assert_allclose(scores[:, :2], expected, rtol=1e-5)
    assert (scores[:, 2] < scores[:, :2].min(axis=1)).all()


@pytest.mark.parametrize(("k", "count"), [(1, 1), (7, 7), ("sqrt", 20), (150, 150)])
@pytest.mark.parametrize("by_similarity", [False, True])
def test_knn_is_scikit_learns(k, count, by_similarity):
    random = np.random.default_rng(0)
    vectors, classes = random.random((430, 8)) ** 4, random.integers(0, 4, 400)
    weights = (lambda distances: 1 - distances) if by_similarity else "uniform"
    peer = KNeighborsClassifier(count, metric="cosine", weights=weights).fit(vectors[:400], classes)
    knn = fitted(Knn(k=k, by_similarity=by_similarity), examples_of(vectors[:400], classes))
    assert_allclose(
        knn.score(batch_of(vectors[400:])), peer.predict_proba(vectors[400:]), atol=1e-4
    )


@pytest.mark.parametrize(
    ("options", "votes"),
    [
        ({"k": 3}, [1, 2]),
        ({"k": 2, "by_rank": True}, [2, 1]),
        ({"k": "all", "radius": 0.3}, [1, 1]),
        ({"k": "all", "radius": 0.01}, [1, 0]),
        ({"k": "all", "by_similarity": True}, [0.96 + 0.28, 0.8 + 0.6]),
        ({"k": 3, "by_rank": True, "by_similarity": True}, [3 * 0.96, 2 * 0.8 + 0.6]),
    ],
)
def test_the_four_votes_by_hand(options, votes):
    examples = examples_of([[24, 7], [4, 3], [3, 4], [7, 24]], [0, 1, 1, 0])
    knn = fitted(Knn(**{"by_similarity": False, **options}), examples)
    assert_allclose(knn.score(batch_of([[1, 0]])), normalize([votes], "l1"), atol=1e-4)


def test_the_nearer_side_wins_a_tied_vote_and_the_larger_label_an_empty_one():
    examples = examples_of([[3, 4, 0], [4, 3, 0], [0, 1, 0]], [0, 1, 1])
    scores = fitted(Knn(k=2, by_similarity=False), examples).score(batch_of([[1, 0, 0], [0, 0, 1]]))
    assert scores[0, 1] > scores[0, 0]
    assert_allclose(scores[1], [1 / 3, 2 / 3])


def test_a_sample_keeps_every_label_in_proportion():
    examples = examples_of(np.ones((301, 1)), [0] * 200 + [1] * 100 + [2])
    assert np.bincount(at_most(31, examples, "it is").classes).tolist() == [20, 10, 1]
    assert examples.notes == ["it is a sample of 31 of the 301 documents"]


class Loud(Centroid):
    reads_text = True

    def score(self, batch):
        return 1000 * super().score(batch)


def test_a_blend_is_the_weighted_sum():
    examples = examples_of(*random_counts())
    blend = fitted(Blend(members=[Knn(), Centroid()], weights=[0.6, 0.4], rescale=False), examples)
    knn, centroid = (fitted(member, examples).score(examples) for member in blend.members)
    assert_allclose(blend.score(examples), 0.6 * knn + 0.4 * centroid, rtol=1e-5)


def test_a_blend_does_not_depend_on_its_members_scales():
    examples = examples_of(*random_counts())
    quiet, loud = (fitted(Blend(members=[Knn(), one]), examples) for one in (Centroid(), Loud()))
    assert_allclose(loud.score(examples), quiet.score(examples), rtol=1e-4)
    assert (quiet.reads_text, loud.reads_text) == (False, True)


@pytest.mark.parametrize("classifier", ["centroid", "blend"])
@pytest.mark.parametrize(("weighter", "idf"), [("tf-idf", False), ("none", True)])
def test_the_centroid_applies_idf_only_where_no_weighter_came_first(
    news, classifier, weighter, idf
):
    def scores(**options):
        stage = {"name": "centroid", **options}
        stage = stage if classifier == "centroid" else {"name": "blend", "members": [stage]}
        options = {"weighter": weighter, "classifier": stage}
        return tagtide.train(news, chain="centroid", options=options).tag(news, top=4)

    assert scores() == scores(idf=idf) != scores(idf=not idf)
