"""News that fits none of the topics gets none."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

import tagtide
from tagtide import Document
from tagtide.chain.document import AUDIT
from tagtide.chain.spec import load_chain
from tagtide.chain.topics import NONE
from tagtide.learning.rounds import Incumbent, run_round
from tests.support.news import make_news
from tests.support.topics import USUAL, accuracy, stories

LABELLED, KNOWN, TEST = stories(100, seed=1), stories(100, seed=2), stories(100, seed=3)
STRANGERS, NEW_STRANGERS = (stories(300, seed, topics=["jobs"]) for seed in (4, 5))


@pytest.fixture(autouse=True)
def chain(install):
    install(alone=True)
    return load_chain("default")


def abstained(model, documents):
    return np.mean([tag.reason == "none of the topics" for tag in model.tag(documents)])


@pytest.mark.parametrize("name", ["default", "nb", "centroid"])
def test_the_part_of_the_pool_that_is_like_no_topic_is_learned_as_none(name):
    model = tagtide.train(LABELLED, unlabeled=KNOWN + STRANGERS, chain=name)
    assert model.labels == list(USUAL)
    assert model.decision.none_share == pytest.approx(3 / 7, abs=0.12)
    assert abstained(model, NEW_STRANGERS) > 0.8
    assert accuracy(model, TEST) > 0.88


@pytest.mark.parametrize("per_topic", [10, 100])
@pytest.mark.parametrize("topics", [USUAL, USUAL[:2]])
def test_a_pool_of_known_topics_teaches_no_abstaining_however_uneven(per_topic, topics):
    pool = stories(30, seed=6, topics=topics) + stories(400, seed=7, topics=["arts"])
    assert NONE not in tagtide.train(stories(per_topic, 1, topics), unlabeled=pool).classes


def test_audits_overrule_a_pool_that_only_looks_strange(chain):
    audits = [replace(each, given=AUDIT) for each in stories(40, seed=8)]
    assert NONE not in run_round(chain, LABELLED + audits, KNOWN + STRANGERS[:150]).model.classes


def test_a_live_model_gives_way_once_when_strangers_arrive(chain):
    pool = KNOWN + STRANGERS
    outcome = run_round(chain, LABELLED, pool, Incumbent("human-only", [], up_to_date=True))
    assert "fits no topic" in outcome.reason
    assert {each.text for each in outcome.pool} <= {each.text for each in pool}
    live = Incumbent(outcome.recipe, outcome.pool, True, chain, outcome.model.decision.none_share)
    assert run_round(chain, LABELLED, pool, live).model is None


def test_none_labels_are_learned_and_never_published():
    model = tagtide.train(LABELLED + [replace(each, label=NONE) for each in STRANGERS[:100]])
    assert model.labels == list(USUAL)
    assert abstained(model, NEW_STRANGERS) > 0.9
    assert all(NONE not in dict(tag.top) for tag in model.tag(NEW_STRANGERS, top=9))


@pytest.mark.parametrize("counter_examples", [0, 20])
def test_one_topic_and_a_pool_make_a_yes_or_no_tagger(counter_examples):
    labelled = STRANGERS[:20] + [replace(each, label=NONE) for each in LABELLED[:counter_examples]]
    model = tagtide.train(labelled, unlabeled=stories(400, seed=9) + STRANGERS[20:120])
    assert model.labels == ["jobs"]
    assert accuracy(model, NEW_STRANGERS) > 0.6
    assert abstained(model, TEST) > 0.95


@pytest.mark.parametrize("pool", [None, KNOWN[:5]])
def test_one_topic_with_nothing_to_tell_it_from_is_refused(pool):
    with pytest.raises(tagtide.TagtideError, match="unlabeled"):
        tagtide.train(STRANGERS[:20], unlabeled=pool)


def test_another_language_gets_no_topic_though_it_has_known_names_and_numbers():
    rng = random.Random(0)

    def dated(documents):
        return [replace(d, text=f"{d.text} {rng.randint(2020, 2023)}") for d in documents]

    chinese, english = dated(make_news(30)), dated(TEST)
    assert abstained(tagtide.train(chinese), english) == 1
    assert abstained(tagtide.train(english), chinese) == 1
    assert abstained(tagtide.train(chinese), dated(make_news(30, seed=1))) == 0


def test_a_small_topic_in_another_language_is_still_published():
    model = tagtide.train(make_news(500) + stories(30, seed=1, topics=["golf"]))
    assert accuracy(model, stories(50, seed=2, topics=["golf"])) > 0.9


def test_a_lone_rare_word_is_not_taken_for_another_language():
    assert tagtide.train(make_news(30)).tag(Document("疫苗"))[0].label == "健康"
