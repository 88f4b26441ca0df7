"""Corrections reach consumers, exactly once."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tagtide import Document
from tagtide.operations import labelling
from tagtide.operations.review import questions
from tagtide.store import outbox
from tagtide.store.feedback import apply_feedback
from tagtide.store.labelling import store_labels
from tagtide.transport.entries import Layout
from tagtide.transport.tags import published_tag
from tests.support.live import project_of, retrain_here, send, tag_waiting
from tests.support.news import make_news
from tests.support.servers import entries

FEEDBACK, REVISIONS = "{news}:feedback", "{news}:revisions"


@pytest.fixture
def tags(server, news):
    store_labels(server, news)
    retrain_here(server)
    send(server, make_news(10, seed=1))
    return tag_waiting(server)


def revisions(server):
    return [(each["source"], each["label"]) for each in entries(server.client, REVISIONS)]


def test_only_a_change_of_the_tag_is_a_revision(server, tags):
    project, tag = project_of(server), tags[0]
    for topic in (tag["label"], "天气", "天气", "(none)"):
        labelling.correct(project, tag["source"], [topic])
    changed, emptied = entries(server.client, REVISIONS)
    assert changed == tag | {"label": "天气", "score": "1.0", "corrected": "1"}
    assert (emptied["label"], emptied["reason"]) == ("", "none of the topics")
    assert entries(server.client, "{news}:labels") == tags


def test_reviewed_documents_that_come_back_through_learn_are_revised(server, tags):
    asked = questions(project_of(server), 6).documents
    labelling.learn(project_of(server), [each.with_topics(["天气"]) for each in asked])
    assert sorted(revisions(server)) == sorted((each.source, "天气") for each in asked)


def test_a_source_from_another_server_revises_nothing(server, tags):
    stranger = Document("暴雨台风", label="天气", source=tags[0]["source"])
    labelling.learn(project_of(server), [stranger])
    assert revisions(server) == []


def test_each_is_published_once_and_in_order_however_many_relay_it_or_die(
    server, tags, monkeypatch
):
    rng, now, expected = random.Random(0), {each["source"]: each["label"] for each in tags}, []
    for _ in range(200):
        source, label = rng.choice(list(now)[:5]), rng.choice(["体育", "财经", "天气"])
        server.client.xadd(FEEDBACK, {"source": source, "label": label})
        expected += [(source, label)] * (now[source] != label)
        now[source] = label
    correct_tag = outbox.correct_tag

    def dying(*arguments, **options):
        if rng.random() < 0.05:
            raise InterruptedError
        correct_tag(*arguments, **options)
        if rng.random() < 0.05:
            raise InterruptedError

    def work(_):
        while True:
            try:
                apply_feedback(server, Layout())
                return outbox.relay(server)
            except InterruptedError:
                continue

    monkeypatch.setattr(outbox, "correct_tag", dying)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(work, range(3)))
    assert revisions(server) == expected
    assert server.client.xlen("{news}:outbox") == 0


def test_a_correction_that_overtakes_its_tag_waits_for_it(server, tags):
    (source,) = send(server, [Document("央行利率股票")])
    server.client.xreadgroup("tagtide", "slow", {"news": ">"})
    labelling.correct(project_of(server), source, ["天气"])
    server.client.xadd("{news}:labels", {"source": source, "label": "财经", "score": "0.9"})
    server.client.xack("news", "tagtide", source)
    outbox.relay(server)
    assert revisions(server) == [(source, "天气")]


def test_a_correction_that_waited_for_its_tag_does_not_overtake_a_later_one(
    server, tags, monkeypatch
):
    (source,) = send(server, [Document("暴雨台风")])
    server.client.xreadgroup("tagtide", "busy", {"news": ">"})
    project = project_of(server)
    for topic in ("天气", "灾害"):
        labelling.correct(project, source, [topic])

    def tagged_after_the_first_look(stream, source):
        tag = published_tag(stream, source)
        if not tag:
            server.client.xadd("{news}:labels", {"source": source, "label": "灾害"})
            server.client.xack("news", "tagtide", source)
        return tag

    monkeypatch.setattr(outbox, "published_tag", tagged_after_the_first_look)
    outbox.relay(server)
    outbox.relay(server)
    assert published_tag(server, source)["label"] == "灾害"
