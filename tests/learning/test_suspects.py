import random

import numpy as np
import pytest

from tagtide import Document
from tagtide.chain.predictions import NO_TEXT, Predictions
from tagtide.chain.spec import load_chain
from tagtide.chain.topics import NONE
from tagtide.errors import CorpusError
from tagtide.evaluation.suspects import suspects
from tagtide.learning.suspects import rank_suspects
from tests.support.news import TOPICS, make_news


@pytest.mark.parametrize(("seed", "chain"), [(0, "default"), (1, "nb")])
def test_changed_labels_come_first_with_their_true_topics(seed, chain):
    rng, news = random.Random(seed), make_news(40, seed)
    labelled, changed = list(news), rng.sample(range(len(news)), 12)
    for row in changed:
        others = [topic for topic in TOPICS if topic != news[row].label]
        labelled[row] = news[row].with_topics([rng.choice(others)])
    ranked = rank_suspects(load_chain(chain), labelled)
    assert sorted(each.row for each in ranked) == list(range(len(news)))
    assert {e.row: e.suggested for e in ranked[:12]} == {row: news[row].label for row in changed}


def test_copies_of_a_mistake_do_not_vouch_for_each_other(news):
    wrong = news[0].with_topics([next(topic for topic in TOPICS if topic != news[0].label)])
    ranked = rank_suspects(load_chain("default"), [wrong] * 10 + news[1:])
    assert {each.row for each in ranked[:10]} == set(range(10))
    assert ranked[9].suspicion > 0.5


@pytest.mark.parametrize("size", [0, 1, 2])
def test_too_few_labels_are_refused(size):
    labelled = [Document("goal", label="sport"), Document("bank", label="money")][:size]
    with pytest.raises(CorpusError, match="too few"):
        rank_suspects(load_chain("default"), labelled)


def test_suspicion_weighs_the_best_other_answer_against_the_labels_weakest_topic():
    topics = ["a", "a > x", "a > y", "b"]
    labels = [["b"], ["a"], ["a > x"], ["a > x", "b"], [NONE], ["b"]]
    documents = [Document().with_topics(each) for each in labels]
    shares = np.tile([0.3, 0.4, 0.05, 0.15], (6, 1))
    best, scores = np.array([1] * 5 + [NO_TEXT]), np.array([0.4] * 5 + [0])
    held_out = Predictions(best, scores, shares, np.zeros(6))
    _, suggested, suspicions = zip(*suspects(held_out, topics, documents), strict=True)
    assert suggested == ("a > x", "b", "b", NONE, "a > x")
    assert suspicions == pytest.approx([0.4 / 0.55, 0.15 / 0.9, 0.15 / 0.55, 0.1 / 0.25, 0.8])
