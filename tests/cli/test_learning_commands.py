"""The commands, as a user runs them."""

import json
import os
import re
from pathlib import Path

import pytest
import typer
from msgspec.structs import replace

import tagtide
from tagtide import Document
from tagtide.cli.reviewing import Review
from tagtide.redis.keys import Keys
from tagtide.retraining.chains import chain_record
from tagtide.store.labelling import store_labels
from tagtide.store.labels import read_labels
from tagtide.store.standing import read_standing, remember
from tagtide.store.versions import find_version
from tests.support.live import (
    human_labels,
    moody_chain,
    retrain_here,
    send,
    store_corrections,
    tag_waiting,
)
from tests.support.news import make_news, write_jsonl
from tests.support.servers import entries


@pytest.fixture
def on_news(cli, redis_server):
    where = "--redis", redis_server.url, "--stream", "news"
    return lambda *arguments, **options: cli(*arguments, *where, **options)


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def test_from_labels_to_a_corrected_model_and_back(on_news, cli, redis_server, server, tmp_path):
    news = make_news(5)
    assert "tagtide learn" in on_news("run", "--burst", ok=False).stderr
    assert "20 new labels" in on_news("learn", write_jsonl(tmp_path / "news.jsonl", news)).stdout
    (source,) = send(server, [Document("暴雨台风降温")])
    on_news("run", "--burst", "--chain", "nb")
    first = entries(server.client, "{news}:labels")[0]["model"]

    assert "new topic" in on_news("correct", source, "天气").stderr
    server.client.xadd("{news}:feedback", {"text": "寒潮大雪", "label": "天气"})
    on_news("topics", "add", "天气")
    result = json.loads(on_news("retrain", "--json").stdout)
    assert (result["outcome"], result["promoted"]) == ("promoted", True)
    history = rows(on_news("models", "--json").stdout)
    assert [(each["version"], each["live"], each["chain"]) for each in history] == [
        (result["model"], True, "nb"),
        (first, False, "nb"),
    ]
    exported = {row["text"]: row["label"] for row in rows(on_news("export", "-").stdout)}
    assert exported == {d.text: d.label for d in news} | {
        "暴雨台风降温": "天气",
        "寒潮大雪": "天气",
    }

    cli("models", "--redis", redis_server.url, "--stream", "news", "rollback")
    assert re.search(f"{first} .* held", on_news("models").stdout)
    on_news("models", "export", tmp_path / "live.model")
    assert tagtide.load(tmp_path / "live.model").version == first
    on_news("models", "release")
    assert not read_standing(server).held


def test_mistakes_get_one_message_and_change_nothing(on_news, server, tmp_path):
    corpus = write_jsonl(tmp_path / "news.jsonl", make_news(2))
    assert "1-1 is gone" in on_news("correct", "1-1", "财经", ok=False).stderr
    assert "no human labels" in on_news("export", corpus, ok=False).stderr
    server.client.config_set("maxmemory-policy", "allkeys-lru")
    assert "--allow-eviction" in on_news("learn", corpus, ok=False).stderr
    assert human_labels(server) == {}
    on_news("learn", corpus, "--allow-eviction")
    assert len(human_labels(server)) == 8


def test_a_chain_whose_round_fails_does_not_become_the_streams(
    on_news, server, tmp_path, monkeypatch
):
    remember(server, "chain", chain_record("nb"))
    store_labels(server, make_news(2))
    live = retrain_here(server).model
    chain, _ = moody_chain(tmp_path, monkeypatch)
    assert f"stays {live}" in on_news("retrain", "--chain", chain, ok=False).stderr
    assert retrain_here(server).outcome == "kept"
    assert find_version(server).chain == "nb"


def test_review_lists_only_unlabeled_documents_and_gives_none_a_label(on_news, server):
    labelled, others = make_news(5), make_news(1, seed=1)
    store_labels(server, labelled)
    retrain_here(server)
    send(server, labelled + others)
    tag_waiting(server)
    listed = rows(on_news("review", "--json").stdout)
    assert {row["text"] for row in listed} == {document.text for document in others}
    assert not any("label" in row for row in listed)


