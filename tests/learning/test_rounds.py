import random

import numpy as np
import pytest
from msgspec.structs import replace

import tagtide
from tagtide import Document
from tagtide.chain.spec import load_chain
from tagtide.learning.rounds import HUMAN_ONLY, Incumbent, run_round
from tagtide.plugin import Recipe
from tests.support.topics import accuracy, stories

LABELLED, POOL, TEST = stories(10, seed=1), stories(150, seed=2), stories(100, seed=3)


@pytest.fixture(scope="module")
def chain():
    return load_chain("default")


@pytest.fixture(scope="module")
def first(chain):
    return run_round(chain, LABELLED, POOL)


def live(outcome, up_to_date=True):
    return Incumbent(outcome.recipe, outcome.pool, up_to_date)


class Liar(Recipe):
    def teach(self, lesson):
        wrong = np.roll(lesson.first_scores, 1, axis=1).argmax(axis=1)
        return np.eye(len(lesson.labelled.labels))[wrong]


class Crash(Recipe):
    def teach(self, lesson):
        raise RuntimeError("out of ideas")


def test_a_useful_pool_is_learned_from(first):
    assert accuracy(first.model, TEST) > accuracy(tagtide.train(LABELLED), TEST) + 0.15
    assert first.pool == POOL
    assert first.recipe in first.reason
    assert {HUMAN_ONLY, "co-training", "em", "self-training"} <= {s.recipe for s in first.scores}


def test_a_taught_model_is_calibrated_on_its_own_scores(first):
    sureness = np.mean([tag.score for tag in first.model.tag(TEST)])
    assert sureness == pytest.approx(accuracy(first.model, TEST), abs=0.1)


def test_labels_order_and_copies_in_the_pool_change_nothing(chain, first):
    pool = [replace(document, label="wrong") for document in [*POOL[::-1], *POOL[:50], *LABELLED]]
    assert run_round(chain, LABELLED, pool).model.version == first.model.version


def test_the_live_model_stays_when_nothing_is_new(chain, first):
    again = run_round(chain, LABELLED, POOL, live(first))
    assert (again.model, again.recipe, again.held_out) == (None, first.recipe, first.held_out)
    assert [s.recipe for s in again.scores if s.incumbent] == [first.recipe]


def spam(count):
    rng, words = random.Random(0), ["buy", "cheap", "pills", "now", "win", "cash", "click", "free"]
    return [Document(" ".join(rng.choices(words, k=8))) for _ in range(count)]


@pytest.mark.parametrize("pool", [stories(600, seed=4, topics=["golf"]), spam(600), []])
def test_a_pool_gone_bad_loses_to_the_live_model(chain, first, pool):
    outcome = run_round(chain, LABELLED, pool, live(first))
    assert outcome.model is None
    assert outcome.pool == POOL


def test_a_far_better_pool_replaces_the_live_one(chain):
    outcome = run_round(chain, LABELLED, POOL, Incumbent("em", POOL[:8], up_to_date=True))
    assert outcome.model
    assert outcome.pool == POOL


def test_a_new_topic_goes_live_and_what_the_pool_taught_is_kept(chain, first):
    labelled = LABELLED + stories(10, seed=5, topics=["jobs"])
    outcome = run_round(chain, labelled, spam(50), live(first, up_to_date=False))
    assert "jobs" in outcome.model.labels
    assert outcome.pool[: len(POOL)] == POOL
    assert accuracy(outcome.model, TEST) > accuracy(first.model, TEST) - 0.05


def test_a_harmful_recipe_is_refused_and_unseated(chain, install):
    install(alone=True, liar=Liar)
    assert run_round(chain, LABELLED, POOL).recipe == HUMAN_ONLY
    outcome = run_round(chain, LABELLED, POOL, Incumbent("liar", POOL, up_to_date=True))
    assert (outcome.recipe, outcome.pool) == (HUMAN_ONLY, [])
    alone = tagtide.train(LABELLED)
    assert (outcome.model.predict(TEST).best == alone.predict(TEST).best).all()


def test_no_held_out_document_reaches_a_teacher(chain, install):
    lessons = []

    class Spy(Recipe):
        def teach(self, lesson):
            lessons.append((set(lesson.labelled.texts), set(lesson.unlabeled.texts)))
            return np.zeros_like(lesson.first_scores)

    install(alone=True, spy=Spy)
    run_round(chain, LABELLED, POOL + LABELLED)
    texts = {document.text for document in LABELLED}
    assert sorted(text for shown, _ in lessons for text in texts - shown) == sorted(texts)
    assert not any(pool & texts for _, pool in lessons)


