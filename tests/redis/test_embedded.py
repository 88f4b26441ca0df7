import json
import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tagtide.errors import ServerError
from tagtide.redis.embedded import PrivateServer, throwaway_server
from tagtide.runtime.hooks import FixedModel
from tagtide.runtime.settings import Settings
from tagtide.transport.streams import publish, scan
from tagtide.worker.worker import Worker
from tests.support.servers import wait_until
from tests.support.workers import add_news, assert_each_once


def test_commands_that_start_together_share_one_private_server(private_server):
    with ThreadPoolExecutor(4) as threads:
        servers = list(threads.map(lambda _: PrivateServer().connect("news"), range(4)))
    assert {server.client.info()["process_id"] for server in servers} == {private_server.pid}
    assert servers[0].client.info()["tcp_port"] == 0
    assert stat.S_IMODE(private_server.socket.stat().st_mode) == 0o600
    assert stat.S_IMODE(private_server.socket.parent.stat().st_mode) == 0o700


def test_it_can_be_seen_and_stopped_and_keeps_its_data(private_server, cli):
    assert "not running" in cli("server").stdout
    add_news(private_server.connect("news").client, 3)
    assert json.loads(cli("server", "status", "--json").stdout)["pid"] == private_server.pid
    cli("server", "stop")
    assert not private_server.is_running()
    assert private_server.connect("news").client.xlen("news") == 3


def test_a_worker_restarts_it_after_a_crash(private_server, start_worker):
    client = private_server.connect("news").client
    start_worker("")
    sources = add_news(client, 3)
    assert_each_once(client, sources)
    crashed = private_server.pid
    os.kill(crashed, signal.SIGKILL)
    wait_until(lambda: private_server.is_running() and private_server.pid != crashed)
    client = private_server.connect("news").client
    assert_each_once(client, sources + add_news(client, 3))


def test_a_long_state_folder_with_spaces_works(private_server, tmp_path, monkeypatch):
    monkeypatch.setenv("TAGTIDE_STATE_DIR", str(tmp_path / ("新闻 %41 " * 15)))
    private = PrivateServer()
    try:
        assert private.connect("news").client.ping()
    finally:
        private.stop()


def test_with_no_server_installed_one_message_says_how_to_get_one(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ServerError, match=r"apt install redis-server.*--redis"):
        PrivateServer().connect("news")


@pytest.mark.parametrize("installed", [True, False])
def test_the_worker_runs_on_a_throwaway_server(private_server, installed, model, news, monkeypatch):
    if not installed:
        monkeypatch.setenv("PATH", "")
    settings = Settings(burst=True)
    with throwaway_server("news") as server:
        written = [*map(settings.layout.write, news), [b"no", b"text"]]
        sources = list(publish(server, "news", written))
        Worker(server, settings, FixedModel(model)).run()
        assert [entry.fields[1].decode() for entry in scan(server, server.keys.labels)] == sources[
            :-1
        ]
        assert server.client.xlen(server.keys.dead) == 1
    assert (server.address != "fakeredis") == installed
    assert not private_server.folder.exists()
