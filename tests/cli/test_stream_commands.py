import json
import subprocess
import sys

from tests.support.news import write_jsonl
from tests.support.servers import entries, wait_until
from tests.support.workers import DEAD, LABELS, add_news, assert_each_once


def test_send_run_and_tail_find_the_private_server(private_server, cli, news, model_file, tmp_path):
    assert "Sent 120 documents" in cli("send", write_jsonl(tmp_path / "n.jsonl", news)).stdout
    log = cli("run", "--model", model_file, "--burst", "--metrics", "off").stderr
    assert json.loads(log.splitlines()[-1])["labels"] == 120
    assert not any(document.text in log for document in news)
    labels = map(json.loads, cli("tail", "--all", "--no-follow", "--json").stdout.splitlines())
    assert [(e["id"], e["label"]) for e in labels] == [(d.id, d.label) for d in news]


def test_send_and_tail_pass_on_each_line_as_it_comes(redis_server, start_worker):
    command = [sys.executable, "-m", "tagtide"]
    where = ["--redis", redis_server.url, "--stream", "news"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    start_worker(redis_server.url)
    with (
        subprocess.Popen([*command, "tail", *where], **pipes) as tail,
        subprocess.Popen([*command, "send", "-", *where], **pipes) as send,
    ):
        try:
            for count in (1, 2):
                print(
                    json.dumps({"id": "\x1b[2J", "text": "足球联赛"}), file=send.stdin, flush=True
                )
                wait_until(lambda: redis_server.client.xlen(LABELS) == count)  # noqa: B023
                assert tail.stdout.readline().split("\t")[1:3] == ["\\x1b[2J", "体育"]
        finally:
            tail.terminate()


def test_a_new_group_can_start_at_the_end(redis_server, start_run, model_file):
    client = redis_server.client
    add_news(client, 5)
    where = ["--redis", redis_server.url, "--stream", "news"]
    start_run("--model", model_file, "--start", "end", *where).ready()
    assert_each_once(client, add_news(client, 2))


def test_dead_letters_are_listed_and_replayed_byte_for_byte(redis_server, start_worker, cli):
    client, where = redis_server.client, ["--redis", redis_server.url, "--stream", "news"]
    fields = {b"text": "足球联赛".encode("gbk"), b"source": b"wire", b"original.reason": b"\x1b"}
    first, second = (client.xadd("news", fields).decode() for _ in range(2))
    start_worker(redis_server.url, burst=True).result(60)
    table = cli("dead", *where).stdout
    assert first in table
    assert "\x1b" not in table
    listed = json.loads(cli("dead", "--json", "-n", 1, *where).stdout)
    assert (listed["source"], listed["fields"]["source"]) == (second, "wire")

    assert "Sent 1 dead letter " in cli("dead", *where, "replay", second).stdout
    assert client.xrange("news")[-1][1] == fields
    start_worker(redis_server.url, burst=True, encoding="gbk").result(60)
    assert [label["label"] for label in entries(client, LABELS)] == ["体育"]
    assert [letter["source"] for letter in entries(client, DEAD)] == [first]


def test_a_mistake_is_one_message_and_starts_no_server(private_server, cli, tmp_path):
    for arguments, said in [
        (["run", "--model", tmp_path / "none.model"], "none.model"),
        (["run", "--claim-after", "soon"], "--claim-after"),
        (["send", tmp_path / "none.jsonl"], "none.jsonl"),
        (["tail", "--config", tmp_path / "none.toml"], "none.toml"),
    ]:
        (message,) = cli(*arguments, ok=False).stderr.splitlines()
        assert said in message
    assert not private_server.is_running()


def test_an_empty_path_is_not_taken_for_the_current_folder(redis_server, server, cli, tmp_path):
    (tmp_path / "note.txt").write_text("不该发出去")
    where = "--redis", redis_server.url, "--stream", "news"
    for command in (["send"], ["learn"], ["forget", "--yes", "--input"]):
        assert "the path is empty" in cli(*command, "", *where, ok=False, cwd=tmp_path).stderr
    assert "no such file" in cli("learn", "mistyped", *where, ok=False).stderr
    assert not server.client.keys()