def test_review_takes_one_key_a_decision(model, monkeypatch, capsys):
    documents = [Document(text) for text in ("一\x1b[2J", "二", "三", "四", "五", "六", "七")]
    keys = iter("1?b2st3n+12q")
    monkeypatch.setattr(typer, "getchar", lambda: next(keys))
    monkeypatch.setattr("builtins.input", lambda _: " 天气 ")
    answers = []

    def store(document, topics):
        answers.append(document.text[0] + "".join(topics))
        return topics

    assert Review(model, ["体育", "财经"], documents).run(store) == 5
    assert answers == ["一体育", "一财经", "三天气", "四天气", "五(none)", "六体育财经"]
    assert "\x1b[2J" not in capsys.readouterr().out


def test_an_audit_does_not_show_the_models_guess(model, monkeypatch, capsys):
    monkeypatch.setattr(typer, "getchar", lambda: "s")
    for given, shown in (("audit", False), ("example", True)):
        Review(model, ["体育"], [Document("央行利率股票", given=given)]).run(None)
        assert ("财经" in capsys.readouterr().out) == shown


def test_a_backup_restores_all_that_people_gave(on_news, cli, redis_server, server, tmp_path):
    store_labels(server, make_news(2))
    store_corrections(server, [Document("暴雨", source="5-0").with_topics(["天气", "社会 > 灾害"])])
    store_labels(server, [Document("广告", label="(none)", given="audit")])
    for name in ("backup.jsonl", "backup.csv", "backup.xlsx"):
        on_news("export", tmp_path / name)
        cli("learn", tmp_path / name, "--redis", redis_server.url, "--stream", name)
        restored, original = read_labels(server.beside(Keys(name))), read_labels(server)
        for key, document in original.documents.items():
            copy = restored.documents[key]
            assert copy.given_at == pytest.approx(document.given_at, abs=1)
            assert replace(copy, given_at=0) == replace(document, given_at=0)

    on_news("topics", "add", "天气", "--keywords", "暴雨;台风", "--description", "气象")
    listed = on_news("topics", "--json").stdout
    (tmp_path / "topics.jsonl").write_text(listed, "utf-8")
    where = "--redis", redis_server.url, "--stream", "backup.csv"
    cli("topics", "import", tmp_path / "topics.jsonl", *where)
    assert cli("topics", "--json", *where).stdout == listed


def test_topics_and_labels_are_kept_from_the_command_line(on_news, server, tmp_path):
    def names():
        return {row["name"]: row["labels"] for row in rows(on_news("topics", "--json").stdout)}

    store_labels(server, make_news(2))
    (tmp_path / "topics.csv").write_text("name,keywords\n财经 > 股票,股市;涨停\n", "utf-8")
    on_news("topics", "import", tmp_path / "topics.csv")
    on_news("topics", "rename", "科技", "财经 > 科技")
    on_news("topics", "merge", "健康", "体育")
    assert names() == {"体育": 4, "财经": 4, "财经 > 科技": 2, "财经 > 股票": 0}

    assert "--yes" in on_news("topics", "remove", "体育", ok=False, input="").stderr
    on_news("topics", "remove", "体育", input="y\n")
    (first, *others) = rows(on_news("labels", "--topic", "财经", "--json").stdout)
    assert (len(others), "体育" in names()) == (3, False)
    on_news("undo", "--yes")

    (found,) = rows(on_news("labels", "--search", first["text"], "--json").stdout)
    on_news("unlabel", found["key"], "--yes")
    assert names()["财经"] == 3
    assert "no label has" in on_news("unlabel", found["key"], "--yes", ok=False).stderr
    assert len(rows(on_news("labels", "--suspect", "--count", 5, "--json").stdout)) == 5


@pytest.mark.parametrize("where", ["a throwaway server", "fakeredis"])
def test_the_demo_learns_from_its_stream_and_leaves_no_state(cli, monkeypatch, tmp_path, where):
    if where == "fakeredis":
        monkeypatch.setenv("PATH", str(tmp_path))
    elif program := os.environ.get("TAGTIDE_TEST_SERVER"):
        monkeypatch.setenv("PATH", str(Path(program).parent))
    story = cli("demo").stdout
    before, after = map(float, re.search(r"from ([\d.]+)% to ([\d.]+)%", story).groups())
    assert where in story
    assert "with no label" in story
    assert after > before
    assert not any(Path(os.environ["TAGTIDE_STATE_DIR"]).iterdir())
