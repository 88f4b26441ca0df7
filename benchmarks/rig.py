"""A real server on loopback, the real daemon, and a corpus to feed them."""

import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

import psutil
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from benchmarks.corpora import read_rows, split_file
from tagtide.redis.embedded import PrivateServer, find_program
from tagtide.runtime.settings import load_settings

TAGTIDE = [sys.executable, "-m", "tagtide"]
INPUT, LABELS, DEAD = "tagtide", "{tagtide}:labels", "{tagtide}:dead"
_CLIENT = {"protocol": 2, "socket_timeout": 60, "retry": Retry(NoBackoff(), 0)}


def wait_until(condition, patience=600, pause=0.005):
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        with suppress(redis.ConnectionError):
            if result := condition():
                return result
        time.sleep(pause)
    raise SystemExit(f"nothing happened for {patience} s")


def rows_of(corpus):
    return cycle(
        {key: row[key] for key in ("id", "title", "text") if row.get(key)}
        for row in read_rows(split_file(corpus, "test"))
    )


class Rig:
    """A server that keeps nothing on disk."""

    def __init__(self, folder, corpus, *options):
        while True:
            # A Cluster node also listens 10,000 above its port.
            self.port = random.randrange(11_000, 22_000)
            with suppress(OSError), socket.create_server(("127.0.0.1", self.port)):
                socket.create_server(("127.0.0.1", self.port + 10_000)).close()
                break
        self.url = f"redis://127.0.0.1:{self.port}"
        self.where = ["--redis", self.url]
        self.client = redis.Redis("127.0.0.1", self.port, **_CLIENT)
        self._command = [find_program(), "--bind", "127.0.0.1", "--port", str(self.port)]
        self._command += ["--save", "", *options]
        self.folder, self.rows = Path(folder), rows_of(corpus)
        self.start_server()

    def start_server(self):
        self._server = psutil.Popen(self._command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_until(self.client.ping)

    def server_seconds(self):
        return sum(self._server.cpu_times()[:2])

    def kill_server(self):
        self._server.kill()
        self._server.wait()

    def send(self, count, stream=INPUT):
        """Returns the new entries' IDs."""
        sources = []
        while len(sources) < count:
            pipeline = self.client.pipeline(transaction=False)
            for row in islice(self.rows, min(1000, count - len(sources))):
                pipeline.xadd(stream, row)
            sources += pipeline.execute()
        return sources

    def sent(self):
        return self.client.xlen(INPUT)

    def published(self):
        return self.client.xlen(LABELS) + self.client.xlen(DEAD)

    def pending(self):
        return self.client.xpending(INPUT, "tagtide")["pending"]

    def forget_labels(self):
        self.client.xgroup_destroy(INPUT, "tagtide")
        self.client.delete(LABELS)

    def account_for(self, sources):
        """Compares the labels with the entries that were sent."""
        labelled, after = Counter(), "-"
        while page := self.client.xrange(LABELS, after, count=10_000):
            labelled.update(fields[b"source"] for _, fields in page)
            after = b"(" + page[-1][0]
        lost = sum(source not in labelled for source in sources)
        doubled = labelled.total() - len(labelled)
        dead = self.client.xlen(DEAD)
        return f"{len(sources):,} documents: {lost} lost, {doubled} duplicated, {dead} dead"

    def command(self, *arguments):
        return [*TAGTIDE, *map(str, arguments), *self.where]

    @contextmanager
    def daemon(self, *arguments):
        variables = os.environ | {"TAGTIDE_LOG_LEVEL": "error"}
        with psutil.Popen(self.command("run", *arguments), env=variables) as process:
            try:
                yield process
            finally:
                with suppress(psutil.NoSuchProcess):
                    process.terminate()

    def waits(self, count, stream=INPUT, labels=LABELS):
        """From XADD to reading the tag, at 100 documents a second."""
        self.send(1, stream)
        after = wait_until(lambda: self.client.xrevrange(labels, count=1))[0][0]
        waits, began = [], time.perf_counter()
        for number in range(count):
            time.sleep(max(0, began + number / 100 - time.perf_counter()))
            sent = time.perf_counter()
            self.client.xadd(stream, next(self.rows))
            after = self.client.xread({labels: after}, block=30_000)[0][1][-1][0]
            waits.append(1000 * (time.perf_counter() - sent))
        return f"median {median(waits):.1f} ms, p99 {quantiles(waits, n=100)[-1]:.1f} ms"


class PrivateRig(Rig):
    """The private server, with the settings that it ships with."""

    def __init__(self, folder, corpus):
        os.environ["TAGTIDE_STATE_DIR"] = folder
        self._private, self.where = PrivateServer(load_settings().server_memory), []
        self.folder, self.rows = Path(folder), rows_of(corpus)
        self._private.start()
        self.client = redis.Redis(unix_socket_path=str(self._private.socket), **_CLIENT)
        self.start_server()

    def start_server(self):
        self._private.start()
        self._server = psutil.Process(wait_until(self.client.info)["process_id"])
        wait_until(self.client.ping)

    def kill_server(self):
        self._server.kill()
        wait_until(lambda: not self._server.is_running() or self._server.status() == "zombie")
        self.client.connection_pool.disconnect()


@contextmanager
def temporary_rig(corpus, *options, kind=Rig):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        rig = kind(folder, corpus, *options)
        try:
            yield rig
        finally:
            rig.kill_server()


def workers_of(daemon):
    """Its children, less the one that retrains."""
    found = []
    for child in daemon.children() if daemon.poll() is None else ():
        with suppress(psutil.Error):
            found += [child] * (child.cmdline() == daemon.cmdline())
    return found


def cpu_seconds(daemon):
    return sum(sum(process.cpu_times()[:2]) for process in [daemon, *workers_of(daemon)])


def idle_share(daemon):
    time.sleep(2)
    before = cpu_seconds(daemon)
    time.sleep(15)
    return f"{(cpu_seconds(daemon) - before) / 15:.2%} of a core"


def megabytes(processes):
    """The largest resident size among them."""
    sizes = [0]
    for process in processes:
        with suppress(psutil.Error):
            sizes.append(process.memory_info().rss / 1e6)
    return max(sizes)
