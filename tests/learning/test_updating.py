import numpy as np
import pytest
from msgspec.structs import replace

from tagtide import Model
from tagtide.chain.spec import load_chain
from tagtide.learning.rounds import HUMAN_ONLY, run_round
from tagtide.learning.updating import Changes
from tests.support.topics import stories

OLD, POOL, TEST = stories(10, seed=1), stories(150, seed=2), stories(30, seed=3)
NEW = stories(6, seed=4, topics=["jobs", "cars"])
CORRECTED = [replace(OLD[0], label="awards"), replace(OLD[1], label="golf")]
NOW = [*CORRECTED, *OLD[2:], *NEW]


def stored_counts(chain):
    return Model.from_bytes(run_round(chain, OLD).counts.to_bytes())


def shares(model):
    return model.predict(TEST).probabilities[:, np.argsort(model.labels)]


@pytest.mark.parametrize("pool", [[], POOL], ids=["alone", "taught"])
@pytest.mark.parametrize("classifier", ["nb", "centroid"])
def test_an_update_equals_training_from_scratch(classifier, pool):
    chain = load_chain("incremental-nb", {"classifier": classifier})
    changes = Changes(stored_counts(chain), added=CORRECTED + NEW, withdrawn=OLD[:2])
    updated, scratch = (
        run_round(chain, NOW, pool, changes=each, declared=["awards"]) for each in (changes, None)
    )
    assert (updated.recipe != HUMAN_ONLY) == bool(pool)
    np.testing.assert_allclose(shares(updated.model), shares(scratch.model), atol=1e-4)
    np.testing.assert_allclose(shares(updated.counts), shares(scratch.counts), atol=1e-4)


def test_guesses_never_enter_the_stored_counts():
    chain = load_chain("incremental-nb")
    taught = run_round(chain, OLD, POOL)
    assert taught.recipe != HUMAN_ONLY
    np.testing.assert_allclose(shares(taught.counts), shares(stored_counts(chain)), atol=1e-6)


def test_the_model_comes_from_the_stored_counts_and_not_from_old_documents():
    chain = load_chain("incremental-nb")
    outcome = run_round(chain, stories(10, seed=9), changes=Changes(stored_counts(chain)))
    assert [tag.label for tag in outcome.model.tag(OLD)] == [each.label for each in OLD]


def test_a_label_that_loses_its_last_example_is_dropped():
    chain = load_chain("incremental-nb")
    before = [each for each in OLD if each.label == "golf"]
    after = [replace(each, label="sport") for each in before]
    labelled = [each for each in OLD if each not in before] + after
    outcome = run_round(chain, labelled, changes=Changes(stored_counts(chain), after, before))
    assert sorted(outcome.model.labels) == ["arts", "cars", "food", "sport"]


def test_counts_of_another_chain_are_not_used():
    chain = load_chain("incremental-nb", {"classifier": "centroid"})
    changes = Changes(stored_counts(load_chain("incremental-nb")))
    assert run_round(chain, OLD, changes=changes).model.chain == chain


def test_a_chain_with_a_weighter_keeps_no_counts():
    assert run_round(load_chain("incremental-nb", {"weighter": "tf-idf"}), OLD).counts is None
