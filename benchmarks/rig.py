"""A real server on loopback, the real daemon, and a corpus to feed them."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import cycle, islice

import psutil
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from benchmarks.corpora import read_rows, split_file
from tagtide.redis.embedded import find_program

TAGTIDE = [sys.executable, "-m", "tagtide"]
INPUT, LABELS, DEAD = "tagtide", "{tagtide}:labels", "{tagtide}:dead"


def wait_until(condition, patience=600, pause=0.005):
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        with suppress(redis.ConnectionError):
            if result := condition():
                return result
        time.sleep(pause)
    raise SystemExit(f"nothing happened for {patience} s")


class Rig:
    def __init__(self, folder, corpus, durable=False):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"redis://127.0.0.1:{port}"
        self.client = redis.Redis(
            "127.0.0.1", port, protocol=2, socket_timeout=60, retry=Retry(NoBackoff(), 0)
        )
        self._command = [find_program(), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        self._command += ["--appendonly", "yes", "--appendfsync", "always"] * durable
        self._folder = folder
        self.rows = cycle(
            {key: row[key] for key in ("id", "title", "text") if row.get(key)}
            for row in read_rows(split_file(corpus, "test"))
        )
        self.start_server()

    def start_server(self):
        self._server = subprocess.Popen(self._command, cwd=self._folder, stdout=subprocess.DEVNULL)
        wait_until(self.client.ping)

    def server_seconds(self):
        return sum(psutil.Process(self._server.pid).cpu_times()[:2])

    def kill_server(self):
        self._server.kill()
        self._server.wait()

    def send(self, count):
        """Returns the new entries' IDs."""
        sources = []
        while len(sources) < count:
            pipeline = self.client.pipeline(transaction=False)
            for row in islice(self.rows, min(1000, count - len(sources))):
                pipeline.xadd(INPUT, row)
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
        return [*TAGTIDE, *map(str, arguments), "--redis", self.url]

    @contextmanager
    def daemon(self, *arguments):
        variables = os.environ | {"TAGTIDE_LOG_LEVEL": "error"}
        with psutil.Popen(self.command("run", *arguments), env=variables) as process:
            try:
                yield process
            finally:
                with suppress(psutil.NoSuchProcess):
                    process.terminate()


@contextmanager
def temporary_rig(corpus, durable=False):
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(folder, corpus, durable)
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


def megabytes(processes):
    """The largest resident size among them."""
    sizes = [0]
    for process in processes:
        with suppress(psutil.Error):
            sizes.append(process.memory_info().rss / 1e6)
    return max(sizes)
