"""Servers that restart, forget, fill up or fall silent."""

import select
import signal
import socket
import socketserver
import threading
import time

import pytest
import redis

from tagtide.errors import ServerError
from tagtide.redis import server as connections
from tagtide.runtime.hooks import WorkerHook
from tests.support.servers import wait_until
from tests.support.workers import LABELS, add_news, assert_each_once, published


class Once(WorkerHook):
    """Strikes while the worker holds a tagged batch, some way into a backlog."""

    def __init__(self, strike, after=3):
        self.strike, self.left, self.done = strike, after, threading.Event()

    def amend(self, tagged):
        self.left -= 1
        if self.left == 0:
            self.strike()
            self.done.set()


class DroppingProxy(socketserver.ThreadingTCPServer):
    """Lets the server run each request that holds `marker`, and loses every other reply."""

    daemon_threads = True

    def __init__(self, port, marker):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.marker, self.seen = port, marker, 0

    def finish_request(self, client, _):
        with socket.create_connection(("127.0.0.1", self.port)) as upstream:
            doomed = False
            while True:
                sender = select.select([client, upstream], [], [])[0][0]
                data = sender.recv(1 << 16)
                if not data or (doomed and sender is upstream):
                    return
                if sender is client and self.marker in data:
                    self.seen += 1
                    doomed = self.seen % 2 == 1
                (upstream if sender is client else client).sendall(data)

    def handle_error(self, *_):
        """The worker hangs up at will."""


@pytest.mark.parametrize("marker", [b"Publishes one label", b"New entries"], ids=["commit", "read"])
def test_lost_replies_lose_and_double_nothing(redis_server, start_worker, marker):
    sources = add_news(redis_server.client, 300)
    with DroppingProxy(redis_server.port, marker) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        url = f"redis://127.0.0.1:{proxy.server_address[1]}"
        start_worker(url, burst=True, batch_size=64, claim_after=3600).result(90)
        proxy.shutdown()
    assert proxy.seen >= 4
    assert_each_once(redis_server.client, sources)


def test_a_restart_with_aof_loses_and_doubles_nothing(start_server, start_worker):
    durable = start_server("--appendonly", "yes", "--appendfsync", "always")
    sources = add_news(durable.client, 3000)
    crash = Once(durable.kill)
    worker = start_worker(durable.url, hooks=[crash], burst=True, claim_after=3600)
    assert crash.done.wait(60)
    time.sleep(0.5)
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
    start_worker(redis_server.url, hooks=[fault] * busy)
    if busy:
        assert fault.done.wait(60)
    else:
        assert_each_once(client, sources)
        forget()
    assert_each_once(client, add_news(client, 50))
    before = client.info()["total_commands_processed"]
    time.sleep(0.3)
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


def test_idling_past_the_socket_timeout_drops_no_connection(
    redis_server, start_worker, monkeypatch
):
    monkeypatch.setitem(connections._CLIENT_OPTIONS, "socket_timeout", 3)
    client = redis_server.client
    start_worker(redis_server.url)
    sources = add_news(client, 1)
    assert_each_once(client, sources)
    before = {connection["id"] for connection in client.client_list()}
    time.sleep(3.5)
    assert_each_once(client, sources + add_news(client, 1))
    assert before <= {connection["id"] for connection in client.client_list()}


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
    redis_server.process.send_signal(signal.SIGSTOP)
    time.sleep(1.2)  # for the supervisor's next question to the server
    daemon.process.terminate()
    time.sleep(0.7)
    daemon.stop()
    assert "bookkeeping was put off" not in daemon.log  # as it is once that question times out
