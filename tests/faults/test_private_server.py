"""The private server, with the settings that it ships with: a full disk, a crash, and its cap."""

import json
import os
import resource
import signal
from collections import Counter

import pytest
import redis

from tagtide.errors import ServerError
from tagtide.redis.embedded import PrivateServer
from tagtide.redis.keys import Keys
from tagtide.redis.server import connect
from tagtide.transport.inspection import check_saved
from tagtide.transport.room import make_room
from tests.support.news import make_news, write_jsonl
from tests.support.servers import entries, server_program, wait_until
from tests.support.workers import LABELS, add_news, assert_each_once, published

CAP = 12 << 20
ARTICLE = "央行宣布下调存款利率。" * 100
needs_prlimit = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux has it")


@pytest.fixture
def fill_disk(private_server, tmp_path, monkeypatch):
    """Makes a server's writes fail from now on, by a limit on the size of its files."""
    shim = tmp_path / "bin" / "redis-server"
    shim.parent.mkdir()
    shim.write_text(f'#!/bin/sh\ntrap "" XFSZ\nexec "{server_program()}" "$@"\n')
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", str(shim.parent), prepend=os.pathsep)
    monkeypatch.setenv("TAGTIDE_TEST_SERVER", str(shim))

    def fill(pid, folder):
        size = max(path.stat().st_size for path in folder.rglob("*.aof")) + 2000
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, size))

    return fill


@needs_prlimit
def test_labels_that_do_not_reach_the_disk_are_not_reported_as_stored(
    private_server, fill_disk, cli, news, tmp_path
):
    cli("learn", write_jsonl(tmp_path / "first.jsonl", news))
    fill_disk(private_server.pid, private_server.folder)

    refused = cli("learn", write_jsonl(tmp_path / "more.jsonl", make_news(50, seed=3)), ok=False)

    assert "disk is full" in refused.stderr
    assert "Stored" not in refused.stdout
    assert json.loads(cli("status", "--json").stdout)["human_labels"] == len(news)


@needs_prlimit
def test_a_users_server_that_confirms_what_its_disk_refused_is_found_out(fill_disk, start_server):
    theirs = start_server("--appendonly", "yes")
    server = connect(theirs.url, "news")
    check_saved(server)
    fill_disk(theirs.process.pid, theirs.folder)
    assert theirs.client.set("label", "x" * 5000)
    with pytest.raises(ServerError, match="cannot write to its disk"):
        check_saved(server)


def test_crashes_under_load_lose_nothing_that_was_confirmed(private_server, start_worker):
    start_worker("", claim_after=0.2)
    sources = []
    for _ in range(4):
        sources += add_news(private_server.connect("news").client, 2000)
        crashed = private_server.pid
        os.kill(crashed, signal.SIGKILL)
        wait_until(lambda: private_server.is_running() and private_server.pid != crashed)  # noqa: B023
    assert_each_once(private_server.connect("news").client, sources)


def test_three_times_the_cap_flows_through_and_memory_and_disk_level_off(
    private_server, start_run, model_file, cli, news, tmp_path, monkeypatch
):
    monkeypatch.setenv("TAGTIDE_SERVER_MEMORY", str(CAP))
    cli("learn", write_jsonl(tmp_path / "labels.jsonl", news), "--stream", "news")
    client = private_server.connect("news").client
    client.xadd("{news}:feedback", {"text": "足球", "label": "体育"})
    untagged = add_news(client, 200, ARTICLE, stream="other")
    daemon = start_run("--model", model_file, "--stream", "news").ready()
    count = CAP // len(ARTICLE.encode())
    articles = tmp_path / "articles.jsonl"
    articles.write_text(f"{json.dumps({'text': ARTICLE})}\n" * count)

    for lap in range(1, 4):
        cli("send", articles, "--stream", "news")
        daemon.until(lambda: published(client) >= lap * count)  # noqa: B023
        wait_until(lambda: not client.info()["aof_rewrite_in_progress"])
        assert client.info()["used_memory"] < CAP

    assert set(Counter(tag["source"] for tag in entries(client, LABELS)).values()) == {1}
    assert published(client) == client.xlen(LABELS) == 3 * count
    assert count / 3 < client.xlen("news") < count
    assert sum(path.stat().st_size for path in private_server.folder.rglob("*")) < 2 * CAP
    assert "dropped the oldest input" in daemon.log
    assert (client.xlen("other"), client.xlen("{news}:feedback")) == (len(untagged), 1)
    status = json.loads(cli("status", "--stream", "news", "--json").stdout)
    assert (status["human_labels"], status["warnings"]) == (len(news), [])


def fill(client, key, share):
    """With entries that are an hour old, up to about this share of the cap."""
    pipeline = client.pipeline(transaction=False)
    for number in range(int(CAP * share) // 4096):
        pipeline.xadd(key, {"source": f"1-{number}", "text": "x" * 4000}, id=f"1-{number + 1}")
    return len(pipeline.execute())


def test_old_tags_go_only_after_all_finished_input_of_every_project(private_server):
    server = PrivateServer(CAP).connect(Keys("news"))
    client, tags = server.client, fill(server.client, "{a}:mood:labels", 0.4)
    fill(client, "a", 0.35)
    client.xgroup_create("a", "tagtide:mood", "$")
    assert make_room(server).input
    assert client.xlen("{a}:mood:labels") == tags
    assert client.xlen("a") > 100

    client.xgroup_create("a", "slow reader", "0")
    held, waiting = client.xlen("a"), fill(client, "news", 0.15)
    client.xgroup_create("news", "tagtide", "0")
    assert make_room(server).tags
    assert (client.xlen("a"), client.xlen("news")) == (held, waiting)


def test_a_backlog_that_fills_the_server_costs_no_tag_and_refuses_more(
    private_server, cli, tmp_path, start_run, model_file, monkeypatch
):
    monkeypatch.setenv("TAGTIDE_SERVER_MEMORY", str(CAP))
    articles = tmp_path / "articles.jsonl"
    articles.write_text(f"{json.dumps({'text': ARTICLE})}\n" * 5000)
    assert "server_memory" in cli("send", articles, "--stream", "news", ok=False).stderr
    client = private_server.connect("news").client
    sources = [source.decode() for source, _ in client.xrange("news")]

    assert start_run("--model", model_file, "--stream", "news", "--burst").wait() == 0

    assert_each_once(client, sources)
    assert add_news(client, 10, ARTICLE)


def test_one_that_an_older_release_started_becomes_durable_and_capped(
    private_server, start_run, model_file
):
    private_server.start()
    client = redis.Redis(unix_socket_path=str(private_server.socket), protocol=2)
    client.config_set("maxmemory", 0)
    client.config_set("appendfsync", "everysec")

    assert start_run("--model", model_file, "--burst").wait() == 0

    machine = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    assert client.info()["maxmemory"] == machine // 4
    assert client.config_get("appendfsync") == {"appendfsync": "always"}
