"""What the project says of itself, beside the truth."""

import random

import pytest
from msgspec.structs import replace

from tagtide.chain.registry import registry
from tagtide.monitoring.overview import learning_overview
from tagtide.operations import labelling, models
from tagtide.operations.review import questions
from tagtide.store.pool import Bounds, add_to_pool
from tagtide.transport.heartbeats import Heartbeat, announce
from tests.support.live import live_model, project_of, retrain_here, send, tag_waiting
from tests.support.news import TOPICS, make_news


def noisy_news(per_topic, seed, wrong):
    """A share `wrong` of them, the short ones, have a topic that their words do not tell."""
    rng, hard = random.Random(seed), round(per_topic * wrong)
    short = make_news(hard, seed + 1000, words=5, topical=0.1)
    news = [
        *make_news(per_topic - hard, seed),
        *(d.with_topics([rng.choice([*TOPICS])]) for d in short),
    ]
    return rng.sample(news, len(news))


class Newsroom:
    def __init__(self, server):
        self.server, self.project, self.truth = server, project_of(server), {}
        labelling.learn(self.project, make_news(10))
        retrain_here(server)

    def stream(self, documents, pool_size=20_000):
        self.truth |= {each.text: each.label for each in documents}
        unlabelled = [replace(each, label="") for each in documents]
        add_to_pool(self.server, unlabelled, Bounds(pool_size, 1 << 24))

    def review(self, count, only_audits=False):
        asked = questions(self.project, count, only_audits).documents
        labelling.learn(self.project, [d.with_topics([self.truth[d.text]]) for d in asked])
        return asked

    def real_accuracy(self, documents):
        tags = live_model(self.server).current().tag(documents)
        return sum(t.label == d.label for t, d in zip(tags, documents, strict=True)) / len(tags)

    def assert_truthful(self, documents):
        low, high = learning_overview(self.server).accuracy_interval
        assert low <= self.real_accuracy(documents) <= high < low + 0.2


@pytest.fixture
def room(server, monkeypatch):
    monkeypatch.setattr(random, "shuffle", random.Random(0).shuffle)
    return Newsroom(server)


def test_accuracy_is_not_measured_until_audits_measure_it(room, server):
    room.stream(noisy_news(500, 1, wrong=0.4))
    before = learning_overview(server)
    assert (before.accuracy, before.accuracy_interval, before.audits_needed > 0) == (
        None,
        None,
        True,
    )

    asked = room.review(300)
    assert [each.given == "audit" for each in asked[:4]] == [False, True] * 2
    room.assert_truthful(noisy_news(500, 2, wrong=0.4))
    retrain_here(server)
    room.assert_truthful(noisy_news(500, 2, wrong=0.4))
    assert models.list_models(room.project)[0].accuracy == learning_overview(server).accuracy


def test_audits_drawn_after_the_mistakes_were_labelled_do_not_flatter_the_model(room, server):
    stream = noisy_news(300, 1, wrong=0.4)
    room.stream(stream)
    tags = live_model(server).current().tag(stream)
    labelling.learn(
        room.project, [d for d, t in zip(stream, tags, strict=True) if d.label != t.label]
    )
    room.review(200, only_audits=True)
    room.assert_truthful(noisy_news(500, 2, wrong=0.4))


def test_older_audits_give_way_when_the_stream_has_moved(room, server):
    room.stream(noisy_news(250, 1, wrong=0), pool_size=1000)
    room.review(300, only_audits=True)
    assert sum(each.given == "audit" for each in questions(room.project, 50).documents) == 10
    for seed in range(2, 8):
        room.stream(noisy_news(250, seed, wrong=0.5), pool_size=1000)
    retrain_here(server)
    assert sum(each.given == "audit" for each in room.review(300)) == 150
    # The server's pool drops documents unseeded. With the older audits it would be 0.25 too high.
    real = room.real_accuracy(noisy_news(500, 9, wrong=0.5))
    assert learning_overview(server).accuracy == pytest.approx(real, abs=0.17)
    assert learning_overview(server).audits == 150


def test_a_precision_is_held_once_audits_allow_and_until_then_nothing_is_published(room, server):
    announce(server, Heartbeat("here", 1, "tagging", 1, settings={"precision": 0.9}))
    stream = noisy_news(500, 1, wrong=0.4)
    room.stream(stream)
    send(server, stream[:20])
    waiting = tag_waiting(server, precision=0.9)
    assert {tag["label"] for tag in waiting} == {""}
    assert any(tag["reason"] == "unsure" and tag["guess"] in TOPICS for tag in waiting)
    assert learning_overview(server).precision.audits_needed > 0

    room.review(300, only_audits=True)
    fresh = noisy_news(500, 2, wrong=0.4)
    tags = live_model(server, precision=0.9).current().tag(fresh)
    published = [t.label == d.label for t, d in zip(tags, fresh, strict=True) if t.label]
    assert sum(published) / len(published) >= 0.9 > room.real_accuracy(fresh)
    coverage = learning_overview(server).precision.coverage
    assert 0.3 < len(published) / len(fresh) == pytest.approx(coverage, abs=0.1)


def test_with_no_model_review_draws_from_the_unread_stream(server):
    send(server, make_news(5))
    asked = questions(project_of(server), 8)
    assert ([each.given for each in asked.documents], asked.model) == (["audit"] * 8, None)


def test_what_is_left_when_the_hard_ones_have_been_learned_is_not_taken_for_the_stream(
    room, server, monkeypatch
):
    monkeypatch.setattr(registry(), "stages", [e for e in registry().stages if e.kind != "recipe"])
    stream = noisy_news(300, 1, wrong=0.4)
    room.stream(stream)
    room.review(200, only_audits=True)
    labelling.learn(room.project, [each for each in stream if len(each.text) < 20])
    retrain_here(server)
    room.assert_truthful(noisy_news(500, 2, wrong=0.4))
    assert learning_overview(server).accuracy == pytest.approx(
        room.real_accuracy(noisy_news(500, 2, wrong=0.4)), abs=0.06
    )


def test_corrections_count_as_often_as_the_draw_would_have_taken_them(room, server):
    stream = noisy_news(300, 1, wrong=0.4)
    room.stream(stream)
    hard = [replace(each, given="correction") for each in stream if len(each.text) < 20]
    labelling.learn(room.project, hard)
    room.review(200, only_audits=True)
    retrain_here(server)
    drawn = 200 / (len(stream) - len(hard))
    assert learning_overview(server).audits == pytest.approx(drawn * len(stream), abs=5)
    room.assert_truthful(noisy_news(500, 2, wrong=0.4))
