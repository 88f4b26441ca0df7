"""Runs the page's producers and readers as written, around a real daemon."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.markdown import code_blocks
from tests.support.servers import wait_until

RUNNERS = {"Shell": ["sh", "-ec"], "Python": [sys.executable, "-c"]}


@pytest.fixture
def start_example(redis_server, monkeypatch, tmp_path):
    """Starts an example, and returns a function that gives the words it has printed so far."""
    monkeypatch.setenv("TAGTIDE_REDIS", redis_server.url)
    started = []

    def start(language, role):
        (code,) = code_blocks("integration.md", language, role)
        path = tmp_path / f"{len(started)}.out"
        with path.open("w") as output:
            command = [*RUNNERS[language], code]
            started.append(subprocess.Popen(command, stdout=output, process_group=0))
        return lambda: path.read_text("utf-8").split()

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_each_reader_gets_the_label_of_each_producers_document(start_example, cli, model_file):
    sources = [wait_until(start_example(language, "Producer"))[0] for language in RUNNERS]
    cli("run", "--stream", "news", "--model", model_file, "--burst", "--metrics", "off")
    for printed in [start_example(language, "Reader") for language in RUNNERS]:
        wait_until(lambda printed=printed: printed().count("财经") == len(sources))
        assert {*sources, "42"} <= set(printed())


def test_the_python_reader_takes_up_what_it_had_not_acknowledged(start_example, redis_server):
    client, labels = redis_server.client, "{news}:labels"
    for source in ("1-0", "2-0"):
        client.xadd(labels, {"source": source, "label": "财经", "score": "0.9"})
    client.xgroup_create(labels, "my-app", id="0")
    client.xreadgroup("my-app", "reader-1", {labels: ">"}, count=1)
    printed = start_example("Python", "Reader")
    wait_until(lambda: "2-0" in printed() and not client.xpending(labels, "my-app")["pending"])
    assert [word for word in printed() if word.endswith("-0")] == ["1-0", "2-0"]
