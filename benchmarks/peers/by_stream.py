"""Times one worker as it drains a backlog from a real server."""

import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import cycle, islice

import psutil
import redis

from benchmarks.corpora import read_rows

MOST_DOCUMENTS, MOST_CHARACTERS = 300_000, 40_000_000
MOST_SECONDS = 6


@contextmanager
def loaded_server(corpus):
    """The URL of a server on loopback, whose stream `tagtide` holds the corpus over and over."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program = shutil.which("redis-server") or "valkey-server"
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        with _running(command, cwd=folder):
            client = redis.Redis("127.0.0.1", port, protocol=2)
            while not _answers(client):
                time.sleep(0.05)
            _fill(client, corpus)
            yield f"redis://127.0.0.1:{port}"


def drain(command, url):
    """From the first label to the last, so that start-up is left out."""
    client = redis.Redis.from_url(url, protocol=2)
    client.xgroup_destroy("tagtide", "tagtide")
    client.delete("{tagtide}:labels")
    total = client.xlen("tagtide")
    with _running(command) as worker:
        while not (first := client.xlen("{tagtide}:labels")):
            if worker.poll() is not None:
                raise SystemExit(f"{command} stopped before its first label")
            time.sleep(0.005)
        start, done = time.perf_counter(), first
        family = [parent := psutil.Process(worker.pid), *parent.children(recursive=True)]
        cpu = _cpu_seconds(family)
        while done < total and time.perf_counter() - start < MOST_SECONDS:
            time.sleep(0.02)
            done = client.xlen("{tagtide}:labels")
        seconds, cpu = time.perf_counter() - start, _cpu_seconds(family) - cpu
        memory = max(process.memory_info().rss for process in family) / 1e6
    return {"rate": (done - first) / seconds, "cpu": cpu / (done - first), "memory": memory}


def _cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def _answers(client):
    with suppress(redis.ConnectionError):
        return client.ping()


def _fill(client, corpus):
    pipeline, characters = client.pipeline(transaction=False), 0
    for row in islice(cycle(read_rows(corpus)), MOST_DOCUMENTS):
        pipeline.xadd("tagtide", {key: row[key] for key in ("id", "title", "text") if key in row})
        if len(pipeline) == 1000:
            pipeline.execute()
        characters += len(row["text"])
        if characters > MOST_CHARACTERS:
            break
    pipeline.execute()


@contextmanager
def _running(command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
