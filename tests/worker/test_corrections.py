"""A worker and the feedback stream."""

import pytest

from tagtide import Document
from tagtide.operations import topics
from tagtide.runtime.settings import Settings
from tagtide.store.labelling import store_labels
from tagtide.store.versions import roll_back
from tagtide.worker.serving import learning_hooks
from tests.support.live import (
    human_labels,
    live_model,
    project_of,
    retrain_here,
    send,
    store_corrections,
    tag_waiting,
)
from tests.support.news import make_news
from tests.support.servers import entries, wait_until
from tests.support.workers import LABELS, add_news, assert_each_once

FEEDBACK = "{news}:feedback"
TEXT = "央行利率股票基金"


@pytest.fixture
def trained(server):
    store_labels(server, make_news(5))
    return retrain_here(server).model


@pytest.fixture
def label_of(server, redis_server, trained, start_worker):
    """Sends a text through a running worker."""
    start_worker(redis_server.url, learning_hooks(server, Settings()), live_model(server))

    def tag(text):
        (source,) = send(server, [Document(text)])
        found = lambda: [e for e in entries(server.client, LABELS) if e["source"] == source]  # noqa: E731
        return wait_until(found)[0]

    return tag


def test_a_corrected_document_sent_again_gets_its_label_at_once(server, trained, label_of):
    wrong = label_of(TEXT)
    assert wrong["label"] == "财经"
    for label in ("新话题", "健康"):
        server.client.xadd(FEEDBACK, {"source": wrong["source"], "label": label})
        again = label_of(f" {TEXT}\n")
        assert (again["label"], float(again["score"]), again["model"]) == (label, 1, trained)
    assert label_of(TEXT + "银行")["label"] == "财经"


def test_a_new_worker_knows_earlier_corrections_and_relabellings(server, trained):
    store_corrections(server, [Document(TEXT, label="体育")])
    store_labels(server, [Document(TEXT, label="科技")])
    send(server, [Document(TEXT)] * 200)
    assert {label["label"] for label in tag_waiting(server, min_score=0.99)} == {"科技"}


def test_a_corrected_page_gets_its_label_and_other_pages_keep_the_models(server, trained):
    pages = [Document(html=f"<title>{TEXT}{number}</title><p>{TEXT}</p>") for number in (1, 2)]
    store_corrections(server, [Document("足球", label="健康")])
    send(server, pages)
    tag_waiting(server)
    store_corrections(server, [Document(html=pages[0].html, label="科技")])
    send(server, pages)
    assert [label["label"] for label in tag_waiting(server)] == ["财经", "财经", "科技", "财经"]


def test_after_a_flush_the_model_is_still_served_and_corrections_start_afresh(
    server, trained, label_of
):
    server.client.xadd(FEEDBACK, {"text": TEXT, "label": "健康"})
    assert label_of(TEXT)["label"] == "健康"
    server.client.flushall()
    server.client.xadd(FEEDBACK, {"text": "足球", "label": "科技"})
    assert label_of("足球")["label"] == "科技"
    forgotten = label_of(TEXT)
    assert (forgotten["label"], forgotten["model"]) == ("财经", trained)


def test_a_full_server_is_drained_and_its_feedback_waits(server, trained):
    sources = add_news(server.client, 50)
    server.client.xgroup_create("news", "tagtide", "0")
    server.client.xadd(FEEDBACK, {"text": TEXT, "label": "健康"})
    server.client.config_set("maxmemory", 1)
    tag_waiting(server)
    assert_each_once(server.client, sources)
    server.client.config_set("maxmemory", 0)
    tag_waiting(server)
    assert human_labels(server)[TEXT] == "健康"


def test_workers_follow_a_server_that_returns_from_an_older_snapshot(
    server, redis_server, trained, label_of
):
    server.client.xadd(FEEDBACK, {"text": "足球", "label": "科技"})
    assert label_of("足球")["label"] == "科技"
    server.client.save()
    server.client.xadd(FEEDBACK, {"text": TEXT, "label": "健康"})
    server.client.xadd(FEEDBACK, {"text": "足球", "label": "健康"})
    assert [label_of(text)["label"] for text in (TEXT, "足球")] == ["健康", "健康"]
    redis_server.kill()
    redis_server.start()
    assert [label_of(text)["label"] for text in (TEXT, "足球")] == ["财经", "科技"]


def test_a_rename_or_merge_shows_in_tags_and_corrections_and_survives_a_rollback(
    server, trained, label_of
):
    project = project_of(server)
    store_corrections(server, [Document("足球", label="财经")])
    retrain_here(server)
    topics.rename(project, "财经", "经济")
    wait_until(lambda: label_of(TEXT)["label"] == "经济")
    assert label_of("足球")["label"] == "经济"

    topics.merge(project, "经济", "科技")
    roll_back(server)
    wait_until(lambda: label_of(TEXT)["model"] == trained)
    server.client.xadd(FEEDBACK, {"text": "篮球", "label": "财经"})
    assert {label_of(text)["label"] for text in (TEXT, "足球", "篮球")} == {"科技"}
