"""Servers that restart, forget, fill up or fall silent."""

import itertools
import signal
import threading

import pytest
import redis

from tagtide.errors import ServerError
from tagtide.redis.scripts import script
from tagtide.redis.server import connect
from tagtide.runtime.hooks import WorkerHook
from tagtide.runtime.vitals import Vitals
from tests.support.proxies import Proxy
from tests.support.servers import wait_until
from tests.support.workers import LABELS, add_news, assert_each_once, published


class Ticks(WorkerHook):
    count = 0

    def tick(self):
        self.count += 1

    def wait_for(self, more):
        wanted = self.count + more
        wait_until(lambda: self.count >= wanted)


class Once(WorkerHook):
    """Strikes while the worker holds a tagged batch, some way into a backlog."""

    def __init__(self, strike, after=3):
        self.strike, self.left, self.done = strike, after, threading.Event()

    def amend(self, tagged):
        self.left -= 1
        if self.left == 0:
            self.strike()
            self.done.set()


@pytest.mark.parametrize("step", ["commit", "read"])
def test_lost_replies_lose_and_double_nothing(redis_server, start_worker, step):
    sources, turns = add_news(redis_server.client, 300), itertools.count(1)
    with Proxy(redis_server.port, lambda sent: script(step) in sent and next(turns) % 2) as proxy:
        start_worker(proxy.url, burst=True, batch_size=64, claim_after=3600).result(90)
    assert next(turns) > 4
    assert_each_once(redis_server.client, sources)


def test_a_restart_with_aof_loses_and_doubles_nothing(start_server, start_worker):
    durable = start_server("--appendonly", "yes", "--appendfsync", "always")
    sources = add_news(durable.client, 3000)
    vitals = Vitals(name=b"worker")
    worker = start_worker(
        durable.url, [Once(durable.kill)], vitals=vitals, burst=True, claim_after=3600
    )
    wait_until(lambda: vitals.outage)
    durable.start()
    worker.result(60)
    assert_each_once(durable.client, sources)


@pytest.mark.parametrize("busy", [True, False], ids=["busy", "idle"])
@pytest.mark.parametrize("how", ["restart", "flush"])
def test_a_server_that_forgets_everything_is_served_again(redis_server, start_worker, how, busy):
    client = redis_server.client

    def forget():
        if how == "flush":
            client.flushall()
        else:
            redis_server.kill()
            redis_server.start()

    sources, fault = add_news(client, 1000), Once(forget)
    start_worker(redis_server.url, hooks=[ticks := Ticks(), *[fault] * busy])
    if busy:
        assert fault.done.wait(60)
    else:
        assert_each_once(client, sources)
        forget()
    assert_each_once(client, add_news(client, 50))
    before = client.info()["total_commands_processed"]
    ticks.wait_for(1)
    assert client.info()["total_commands_processed"] - before < 50


def test_a_destroyed_group_doubles_no_label_even_after_a_restart(
    redis_server, start_worker, start_run, model_file
):
    client = redis_server.client
    worker = start_worker(redis_server.url)
    sources = add_news(client, 3)
    assert_each_once(client, sources)
    client.xgroup_destroy("news", "tagtide")
    with pytest.raises(ServerError, match=f"destroyed.*XGROUP CREATE news tagtide {sources[-1]}"):
        worker.result(60)
    again = start_run("--model", model_file, "--redis", redis_server.url, "--stream", "news")
    assert again.wait() == 1
    assert "XGROUP CREATE" in again.log
    assert published(client) == 3

    client.delete(LABELS)
    start_worker(redis_server.url, burst=True).result(60)
    assert_each_once(client, sources)


def test_idling_past_the_socket_timeout_drops_no_connection(redis_server, start_worker):
    client, ticks = redis_server.client, Ticks()
    timeout = connect(redis_server.url, "news").client.get_connection_kwargs()["socket_timeout"]
    start_worker(redis_server.url, hooks=[ticks])
    sources = add_news(client, 1)
    assert_each_once(client, sources)
    ours = {each["id"] for each in client.client_list() if each["cmd"] in ("eval", "xreadgroup")}
    wait_until(lambda: ticks.count > timeout + 1)
    assert_each_once(client, sources + add_news(client, 1))
    assert len(ours) >= 2
    assert ours <= {each["id"] for each in client.client_list()}


def test_a_server_at_maxmemory_is_drained(redis_server, start_run, model_file):
    client = redis_server.client
    sources = add_news(client, 2000)
    bad = client.xadd("news", {"no": "text"}).decode()
    client.config_set("maxmemory", 1)
    with pytest.raises(redis.OutOfMemoryError):
        client.xadd("news", {"text": "one more"})
    where = ["--redis", redis_server.url, "--stream", "news"]
    assert start_run("--model", model_file, "--burst", *where).wait() == 0
    assert_each_once(client, sources, [bad])


def test_a_key_that_changes_type_is_named_and_loses_nothing(redis_server, start_worker):
    client = redis_server.client
    sources = add_news(client, 50)
    fault = Once(lambda: client.set(LABELS, "in the way"), after=1)
    with pytest.raises(ServerError, match=r"\{news\}:labels .* holds a string"):
        start_worker(redis_server.url, hooks=[fault]).result(60)
    client.delete(LABELS)
    start_worker(redis_server.url, burst=True, claim_after=0.01).result(60)
    assert_each_once(client, sources)


def test_the_daemon_stops_cleanly_during_an_outage(redis_server, start_run, model_file):
    daemon = start_run("--model", model_file, "--redis", redis_server.url).ready()
    redis_server.kill()
    wait_until(lambda: "waiting for the server" in daemon.log)
    daemon.stop()


def test_the_daemon_does_not_wait_for_a_frozen_server_to_stop(redis_server, start_run):
    daemon = start_run("--redis", redis_server.url)
    daemon.until(lambda: "started" in daemon.log and daemon.workers())
    client = redis_server.client
    client.client_pause(60_000, all=False)  # writes wait, as on a server that has frozen
    daemon.until(lambda: client.info()["blocked_clients"])
    redis_server.process.send_signal(signal.SIGSTOP)
    daemon.stop()
    assert "bookkeeping was put off" not in daemon.log  # as it is once a question times out
