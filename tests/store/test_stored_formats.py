"""What any release stored in Redis opens whole in this one."""

import hashlib
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import redis

from tagtide.monitoring.overview import learning_overview
from tagtide.store import migration
from tagtide.store.labels import read_labels
from tagtide.store.models import load_version, taught_pool
from tagtide.store.pool import read_pool
from tagtide.store.standing import read_standing
from tagtide.store.transaction import Transaction
from tagtide.store.versions import list_versions, release
from tagtide.transport.dead import dead_letters
from tests.support.dumps import FIXTURES, dump, restore
from tests.support.live import human_labels, retrain_here, tag_waiting

SIZES = {"体育": 2, "健康": 3, "科技": 2, "财经": 2}


@pytest.fixture(params=sorted(FIXTURES.glob("redis-format-*.json")), ids=lambda path: path.stem)
def restored(request, server):
    restore(server.client, request.param)
    return server


@pytest.fixture
def old(server, monkeypatch):
    monkeypatch.setattr(migration, "_STEP", 2)
    restore(server.client, FIXTURES / "redis-format-1.json")
    return server


def label_as_format_1(client, text, label):
    """With the script that release 0.1.0 sends, once it has checked the format."""
    parts = "documents", "labels", "log", "corrections", "topics", "sizes"
    keys = "{news}:learning", *(f"{{news}}:human:{part}" for part in parts), "{news}:dead"
    key = hashlib.sha256(text.encode()).hexdigest()[:32]
    item = "", "label", key, json.dumps({"text": text}), label, label
    client.eval((FIXTURES / "format-1-label.lua").read_text(), 8, *keys, 1, 1, "", 6, *item)


def test_every_stored_part_can_be_read(restored):
    documents = list(read_labels(restored).documents.values())
    assert Counter(document.label for document in documents) == SIZES
    assert (documents[-1].text, documents[-1].id) == ("足球联赛决赛", "7")
    assert [document.given for document in documents] == ["example"] * 8 + ["correction"]
    assert len(read_pool(restored)) == 10
    assert "is gone" in next(dead_letters(restored))[1].reason

    versions = list_versions(restored)
    assert [version.chain for version in versions] == ["incremental-nb", "default"]
    for version in versions:
        assert len(taught_pool(restored, version)) == version.unlabeled
        model = load_version(restored, version)
        assert model.version == version.version
        assert model.tag("央行利率股票基金银行贷款通胀汇率债券证券股市存款")[0].label == "财经"

    overview = learning_overview(restored)
    assert (overview.model, overview.held, overview.topics) == (versions[1].version, True, SIZES)
    assert (overview.last_round.outcome, overview.accuracy) == ("promoted", None)


def test_the_daemon_carries_on_where_it_stopped(restored):
    labels = tag_waiting(restored)
    assert (len(labels), labels[-1]["label"]) == (11, "健康")
    release(restored)
    assert retrain_here(restored, force=True).outcome == "promoted"
    newest = list_versions(restored)[0]
    assert (newest.chain, newest.human_labels) == ("incremental-nb", 10)
    assert human_labels(restored)["暴雨台风降温"] == "天气"


def migrated_once(server):
    read_standing(server)
    expected = dump(server.client)
    server.client.flushall()
    restore(server.client, FIXTURES / "redis-format-1.json")
    return expected


def test_a_migration_that_is_killed_after_each_step_ends_as_any_other(old, monkeypatch):
    expected, commit, kills = migrated_once(old), Transaction.commit, 0

    def dying(self):
        commit(self)
        raise InterruptedError

    monkeypatch.setattr(Transaction, "commit", dying)
    for _ in range(20):
        with suppress(InterruptedError):
            read_standing(old)
            break
        kills += 1
    assert (kills, dump(old.client)) == (7, expected)


def test_several_daemons_may_migrate_at_once_even_on_a_full_server(old):
    expected = migrated_once(old)
    old.client.config_set("maxmemory", 1)
    with ThreadPoolExecutor(4) as threads:
        assert [len(each) for each in threads.map(human_labels, [old] * 4)] == [9] * 4
    assert dump(old.client) == expected


def test_the_earlier_release_can_neither_store_a_label_nor_end_its_round(old):
    old.client.set("{news}:lease", "a round of 0.1.0")
    read_standing(old)
    before = dump(old.client)
    with pytest.raises(redis.ResponseError, match="WRONGTYPE"):
        label_as_format_1(old.client, "暴雨", "天气")
    after = dump(old.client)
    after["{news}:learning"]["hash"].pop("created")
    assert (after, "{news}:lease" in after) == (before, False)


def test_two_spellings_that_are_now_one_topic_keep_all_their_labels(old):
    for text, label in (("一", "娱乐"), ("二", "娛樂"), ("三", "娱乐")):
        label_as_format_1(old.client, text, label)
    assert learning_overview(old).topics == SIZES | {"娱乐": 3}
