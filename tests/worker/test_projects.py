"""Several projects on one stream, and one project on several."""

import json
import signal
from collections import Counter

import pytest

from tagtide import Document
from tagtide.errors import ConfigError
from tagtide.runtime.settings import load_settings
from tagtide.runtime.vitals import Vitals
from tests.support.news import write_jsonl
from tests.support.servers import entries, wait_until
from tests.support.workers import add_news

STREAMS = "--stream", "a", "--stream", "b", "--stream", "c", "--project", "news"


def tags(client, stream, count):
    wait_until(lambda: client.xlen(f"{{{stream}}}:news:labels") >= count)
    return entries(client, f"{{{stream}}}:news:labels")


def test_two_projects_tag_one_stream_independently(redis_server, cli, news, tmp_path):
    client, where = redis_server.client, ("--redis", redis_server.url, "--stream", "news")
    moods = [Document(d.text, label="热" if d.label == "体育" else "冷") for d in news]
    cli("learn", write_jsonl(tmp_path / "topics.jsonl", news), *where)
    cli("learn", write_jsonl(tmp_path / "moods.jsonl", moods), *where, "--project", "mood")
    sources = add_news(client, 5, "足球联赛冠军")

    cli("run", "--burst", "--metrics", "off", *where)
    cli("run", "--burst", "--metrics", "off", *where, "--project", "mood")

    for key, label in (("{news}:labels", "体育"), ("{news}:mood:labels", "热")):
        published = [(tag["source"], tag["label"]) for tag in entries(client, key)]
        assert published == [(source, label) for source in sources]
    assert {group["name"] for group in client.xinfo_groups("news")} == {b"tagtide", b"tagtide:mood"}


def test_one_project_serves_three_streams_across_a_cluster(
    start_cluster, start_run, cli, news, tmp_path
):
    nodes = start_cluster("a", "b", "c", "news")
    clients = {stream: node.client for stream, node in zip("abc", nodes, strict=True)}
    where = "--redis", nodes[1].url
    cli("learn", write_jsonl(tmp_path / "news.jsonl", news), *where, "--project", "news")
    daemons = [start_run(*where, *STREAMS) for _ in range(2)]
    sources = {stream: add_news(client, 700, stream=stream) for stream, client in clients.items()}

    published = {stream: tags(client, stream, 700) for stream, client in clients.items()}

    for stream, each in published.items():
        assert Counter(tag["source"] for tag in each) == Counter(sources[stream])
    assert len({tag["model"] for each in published.values() for tag in each}) == 1
    wait_until(lambda: sum(daemon.ready().log.count('"retrained"') for daemon in daemons) == 1)

    clients["b"].xadd("{b}:news:feedback", {"source": sources["b"][0], "label": "体育"})
    wait_until(lambda: clients["b"].xlen("{b}:news:revisions"))
    for stream, client in clients.items():
        add_news(client, 1, stream=stream)
        assert tags(client, stream, 701)[-1]["label"] == "体育"

    status = json.loads(cli("status", *where, "--project", "news", "--json").stdout)
    assert (status["labels"], status["workers"], status["project"]) == (3 * 701, 2, "news")
    assert [(each["stream"], each["labels"]) for each in status["streams"]] == [
        (stream, 701) for stream in "abc"
    ]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_the_loss_of_one_streams_node_stops_no_other_stream(start_cluster, start_worker, fault):
    healthy, lost, _ = start_cluster("a", "b")
    vitals = Vitals(name=b"worker")
    start_worker(healthy.url, vitals=vitals, stream="a", streams=("a", "b"), project="news")
    add_news(lost.client, 1, stream="b")
    tags(lost.client, "b", 1)

    lost.process.send_signal(fault)
    wait_until(lambda: vitals.outage)

    sources = add_news(healthy.client, 3000, stream="a")
    assert [tag["source"] for tag in tags(healthy.client, "a", 3000)] == sources
    lost.kill()


def test_a_quiet_stream_does_not_wait_for_a_busy_one(redis_server, start_worker):
    client = redis_server.client
    add_news(client, 5000, stream="a")
    add_news(client, 1, stream="b")
    values = {"stream": "a", "streams": ("a", "b"), "project": "news", "batch_size": 16}
    start_worker(redis_server.url, burst=True, **values).result(60)
    ((quiet, _),) = client.xrange("{b}:news:labels")
    assert len(client.xrange("{a}:news:labels", quiet)) > 4900
    assert client.xlen("{a}:news:labels") == 5000


def test_several_streams_need_a_project(tmp_path):
    with pytest.raises(ConfigError, match="--project"):
        load_settings(stream=["a", "b"])
    (config := tmp_path / "news.toml").write_text('streams = ["a", "b"]\nproject = "news"')
    assert load_settings(config).streams == ("a", "b")
    assert load_settings(config, stream=["b"]).streams == ("b",)
