"""`tagtide run` in the background, and the accounting that every delivery test ends with."""

import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tagtide.runtime.hooks import FixedModel
from tagtide.runtime.log import configure_logging
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Vitals
from tagtide.worker.worker import Worker
from tests.support.servers import entries, wait_until

LABELS, DEAD = "{news}:labels", "{news}:dead"


class Running:
    def __init__(self, *arguments, env=None):
        self._log = tempfile.NamedTemporaryFile("a+")  # noqa: SIM115  (closed by `close`)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tagtide", "run", *map(str, arguments)],
            stderr=self._log,
            env=os.environ | {"TAGTIDE_METRICS": "off"} | (env or {}),
            process_group=0,
        )

    @property
    def log(self):
        with open(self._log.name) as log:  # noqa: PTH123
            return log.read()

    def workers(self):
        """Their process IDs."""
        table = subprocess.check_output(["ps", "-A", "-o", "ppid=,pid=,stat="], text=True)
        rows = [line.split() for line in table.splitlines()]
        mine = str(self.process.pid)
        return [int(pid) for parent, pid, state in rows if parent == mine and state[0] != "Z"]

    def until(self, condition):
        """Wait for it, unless the daemon ends first."""

        def met():
            assert self.process.poll() is None, self.log
            return condition()

        return wait_until(met)

    def ready(self):
        self.until(lambda: "serving" in self.log)
        return self

    def wait(self):
        status = self.process.wait(120)
        assert "Traceback" not in self.log, self.log
        return status

    def stop(self):
        self.process.terminate()
        assert self.wait() == 0, self.log

    def close(self):
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._log.close()


@pytest.fixture
def start_run():
    """Starts `tagtide run ARGUMENTS`, and ends it after the test."""
    started = []

    def start(*arguments, env=None):
        started.append(Running(*arguments, env=env))
        return started[-1]

    yield start
    for running in started:
        running.close()


@pytest.fixture
def start_worker(model):
    """Starts a worker in a thread, which is quicker than the command. Returns its future."""
    configure_logging("warning")
    started = []

    def start(url, hooks=(), models=None, vitals=None, **values):
        settings = Settings(redis=url, **{"stream": "news"} | values)
        vitals = vitals or Vitals(name=f"worker-{len(started)}".encode())
        first, *others = settings.connect_all()
        worker = Worker(first, settings, models or FixedModel(model), hooks, vitals)
        for other in others:
            worker.add_stream(other)
        started.append((worker, threads.submit(worker.run)))
        return started[-1][1]

    with ThreadPoolExecutor(4) as threads:
        yield start
        for worker, _ in started:
            worker.stop()


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def add_news(client, count, text="央行宣布下调存款利率", stream="news"):
    """Add documents to the stream, and return their entry IDs."""
    pipeline = client.pipeline(transaction=False)
    for number in range(count):
        pipeline.xadd(stream, {"id": number, "text": text})
    return [source.decode() for source in pipeline.execute()]


def published(client):
    return client.xlen(LABELS) + client.xlen(DEAD)


def pending(client):
    return sum(group["pending"] for group in client.xinfo_groups("news"))


def assert_each_once(client, labelled, dead=()):
    wait_until(lambda: published(client) >= len(labelled) + len(dead) and not pending(client))
    assert Counter(label["source"] for label in entries(client, LABELS)) == Counter(labelled)
    assert Counter(letter["source"] for letter in entries(client, DEAD)) == Counter(dead)
