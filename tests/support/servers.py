"""Real servers on loopback, and the fixtures that start them."""

import os
import random
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest
import redis
from redis.backoff import NoBackoff
from redis.crc import key_slot
from redis.retry import Retry

from tagtide.redis.embedded import PrivateServer, find_program
from tagtide.redis.server import connect

pytest_plugins = ["tests.support.workers"]


def server_program():
    program = os.environ.get("TAGTIDE_TEST_SERVER") or find_program()
    if not program:
        pytest.fail(
            "these tests need redis-server or valkey-server on PATH, or TAGTIDE_TEST_SERVER"
        )
    return program


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def cluster_port():
    """A node also listens 10,000 above its port."""
    while True:
        port = random.randrange(11_000, 22_000)
        with suppress(OSError), socket.socket() as first, socket.socket() as second:
            first.bind(("127.0.0.1", port))
            second.bind(("127.0.0.1", port + 10_000))
            return port


def wait_until(condition, timeout=90):
    """Poll until `condition()` is true, and return it."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s: {condition}"
        time.sleep(0.02)
    return result


def entries(client, key):
    """A stream's entries, as dictionaries of text."""
    return [
        {name.decode(): value.decode(errors="replace") for name, value in fields.items()}
        for _, fields in client.xrange(key)
    ]


class RedisServer:
    """`options` are the server's own, as in `RedisServer("--appendonly", "yes")`."""

    def __init__(self, *options, config="", password=None, port=None):
        self.folder = Path(tempfile.mkdtemp(prefix="tagtide-test-"))
        self.options = [*map(str, options), *(["--requirepass", password] if password else [])]
        self._config, self._password = config, password
        # Another process can take the port before the server does.
        for _ in range(5):
            self._use_port(port or free_port())
            if self._launch():
                return
        pytest.fail(f"the server did not start: {(self.folder / 'log').read_text()}")

    def start(self):
        """Again, on the same port and data."""
        wait_until(self._launch)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.client.close()
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _use_port(self, port):
        self.port, self.url = port, f"redis://127.0.0.1:{port}"
        self.client = redis.Redis(
            "127.0.0.1",
            port,
            password=self._password,
            protocol=2,
            socket_timeout=60,
            retry=Retry(NoBackoff(), 0),
        )
        (self.folder / "conf").write_text(f"port {port}\nbind 127.0.0.1\n{self._config}\n")

    def _launch(self):
        command = [server_program(), str(self.folder / "conf"), "--dir", str(self.folder)]
        if "--sentinel" not in self.options:
            command += ["--save", ""]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen([*command, *self.options], stdout=log, stderr=log)
        wait_until(lambda: self.process.poll() is not None or self._answers())
        return self.process.poll() is None

    def _answers(self):
        """By its own log, since another server may have the port."""
        lines = (self.folder / "log").read_text().lower().splitlines()
        mine = "\n".join(line for line in lines if line.startswith(f"{self.process.pid}:"))
        return "ready to accept connections" in mine or "sentinel id is" in mine


@pytest.fixture
def start_server():
    """Starts servers with options of the test's own, and ends them after it."""
    started = []

    def start(*options, **more):
        started.append(RedisServer(*options, **more))
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def start_cluster(start_server):
    """Starts three nodes. Each of `keys` is in a slot of the next node in turn."""

    def start(*keys):
        options = ["--cluster-enabled", "yes", "--cluster-node-timeout", 30_000]
        options += ["--cluster-require-full-coverage", "no"]
        nodes = [start_server(*options, port=cluster_port()) for _ in range(3)]
        owners = {key_slot(key.encode()): number % 3 for number, key in enumerate(keys)}
        for number, node in enumerate(nodes):
            slots = [slot for slot in range(16384) if owners.get(slot, slot % 3) == number]
            node.client.execute_command("CLUSTER", "ADDSLOTS", *slots)
            node.client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for node, other in zip(nodes, nodes[1:] + nodes[:1], strict=True):
            node.client.execute_command("CLUSTER", "MEET", "127.0.0.1", other.port)
        wait_until(lambda: all(n.client.cluster("info")["cluster_state"] == "ok" for n in nodes))
        return nodes

    return start


@pytest.fixture
def redis_server(start_server):
    """An empty server: `.url`, `.port`, `.client`, `.kill()`, `.start()`."""
    return start_server()


@pytest.fixture
def server(redis_server):
    """tagtide's own connection to `redis_server`, for the stream `news`."""
    connected = connect(redis_server.url, "news")
    yield connected
    connected.client.close()


@pytest.fixture
def private_server(tmp_path, monkeypatch):
    """The server that commands start when given no URL. It is stopped after the test."""
    monkeypatch.setenv("TAGTIDE_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("PATH", str(Path(server_program()).parent), prepend=os.pathsep)
    private = PrivateServer()
    yield private
    if private.is_running():
        private.stop()
