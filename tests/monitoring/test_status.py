import json
import time
from collections import Counter

import msgspec
import pytest

from tagtide.monitoring.metrics import render_metrics
from tagtide.monitoring.status import gather_status
from tagtide.redis.server import connect
from tagtide.runtime.settings import Settings
from tagtide.store.records import Round
from tagtide.store.retention import trim
from tagtide.store.standing import remember
from tagtide.store.traffic import Sums, add_traffic
from tagtide.transport.heartbeats import Heartbeat, announce, running_daemons
from tests.support.servers import wait_until


def warnings(server, **settings):
    found = gather_status(server, Settings(**settings)).warnings
    return {kind: warning for kind, warning in found.items() if warning}


def test_an_empty_durable_server_raises_nothing_and_is_left_empty(start_server, cli):
    redis = start_server("--appendonly", "yes")
    status = json.loads(cli("status", "--redis", redis.url, "--json").stdout)
    assert (status["backlog"], status["workers"], status["model"]) == (0, 0, None)
    assert status["warnings"] == []
    assert redis.client.keys() == []


def test_the_backlog_is_what_is_unread_or_pending(redis_server, cli):
    client, hour_ago = redis_server.client, int(time.time() - 3600) * 1000
    for number in range(10):
        client.xadd("news", {"text": "x"}, id=f"{hour_ago}-{number}")
    client.xgroup_create("news", "tagtide", f"{hour_ago}-1")
    client.xreadgroup("tagtide", "gone", {"news": ">"}, 3)
    client.xadd("{news}:dead", {"source": "1-1", "reason": "why"})

    shown = cli("status", "--redis", redis_server.url, "--stream", "news").stdout

    assert "8 (5 unread, 3 pending), the oldest for 6" in shown
    assert "Dead letters  1" in shown
    assert "no worker is running" in shown


@pytest.mark.parametrize(
    ("command", "kind", "words"),
    [
        ("CONFIG SET maxmemory-policy allkeys-lru", "eviction", "allkeys-lru"),
        ("CONFIG SET appendonly no", "persistence", "appendonly"),
        ("CONFIG SET maxmemory 1", "memory", "maxmemory"),
        ("ACL SETUSER default -info -config", "unchecked", "INFO"),
    ],
)
def test_a_server_that_can_lose_keys_is_warned_of(start_server, command, kind, words):
    server = connect(start_server("--appendonly", "yes").url, "news")
    server.call(*command.split())
    found = warnings(server)
    assert list(found) == [kind]
    assert words in found[kind]


def test_a_stream_grows_unless_it_has_retention_or_someone_else_trims_it(server):
    for _ in range(20):
        server.client.xadd("{news}:labels", {"label": "x"})
    assert "{news}:labels (20)" in warnings(server)["growth"]
    assert "growth" not in warnings(server, keep_labels=60)

    server.client.xtrim("{news}:labels", 5, approximate=False)
    server_can_tell = "entries-added" in server.client.xinfo_stream("{news}:labels")
    assert ("growth" not in warnings(server)) == server_can_tell


def test_a_group_that_holds_retention_back_is_named(server):
    server.client.xadd("news", {"text": "x"}, id="1-0")
    server.client.xgroup_create("news", "forgotten", "0")
    server.client.xgroup_create("news", "prompt", "$")
    assert "group forgotten of news;" in warnings(server, keep_input=60)["held_retention"]
    assert "held_retention" not in warnings(server)


def test_drift_is_shown_and_a_label_stays_text(server, redis_server, cli):
    for label, confidence in [("体育", 0.9)] * 3 + [("\x1b[2J广告", 0.5)] * 2:
        remember(server, "live", "v")
        add_traffic(server, "v", Sums(500, 500 * confidence, 0, Counter({label: 500})))

    shown = cli("status", "--redis", redis_server.url, "--stream", "news").stdout

    assert "to 50%, unknown words 0% to 0%" in shown
    assert "the stream has drifted" in shown
    assert "\x1b" not in shown


def test_a_failed_retraining_is_a_warning_with_its_cause(server, redis_server, cli):
    failed = Round(id="1", outcome="failed", reason="no disk", model="", finished_at=0, seconds=1)
    remember(server, "last_round", msgspec.json.encode(failed).decode())

    shown = cli("status", "--redis", redis_server.url, "--stream", "news", "--json").stdout

    assert json.loads(shown)["last_retraining"]["outcome"] == "failed"
    assert "the last retraining failed (no disk)" in shown
    page = render_metrics([server.keys], [], gather_status(server, Settings()))
    assert b'tagtide_retraining_failed{stream="news"} 1.0' in page


def test_a_daemon_that_went_silent_is_forgotten_even_by_a_full_server(server):
    heartbeat = Heartbeat(host="here", pid=1, state="tagging", workers=2, name="old")
    announce(server, heartbeat)
    assert running_daemons(server, time.time() + 60) == []

    stale = b"1 " + server.client.hget("{news}:daemons", "old").partition(b" ")[2]
    server.client.hset("{news}:daemons", "old", stale)
    server.client.config_set("maxmemory", 1)
    announce(server, msgspec.structs.replace(heartbeat, name="new"))
    assert server.client.hkeys("{news}:daemons") == [b"new"]


def test_status_and_retention_work_on_a_cluster(start_server):
    node = start_server("--cluster-enabled", "yes", "--appendonly", "yes")
    node.client.execute_command("CLUSTER", "ADDSLOTS", *range(16384))
    wait_until(lambda: node.client.execute_command("CLUSTER INFO")["cluster_state"] == "ok")
    server = connect(node.url, "news")
    server.call("XADD", "news", "*", "text", "x")
    server.call("XADD", server.keys.dead, "1-0", "reason", "old")
    assert trim(server, server.keys.dead, 60) == 1
    announce(server, Heartbeat(host="here", pid=1, state="tagging", workers=2))

    status = gather_status(server, Settings())

    assert (status.backlog, status.workers, status.storage.append_only) == (1, 2, True)
