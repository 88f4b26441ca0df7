"""The real daemon and its retraining process."""

import json
import os
import re
import signal

import pytest

from tagtide import Document
from tagtide.corpus import TopicRow
from tagtide.monitoring.overview import learning_overview
from tagtide.operations.topics import declare
from tagtide.redis.server import connect
from tagtide.retraining.chains import chain_record
from tagtide.retraining.process import RoundProcess
from tagtide.retraining.schedule import Schedule
from tagtide.runtime.settings import Settings
from tagtide.store.labelling import store_labels
from tagtide.store.lease import Lease, is_leased
from tagtide.store.standing import read_standing, remember
from tagtide.store.versions import find_version, roll_back
from tests.support.live import moody_chain, project_of, retrain_here, send
from tests.support.news import make_news
from tests.support.packages import ROOT
from tests.support.servers import cluster_port, entries, wait_until
from tests.support.workers import LABELS, add_news, assert_each_once, is_alive, pending


def documented_acl():
    manual = (ROOT / "docs/configuration.md").read_text()
    section = manual[manual.index("ACL SETUSER") :].partition("\n## ")[0]
    return ["~news", "~{news}:*", *re.findall(r"\+[a-z|]+", section.replace("\\|", "|"))]


def test_it_waits_for_labels_trains_retrains_and_swaps_on_a_cluster_with_least_rights(
    start_server, start_run
):
    node = start_server("--cluster-enabled", "yes", port=cluster_port())
    client = node.client
    client.execute_command("CLUSTER", "ADDSLOTS", *range(16384))
    client.execute_command("ACL", "SETUSER", "tagtide", "on", ">secret", *documented_acl())
    wait_until(lambda: client.cluster("info")["cluster_state"] == "ok")
    url = node.url.replace("//", "//tagtide:secret@")
    server = connect(url, "news")
    daemon = start_run(
        *("--redis", url, "--stream", "news", "--workers", 2),
        *("--chain", "incremental-nb", "--retrain-every", "1s"),
    )
    sources = add_news(client, 20)
    daemon.until(lambda: "stays unread" in daemon.log and "started" in daemon.log)
    assert (client.xlen(LABELS), pending(client)) == (0, 0)

    store_labels(server, make_news(5))
    assert_each_once(client, sources)
    first = entries(client, LABELS)[0]["model"]
    assert find_version(server, first).chain == "incremental-nb"

    declare(project_of(server), [TopicRow("天气", (), "")], "add")
    client.xadd("{news}:feedback", {"text": "暴雨台风降温", "label": "天气"})
    client.xadd("{news}:feedback", {"source": sources[0], "label": "健康"})
    client.xadd("{news}:feedback", {"source": "1-1", "label": "健康"})
    daemon.until(lambda: client.xlen("{news}:revisions") and client.xlen("{news}:dead"))
    client.delete("{news}:dead")
    daemon.until(lambda: "天气" in find_version(server).topics)
    second = find_version(server).version
    daemon.until(lambda: daemon.log.count(f'"model": "{second}", "labels"') == 2)
    sources += send(server, [Document("台风带来暴雨和降温")] * 600)
    assert_each_once(client, sources)
    assert {label["label"] for label in entries(client, LABELS)[20:]} == {"天气"}

    roll_back(server, first)
    daemon.until(lambda: daemon.log.count(f'"model": "{first}", "labels"') == 4)
    daemon.until(lambda: learning_overview(server).drift and learning_overview(server).pool_bytes)
    daemon.stop()
    assert not is_leased(server)
    assert "secret" not in daemon.log
    assert client.execute_command("ACL", "LOG") == []


def test_a_round_that_fails_or_is_killed_leaves_the_live_model_and_says_why(
    server, redis_server, start_run, tmp_path, monkeypatch
):
    news, (chain, mood) = make_news(5), moody_chain(tmp_path, monkeypatch)
    store_labels(server, news)
    live = retrain_here(server).model
    daemon = start_run(
        *("--redis", redis_server.url, "--stream", "news"),
        *("--chain", chain, "--retrain-every", "10ms"),
    )

    def last_failure(cause):
        last = learning_overview(server).last_round
        return last.outcome == "failed" and cause in last.reason

    def hung_trainer():
        return map(int, daemon.until(lambda: re.fullmatch(r"\d+ \d+", mood.read_text()))[0].split())

    daemon.until(lambda: last_failure("the selector 'moody' failed: ValueError: no good"))
    mood.write_text("hang")
    trainer, niceness = hung_trainer()
    assert niceness > os.nice(0) or niceness == 19
    assert_each_once(server.client, add_news(server.client, 10))
    assert not Lease(server).acquire()

    mood.write_text("hang")
    os.kill(trainer, signal.SIGKILL)
    daemon.until(lambda: last_failure("killed by signal 9"))

    trainer, _ = hung_trainer()
    daemon.process.kill()
    wait_until(lambda: not is_alive(trainer))
    assert 0 < server.client.ttl("{news}:lease") <= 15
    server.client.pexpire("{news}:lease", 1)
    wait_until(lambda: last_failure("never finished"))
    assert {label["model"] for label in entries(server.client, LABELS)} == {live}
    assert read_standing(server).live == live
    assert not any(json.dumps(d.text)[1:-1] in daemon.log or d.text in daemon.log for d in news)


def test_a_burst_that_cannot_train_keeps_the_plugins_words_out_of_its_log(
    server, redis_server, start_run, tmp_path, monkeypatch
):
    store_labels(server, make_news(3))
    chain, _ = moody_chain(tmp_path, monkeypatch)
    burst = start_run("--redis", redis_server.url, "--stream", "news", "--chain", chain, "--burst")
    assert burst.wait() == 1
    assert "'moody' failed" in burst.log
    assert "no good" not in burst.log
    assert "no good" in learning_overview(server).last_round.reason


def test_it_starts_on_a_full_server_and_drains_it(server, redis_server, start_run):
    store_labels(server, make_news(3))
    retrain_here(server)
    sources = add_news(server.client, 200)
    server.client.config_set("maxmemory", 1)
    assert start_run("--redis", redis_server.url, "--stream", "news", "--burst").wait() == 0
    assert_each_once(server.client, sources)


def test_a_round_that_loses_its_lease_is_stopped(server, redis_server):
    store_labels(server, make_news(5))
    lease = Lease(server)
    assert lease.acquire()
    retraining = RoundProcess(lease, Settings(redis=redis_server.url, stream="news"))
    assert not Lease(server).acquire()
    server.client.flushall()
    assert "lost its lease" in retraining.poll().reason
    assert server.client.keys() == []


@pytest.mark.parametrize(
    ("change", "every", "due"),
    [
        ("nothing", 1e-6, False),
        ("a label", 1e-6, True),
        ("a label", 900, False),
        ("a label, then a rollback", 1e-6, False),
        ("the chain", 900, True),
    ],
)
def test_a_round_is_due_when_something_is_new_and_its_time_has_come(
    server, monkeypatch, change, every, due
):
    started = []
    monkeypatch.setattr("tagtide.retraining.schedule.RoundProcess", lambda *_: started.append(True))
    monkeypatch.setattr("tagtide.retraining.schedule._SETTLING_SECONDS", 0)
    store_labels(server, make_news(3))
    live = retrain_here(server).model
    schedule = Schedule(server, Settings(retrain_every=every))
    schedule.prepare()
    if "label" in change:
        store_labels(server, make_news(1, seed=1))
    if "rollback" in change:
        roll_back(server, live)
    if "chain" in change:
        remember(server, "chain", chain_record("nb"))
    schedule.tick()
    assert bool(started) == due