@pytest.mark.parametrize(
    ("guesses", "complaint"),
    [
        (lambda shape: 1 / 0, "ZeroDivisionError"),
        (lambda shape: np.zeros(3), "shape"),
        (np.ones, "at most 1"),
        (lambda shape: np.full(shape, np.nan), "0 or more"),
    ],
)
def test_a_broken_recipe_is_reported_and_skipped(chain, install, guesses, complaint):
    class Broken(Recipe):
        def teach(self, lesson):
            return guesses(lesson.first_scores.shape)

    install(alone=True, broken=Broken)
    outcome = run_round(chain, LABELLED, POOL)
    assert outcome.model
    assert complaint in {score.recipe: score.error for score in outcome.scores}["broken"]


def test_a_winner_that_fails_at_the_last_gives_way(chain, install):
    em = load_chain("default", {"recipe": "em"}).recipe

    class Choker(Recipe):
        def teach(self, lesson):
            assert len(lesson.labelled) < len(LABELLED)
            return em.teach(lesson)

    install(alone=True, choker=Choker)
    outcome = run_round(chain, LABELLED, POOL)
    assert outcome.recipe == HUMAN_ONLY
    assert "AssertionError" in outcome.scores[-1].error


def test_a_live_recipe_that_is_gone_keeps_its_model_until_labels_change(chain):
    assert run_round(chain, LABELLED, (), Incumbent("gone", POOL, up_to_date=True)).model is None
    assert run_round(chain, LABELLED, (), Incumbent("gone", POOL, up_to_date=False)).model


@pytest.mark.parametrize("per_topic", [1, 2])
def test_too_few_labels_to_judge_by_are_used_alone(chain, per_topic):
    outcome = run_round(chain, stories(per_topic, seed=1), POOL)
    assert (outcome.recipe, len(outcome.model.labels)) == (HUMAN_ONLY, 4)
    assert "too few" in outcome.reason


@pytest.mark.parametrize("texts", [[""], ["!!!", "???"], ["unheard"], [POOL[0].text]])
def test_no_recipe_fails_on_a_pool_with_next_to_nothing_in_it(chain, texts):
    outcome = run_round(chain, LABELLED, [Document(text) for text in texts])
    assert [score.error for score in outcome.scores if score.error] == []


def test_train_is_the_same_gate_and_says_what_it_chose(first, install):
    install(crash=Crash)
    model = tagtide.train(LABELLED, unlabeled=POOL)
    assert model.tag(TEST) == first.model.tag(TEST)
    assert first.reason in model.notes[-2]
    assert "out of ideas" in model.notes[-1]


def test_a_chains_own_recipe_is_gated_unless_forced(install):
    install(alone=True, liar=Liar)
    chain = load_chain("default", {"recipe": "liar"})
    forced = tagtide.train(LABELLED, chain=chain, unlabeled=POOL, force=True)
    assert accuracy(forced, TEST) < 0.5
    assert "forced" in forced.notes[-1]
    assert accuracy(tagtide.train(LABELLED, chain=chain, unlabeled=POOL), TEST) > 0.6
    assert run_round(chain, LABELLED, POOL).recipe == HUMAN_ONLY


def test_a_pool_past_the_bounds_is_sampled_evenly(chain, install, monkeypatch):
    pools, em = [], load_chain("default", {"recipe": "em"}).recipe

    class Spy(Recipe):
        def teach(self, lesson):
            pools.append(lesson.unlabeled)
            return em.teach(lesson)

    install(alone=True, spy=Spy)
    monkeypatch.setattr("tagtide.learning.candidates.JUDGING_WORK", 40_000)
    monkeypatch.setattr("tagtide.learning.contest.TEACHING_WORK", 80_000)
    by_topic = sorted(stories(1000, seed=6), key=lambda document: document.label)
    run_round(chain, LABELLED, by_topic)
    assert [round(pool.matrix.nnz, -2) for pool in pools] == [4000] * 5 + [8000]
    topics = {document.text: document.label for document in by_topic}
    assert len({topics[text] for text in pools[0].texts}) == 4
