"""Rounds and versions, in process."""

import os

import pytest
from msgspec.structs import replace

import tagtide
from tagtide import Document
from tagtide.corpus import TopicRow
from tagtide.errors import ConfigError, ModelFileError, ServerError
from tagtide.monitoring.overview import learning_overview
from tagtide.operations.topics import declare
from tagtide.retraining import round as round_module
from tagtide.retraining.chains import chain_record
from tagtide.retraining.counts import label_changes
from tagtide.runtime.settings import Settings
from tagtide.store import blobs
from tagtide.store.labelling import store_labels
from tagtide.store.labels import read_labels
from tagtide.store.lease import Lease
from tagtide.store.models import load_version, taught_pool
from tagtide.store.pool import Bounds, add_to_pool
from tagtide.store.standing import read_standing, remember
from tagtide.store.versions import find_version, list_versions, release, roll_back
from tests.support.live import live_model, project_of, retrain_here, store_corrections
from tests.support.news import make_news

DATA = "{news}:models:data"


@pytest.fixture
def first(server):
    store_labels(server, make_news(5))
    return retrain_here(server).model


def next_version(server, seed, **options):
    store_labels(server, make_news(1, seed=seed))
    return retrain_here(server, **options)


def stored_parts(server):
    return {name.decode() for name in server.client.hkeys(DATA)}


def named_parts(server):
    blobs = [(v.model, v.pool, v.learned, v.outcomes) for v in list_versions(server)]
    return {name for parts in blobs for blob in parts for name in blob.fields}


def watch_rounds(monkeypatch, watch):
    run_round = round_module.run_round

    def watched(*arguments, **options):
        watch(*arguments, **options)
        return run_round(*arguments, **options)

    monkeypatch.setattr(round_module, "run_round", watched)


def test_with_nothing_new_the_live_model_stays(server, first):
    again = retrain_here(server)
    assert (again.outcome, again.model) == ("kept", first)
    assert len(list_versions(server)) == 1


def test_a_new_topic_needs_only_examples(server, first):
    store_labels(server, [Document(f"暴雨台风降温{n}", label="天气") for n in range(3)])
    assert retrain_here(server).outcome == "promoted"
    assert live_model(server).current().tag("台风带来暴雨")[0].label == "天气"


def test_a_topic_from_feedback_is_withheld_until_it_has_a_few_examples_or_is_declared(
    server, first
):
    rain = [Document(f"暴雨台风降温{n}", label="天气") for n in "一二"]
    store_corrections(server, [*rain, Document("彩票开奖号码", label="彩票")])
    retrain_here(server)
    assert learning_overview(server).withheld_topics == ["天气", "彩票"]
    assert not {"天气", "彩票"} & set(live_model(server).current().labels)

    declare(project_of(server), [TopicRow("彩票", (), "")], "add")
    more = "寒潮来袭", "高温预警", "多云转晴", "大雾橙色", "沙尘天气"
    store_corrections(server, [Document(text, label="天气") for text in more])
    retrain_here(server)
    assert learning_overview(server).withheld_topics == []
    assert {"天气", "彩票"} < set(live_model(server).current().labels)


def test_the_pool_that_taught_a_model_is_kept_with_it(server):
    store_labels(server, make_news(12, words=1) + make_news(8, seed=3, words=2, topical=0))
    first = retrain_here(server).model
    pool = [Document(document.text) for document in make_news(200, seed=1)]
    add_to_pool(server, pool, Bounds(10_000, 1 << 20))
    assert retrain_here(server).model != first

    add_to_pool(server, [Document(f"广告{n}") for n in range(900)], Bounds(100, 1 << 20))
    assert set(taught_pool(server, find_version(server))) == set(pool)


def test_a_rollback_holds_until_it_is_released(server, first):
    bad = next_version(server, 1).model
    assert roll_back(server) == first
    refused = next_version(server, 2)
    assert (refused.outcome, refused.model) == ("kept", first)
    assert "release" in refused.reason
    assert release(server)
    assert retrain_here(server).model not in (first, bad)
    assert roll_back(server) == first, "it goes back to what was live, not to what was rejected"
    assert roll_back(server, bad[:6]) == bad


