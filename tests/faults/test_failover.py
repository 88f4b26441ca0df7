"""Sentinel, Cluster, and a failover behind one address."""

import json
from contextlib import suppress

import pytest
import redis
from redis.crc import key_slot

from tagtide.errors import ServerError
from tagtide.redis.server import connect
from tagtide.transport.line import Line
from tests.support.news import make_news, write_jsonl
from tests.support.proxies import Proxy
from tests.support.servers import wait_until
from tests.support.workers import add_news, assert_each_once, published

SLOT = key_slot(b"news")


def caught_up(primary, replica):
    offset = primary.client.info()["master_repl_offset"]
    wait_until(lambda: replica.client.info().get("master_link_status") == "up")
    wait_until(lambda: replica.client.info()["slave_repl_offset"] >= offset)


def is_primary(server):
    with suppress(redis.ConnectionError):  # Sentinel hangs up on the clients of one it promotes
        return server.client.info()["role"] == "master"


def test_the_worker_follows_a_sentinel_failover(start_server, start_worker):
    primary = start_server("--repl-diskless-sync-delay", 0)
    replica = start_server("--replicaof", "127.0.0.1", primary.port)
    caught_up(primary, replica)
    absent = start_server()
    absent.kill()
    sentinel = start_server(
        "--sentinel",
        config=f"sentinel monitor main 127.0.0.1 {primary.port} 1\n"
        "sentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 5000",
    )
    wait_until(
        lambda: any(
            r["master-link-status"] == "ok" for r in sentinel.client.sentinel_slaves("main")
        )
    )
    with pytest.raises(ServerError, match="no service named 'mian'"):
        connect(f"redis+sentinel://127.0.0.1:{sentinel.port}/mian", "news")
    with pytest.raises(ServerError, match="is a Sentinel"):
        connect(sentinel.url, "news")

    sources = add_news(primary.client, 10)
    primary.client.xgroup_create("news", "tagtide", "0")
    primary.client.xreadgroup("tagtide", "gone", {"news": ">"}, count=3)
    url = f"redis+sentinel://127.0.0.1:{absent.port},127.0.0.1:{sentinel.port}/main"
    start_worker(url, claim_after=1)
    sources += add_news(primary.client, 3000)
    caught_up(primary, replica)
    wait_until(lambda: published(primary.client))
    primary.kill()
    wait_until(lambda: is_primary(replica))
    assert_each_once(replica.client, sources + add_news(replica.client, 10))


def test_a_cluster_is_served_through_reclaim_and_a_slot_migration(start_cluster, start_worker):
    owner, heir, bystander = start_cluster("news")
    owner_id, heir_id = (node.client.execute_command("CLUSTER", "MYID") for node in (owner, heir))

    sources = add_news(owner.client, 10)
    owner.client.xgroup_create("news", "tagtide", "0")
    owner.client.xreadgroup("tagtide", "gone", {"news": ">"}, count=3)
    start_worker(bystander.url, claim_after=0.2, batch_size=4)
    assert_each_once(owner.client, sources)

    sources += add_news(owner.client, 3000)
    heir.client.execute_command("CLUSTER", "SETSLOT", SLOT, "IMPORTING", owner_id)
    owner.client.execute_command("CLUSTER", "SETSLOT", SLOT, "MIGRATING", heir_id)
    while keys := owner.client.execute_command("CLUSTER", "GETKEYSINSLOT", SLOT, 1):
        owner.client.migrate("127.0.0.1", heir.port, keys, 0, 30_000)
    for node in (heir, owner, bystander):
        with suppress(redis.ResponseError):
            node.client.execute_command("CLUSTER", "SETSLOT", SLOT, "NODE", heir_id)
    assert_each_once(heir.client, sources + add_news(heir.client, 10))


def test_sentinels_may_share_the_primarys_password_or_have_their_own(start_server):
    primary = start_server(password="first")
    watching = f"sentinel monitor main 127.0.0.1 {primary.port} 1\nsentinel auth-pass main first"
    sharing, apart = (
        start_server("--sentinel", config=f"{watching}\nrequirepass {password}")
        for password in ("first", "second")
    )
    url = "redis+sentinel://:first@127.0.0.1:{}/main".format
    assert connect(url(sharing.port), "news").client.ping()
    assert connect(url(apart.port) + "?sentinel_password=second", "news").client.ping()
    with pytest.raises(ServerError, match="sentinel_password"):
        connect(url(apart.port), "news")


@pytest.fixture
def pair(start_server):
    primary = start_server("--repl-diskless-sync-delay", 0)
    replica = start_server("--replicaof", "127.0.0.1", primary.port)
    caught_up(primary, replica)
    return primary, replica


def fail_over(primary, replica, proxy):
    """As a managed service does: the address moves, and open connections stay where they are."""
    primary.client.execute_command("FAILOVER")
    wait_until(lambda: is_primary(replica) and not is_primary(primary))
    proxy.port = replica.port


def test_the_whole_daemon_follows_a_failover_behind_one_address(
    pair, start_run, cli, news, tmp_path
):
    def status():
        return json.loads(cli("status", *where, "--json").stdout)

    primary, replica = pair
    with Proxy(primary.port) as proxy:
        where = "--redis", proxy.url, "--stream", "news"
        cli("learn", write_jsonl(tmp_path / "first.jsonl", news), *where)
        daemon = start_run(*where, "--retrain-every", "1s", env={"TAGTIDE_KEEP_INPUT": "0s"})
        sources = add_news(primary.client, 10)
        assert_each_once(primary.client, sources)

        fail_over(primary, replica, proxy)

        assert_each_once(replica.client, sources + add_news(replica.client, 1000))
        daemon.until(lambda: replica.client.xlen("news") <= 100)
        before = status()["last_retraining"]["id"]
        cli("learn", write_jsonl(tmp_path / "more.jsonl", make_news(5, seed=9)), *where)
        daemon.until(lambda: status()["last_retraining"]["id"] != before)
        assert status()["workers"] == 1
        assert "ACL" not in daemon.log


@pytest.mark.parametrize(
    "write",
    [("SET", "key", 1), ("EVAL", "return redis.call('SET', KEYS[1], 1)", 1, "key")],
    ids=["command", "script"],
)
def test_a_connection_that_only_reads_leaves_a_former_primary_too(pair, write):
    primary, replica = pair
    with Proxy(primary.port) as proxy:
        server = connect(proxy.url, "news")
        reader = Line(server)
        reader.send("ROLE")
        assert reader.receive()[0] == server.call("ROLE")[0] == b"master"
        fail_over(primary, replica, proxy)

        with pytest.raises(ServerError, match="read-only replica") as raised, server.explained():
            server.call(*write)

        assert "ACL" not in str(raised.value)
        reader.send("ROLE")
        assert reader.receive()[0] == b"master"
        assert server.call(*write) == b"OK"
