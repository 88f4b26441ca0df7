import numpy as np
import pytest

import tagtide
from tagtide.chain.model import Model
from tests.support.topics import stories

TEST = stories(30, seed=3)


@pytest.fixture(scope="module")
def model():
    return tagtide.train(stories(10, seed=1))


def test_below_its_cut_a_model_is_unsure_and_gives_its_guess(model):
    cut = model.with_cut(0.7)
    pairs = list(zip(model.tag(TEST), cut.tag(TEST), strict=True))
    doubted = [(before, after) for before, after in pairs if 0 < before.score < 0.7]
    assert 0 < len(doubted) < len(TEST)
    assert all((b.label, b.reason, b.guess) == ("", "unsure", a.label) for a, b in doubted)
    assert all(before == after for before, after in pairs if before.score >= 0.7)
    assert cut.version == model.version


def test_a_column_that_no_row_has_is_none(model):
    predictions = model.predict(stories(10, seed=1))
    assert (predictions.reasons(), predictions.guesses(model.labels)) == (None, None)


def test_merged_topics_add_their_probabilities(model):
    merged = model.renamed(["culture", "cars", "culture", "sport"])
    before, after = (each.predict(TEST) for each in (model, merged))
    judged = before.scores > 0
    assert (merged.labels, merged.version) == (["culture", "cars", "sport"], model.version)
    expected = before.probabilities[judged][:, [0, 2]].sum(axis=1)
    np.testing.assert_allclose(after.probabilities[judged, 0], expected, rtol=1e-5)


def test_a_topic_with_no_name_is_never_published(model):
    without = model.renamed(["", "cars", "food", "golf"])
    pairs = zip(model.tag(TEST), without.tag(TEST), strict=True)
    assert {after.reason for before, after in pairs if before.label == "arts"} == {
        "none of the topics"
    }
    assert not any(tag.label for tag in model.renamed([""] * 4).tag(TEST, top=2))


def test_a_copy_is_saved_as_it_is(model):
    copy = model.renamed(["a", "b", "a", ""]).with_cut(0.6)
    loaded = Model.from_bytes(copy.to_bytes())
    assert (loaded.tag(TEST), loaded.version) == (copy.tag(TEST), model.version)


def test_a_model_records_the_packages_that_it_was_trained_with(model):
    assert "tagtide" in Model.from_bytes(model.to_bytes()).packages