def test_a_rollback_with_nowhere_to_go_changes_nothing(server, first):
    for target in ("", "nonesuch"):
        with pytest.raises(ConfigError, match=r"no (stored )?model"):
            roll_back(server, target)
    assert (read_standing(server).live, read_standing(server).held) == (first, False)


def test_a_rollback_during_a_round_beats_the_round(server, first, monkeypatch):
    next_version(server, 1)
    watch_rounds(monkeypatch, lambda *_, **__: roll_back(server))
    assert next_version(server, 2).outcome == "kept"
    assert read_standing(server).live == first
    assert stored_parts(server) == named_parts(server)


def test_old_versions_are_pruned_with_their_data(server, first):
    made = [next_version(server, seed, keep=2).model for seed in (1, 2, 3)]
    assert [version.version for version in list_versions(server)] == made[:0:-1]
    assert stored_parts(server) == named_parts(server)


@pytest.mark.parametrize("writes", [1, 3, None])
def test_a_round_that_loses_its_lease_while_saving_publishes_nothing(
    server, first, monkeypatch, writes
):
    lease, saved = Lease(server), []
    write, publish = Lease.write, round_module.publish

    def steal():
        server.client.set("{news}:lease", "another")

    def interrupted(self, command, key, *arguments):
        write(self, command, key, *arguments)
        saved.extend([key] * (key == "models:data"))
        if len(saved) == writes:
            steal()

    store_labels(server, make_news(1, seed=1))
    lease.acquire()
    with monkeypatch.context() as patch:
        patch.setattr(blobs, "_PART_BYTES", 1000)
        patch.setattr(Lease, "write", interrupted)
        patch.setattr(round_module, "publish", lambda *given: steal() or publish(*given))
        with pytest.raises(ServerError, match="lost its lease"):
            round_module.Retraining(lease, [server], Settings()).run()
    lease.release()
    assert server.client.getdel("{news}:lease") == b"another"
    assert live_model(server).current().version == first
    assert stored_parts(server) > named_parts(server)
    assert retrain_here(server).outcome == "promoted"
    assert stored_parts(server) == named_parts(server)


def test_a_large_model_is_stored_in_small_parts(server):
    lease, data = Lease(server), os.urandom(60_000_000)
    lease.acquire()
    blob = blobs.write_blob(lease, data)
    assert blobs.read_blob(server, blob) == data
    assert max(server.client.hstrlen(DATA, name) for name in blob.fields) <= 1 << 20


def test_a_damaged_model_is_never_served_and_a_round_repairs_it(server, first, monkeypatch):
    monkeypatch.setattr("tagtide.worker.serving._POLL_SECONDS", 0)
    running = live_model(server)
    running.current()
    next_version(server, 1)
    server.client.hset(DATA, find_version(server).model.fields[0], "garbage")
    assert running.current().version == first
    with pytest.raises(ModelFileError, match="missing or damaged"):
        live_model(server).current()
    repaired = retrain_here(server)
    assert live_model(server).current().version == repaired.model != first


def test_a_labelled_page_that_cannot_be_read_does_not_stop_retraining(server, first):
    store_labels(server, [Document(html="<div>" * 100_000 + "央行", label="财经")])
    assert "left out 1 document" in next_version(server, 1).reason
    assert read_standing(server).live != first


def test_incremental_counts_take_only_the_changes_and_equal_a_fresh_start(server):
    remember(server, "chain", chain_record("incremental-nb"))
    old, new = make_news(5), make_news(1, seed=1)
    store_labels(server, old)
    retrain_here(server)
    for label in ("科技", "健康"):
        store_corrections(server, [replace(old[0], label=label)])
    store_labels(server, new)
    changes = label_changes(server, read_labels(server), read_standing(server).inputs)
    added = {(document.text, document.label) for document in changes.added}
    assert added == {(d.text, d.label) for d in new} | {(old[0].text, "健康")}
    assert [(d.text, d.label) for d in changes.withdrawn] == [(old[0].text, old[0].label)]

    retrain_here(server)
    updated = load_version(server, find_version(server))
    fresh = tagtide.train(read_labels(server).documents.values(), chain="incremental-nb")
    probes = make_news(50, seed=2, topical=0.1)
    assert [tag.label for tag in updated.tag(probes)] == [tag.label for tag in fresh.tag(probes)]
