"""Workers that are killed, paused or poisoned."""

import os
import random
import signal
from contextlib import suppress

import pytest

from tests.support.news import write_jsonl
from tests.support.packages import declare
from tests.support.servers import entries, wait_until
from tests.support.workers import DEAD, add_news, assert_each_once, is_alive, pending, published

TREACHEROUS = """
import ctypes, os, re, resource, time
from tagtide.plugin import Tokenizer, hookimpl

class Treacherous(Tokenizer):
    def split(self, text):
        if "raise" in text:
            raise ValueError(text)
        if "hang" in text:
            re.match("(a+)+$", "a" * 99 + "b")  # holds the GIL
        if "slow" in text:
            time.sleep(0.002)
        if "exit" in text:
            os._exit(0)
        if "crash" in text or os.path.exists(os.environ.get("BROKEN_FLAG", "")):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            ctypes.string_at(0)
        return list(text)

@hookimpl
def register_stages():
    return {"treacherous": Treacherous}
"""
SLOW = "央行利率 slow"


@pytest.fixture(scope="module")
def treacherous(tmp_path_factory, cli, news):
    folder = tmp_path_factory.mktemp("treacherous")
    variables = {"PYTHONPATH": declare(folder / "site", "treacherous", TREACHEROUS)}
    chain = folder / "chain.toml"
    chain.write_text('[tokenizer]\nname = "treacherous"\n[classifier]\nname = "linear-svm"')
    corpus = write_jsonl(folder / "news.jsonl", news)
    cli("train", corpus, "--chain", chain, "-o", folder / "model", env=os.environ | variables)
    return folder / "model", variables


@pytest.fixture
def run(redis_server, start_run, treacherous):
    model, variables = treacherous

    def start(*arguments, **more):
        where = ["--redis", redis_server.url, "--stream", "news"]
        return start_run("--model", model, *where, *arguments, env=variables | more)

    return start


def test_workers_killed_again_and_again_lose_and_double_nothing(redis_server, run):
    client, rng, sources = redis_server.client, random.Random(0), []
    daemon = run("--workers", 2, "--claim-after", "300ms").ready()
    for _ in range(25):
        sources += add_news(client, 300) + add_news(client, 20, SLOW)
        some_way_in = len(sources) - rng.randrange(320)
        daemon.until(lambda: published(client) >= some_way_in)  # noqa: B023
        with suppress(ProcessLookupError):
            os.kill(rng.choice(daemon.until(daemon.workers)), signal.SIGKILL)
    assert_each_once(client, sources)
    assert daemon.log.count("starting another") >= 15
    daemon.stop()


def test_a_killed_supervisor_takes_its_workers_and_the_next_one_finishes(redis_server, run):
    client = redis_server.client
    sources = add_news(client, 1000, SLOW)
    daemon = run("--workers", 2)
    daemon.until(lambda: published(client) and pending(client))
    workers = daemon.workers()
    daemon.process.kill()
    wait_until(lambda: not any(map(is_alive, workers)))
    assert len(workers) == 2
    assert run("--burst", "--claim-after", "200ms").wait() == 0
    assert (published(client), pending(client)) == (1000, 0)
    assert_each_once(client, sources)


def test_a_worker_paused_past_the_claim_timeout_doubles_nothing(redis_server, run, start_worker):
    client = redis_server.client
    sources = add_news(client, 1500, SLOW)
    daemon = run()
    daemon.until(lambda: published(client) and pending(client))
    (worker,) = daemon.workers()
    os.kill(worker, signal.SIGSTOP)
    start_worker(redis_server.url, burst=True, claim_after=0.1).result(60)
    os.kill(worker, signal.SIGCONT)
    assert_each_once(client, sources + add_news(client, 1))
    daemon.stop()


def test_sigterm_under_load_leaves_nothing_pending(redis_server, run):
    client = redis_server.client
    add_news(client, 20_000, SLOW)
    daemon = run("--workers", 2)
    daemon.until(lambda: published(client) > 200)
    os.killpg(daemon.process.pid, signal.SIGTERM)  # as systemd does: to the workers too
    assert daemon.wait() == 0
    assert pending(client) == 0
    assert published(client) < 20_000
    assert client.xinfo_consumers("news", "tagtide") == []


def test_documents_that_raise_hang_or_kill_are_dead_lettered_alone(redis_server, run):
    client, good, bad = redis_server.client, [], []
    for trick in ("raise", "crash", "hang", "exit"):
        good += add_news(client, 15)
        bad += add_news(client, 1, f"机密 {trick}")
    daemon = run("--burst", "--tag-timeout", "2s")
    assert daemon.wait() == 0
    assert_each_once(client, good, bad)
    reasons = {letter["text"][3:]: letter["reason"] for letter in entries(client, DEAD)}
    assert "ValueError" in reasons["raise"]
    assert "signal 11" in reasons["crash"]
    assert "hung" in reasons["hang"]
    assert "status 0" in reasons["exit"]
    assert "机密" not in daemon.log.encode().decode("unicode_escape") + daemon.log


def test_a_plugin_that_crashes_on_everything_stops_the_daemon(redis_server, run, tmp_path):
    daemon = run(BROKEN_FLAG=str(tmp_path / "broken")).ready()
    (tmp_path / "broken").touch()
    add_news(redis_server.client, 5)
    assert daemon.wait() == 1
    assert "fails on every document" in daemon.log.splitlines()[-1]
    assert published(redis_server.client) == 0


def test_a_plugin_that_crashes_on_every_real_document_stops_the_daemon(redis_server, run):
    for number in range(50):
        add_news(redis_server.client, 1, f"{number} exit")
    daemon = run()
    assert daemon.wait() == 1
    assert "fails on every document" in daemon.log.splitlines()[-1]
    assert published(redis_server.client) == 0


def test_a_hundred_restarts_leave_no_pile_of_consumers(redis_server, start_worker):
    client = redis_server.client
    sources = add_news(client, 100)
    client.xgroup_create("news", "tagtide", "0")
    for restart in range(100):
        client.xreadgroup("tagtide", f"killed-{restart}", {"news": ">"}, count=1)
    start_worker(redis_server.url, claim_after=0.2)
    assert_each_once(client, sources)
    wait_until(lambda: len(client.xinfo_consumers("news", "tagtide")) <= 1)
