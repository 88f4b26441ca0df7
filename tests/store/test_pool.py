"""The pool and the drift figures."""

import random

from msgspec.structs import replace

from tagtide import Document
from tagtide.monitoring.overview import learning_overview
from tagtide.operations.topics import rename
from tagtide.store.labelling import store_labels
from tagtide.store.pool import Bounds, add_to_pool, read_pool
from tagtide.store.standing import read_standing
from tests.support.live import human_labels, project_of, retrain_here, send, tag_waiting
from tests.support.news import make_news


def test_the_pool_holds_each_text_once_and_a_repeat_is_nothing_new(server):
    bounds = Bounds(100, 1 << 20)
    add_to_pool(server, [Document("央行降息", id="1"), Document("央行降息 ", id="2")], bounds)
    before = read_standing(server).inputs
    add_to_pool(server, [Document(title="央行降息")], bounds)
    assert list(read_pool(server).values()) == [Document("央行降息", id="1")]
    assert read_standing(server).inputs == before


def test_the_pool_keeps_within_both_bounds_and_counts_its_bytes_exactly(server):
    rng, bounds, fullest = random.Random(0), Bounds(60, 20_000), (0, 0)
    for turn in range(60):
        longest = 20 if turn < 30 else 2000
        texts = [f"{turn} {n} " + "x" * rng.randrange(longest) for n in range(rng.randrange(40))]
        add_to_pool(server, list(map(Document, texts)), bounds)
        sizes = list(map(len, server.client.hvals("{news}:pool")))
        assert sum(sizes) == read_standing(server).pool_bytes
        fullest = max(fullest[0], len(sizes)), max(fullest[1], sum(sizes))
    assert fullest[0] == bounds.documents
    assert 0.9 * bounds.bytes < fullest[1] <= bounds.bytes


def test_the_pool_favours_the_recent_without_forgetting_all_else(server):
    for first in range(0, 3000, 100):
        add_to_pool(server, [Document(str(first + n)) for n in range(100)], Bounds(1000, 1 << 20))
    thirds = [
        sum(int(d.text) // 1000 == third for d in read_pool(server).values()) for third in range(3)
    ]
    assert 0 < thirds[0] < thirds[1] < thirds[2]


def test_a_stream_that_fits_the_pool_is_kept_whole_and_gives_no_human_label(server, news):
    store_labels(server, news)
    retrain_here(server)
    stream = make_news(800, seed=1)
    send(server, [*stream, Document("。。。"), Document("qzxvkj")])
    tag_waiting(server)
    pool = read_pool(server).values()
    assert {document.text for document in pool} == {d.text for d in stream} | {"qzxvkj"}
    assert not any(document.label for document in pool)
    assert len(human_labels(server)) == len(news)


def test_drift_is_reported_when_the_stream_turns_and_not_before(server, news):
    store_labels(server, news)
    retrain_here(server)
    assert learning_overview(server).drift is None
    send(server, make_news(1000, seed=1))
    tag_waiting(server)
    steady = learning_overview(server).drift
    assert (steady.warnings, steady.recent.documents + steady.earlier.documents) == ([], 4000)

    send(server, [d for d in make_news(2000, seed=2) if d.label == "体育"])
    tag_waiting(server)
    turned = learning_overview(server).drift
    assert turned.recent.shares["体育"] > 0.9
    assert "体育" in turned.warnings[0]

    send(server, [Document(f"cheap watches {number}") for number in range(2000)])
    tag_waiting(server)
    warnings = " ".join(learning_overview(server).drift.warnings)
    assert "confidence fell" in warnings
    assert "unknown words rose" in warnings


def test_a_new_model_or_a_rename_is_not_drift(server, news):
    store_labels(server, news)
    retrain_here(server)
    send(server, make_news(300, seed=1))
    tag_waiting(server)
    for old in ("体育", "财经"):
        rename(project_of(server), old, f"{old}新闻")
    send(server, make_news(300, seed=2))
    tag_waiting(server)
    assert learning_overview(server).drift.label_shift < 0.05

    store_labels(server, [replace(each, label="其他") for each in news if each.label != "体育"])
    retrain_here(server)
    send(server, make_news(300, seed=3))
    tag_waiting(server)
    drift = learning_overview(server).drift
    assert (drift.warnings, drift.recent.shares["其他"] > 0.7) == ([], True)
