"""Several topics and trees, from labels in the store to tags on the stream and in files."""

import csv
import json

from msgspec.structs import replace

from tagtide.operations import labelling, topics
from tests.support.live import project_of, retrain_here, send, tag_waiting
from tests.support.news import make_news, write_jsonl
from tests.support.several import mixed_news, tree_news

BOTH = "足球联赛冠军球员进球，央行利率股票基金银行"


def published(server, documents, **settings):
    send(server, [each.with_topics(()) for each in documents])
    return tag_waiting(server, **settings)[-len(documents) :]


def names(listed):
    return {each["label"] for each in listed}


def test_the_stream_gets_several_topics_once_people_give_them(server):
    project, test = project_of(server), mixed_news(15, 2, share=1)
    labelling.learn(project, make_news(30))
    retrain_here(server)
    assert not any("labels" in tag for tag in published(server, test))

    labelling.learn(project, mixed_news(100, 1))
    retrain_here(server)
    for tag, document in zip(published(server, test), test, strict=True):
        listed = json.loads(tag["labels"])
        assert names(listed) == set(document.topics)
        assert listed[0]["label"] == tag["label"]

    topics.merge(project, "体育", "财经")
    for tag, document in zip(published(server, test), test, strict=True):
        assert names(json.loads(tag["labels"])) == {
            t.replace("体育", "财经") for t in document.topics
        }


def test_audits_set_a_cut_under_which_parents_are_published(server):
    audits = [replace(each, given="audit") for each in tree_news(800, 1)]
    labelling.learn(project_of(server), audits)
    retrain_here(server)
    test = tree_news(200, 2)
    pairs = list(zip(published(server, test, precision=0.95), test, strict=True))
    assert sum(tag["label"] in ("财经", "体育 > 球类") for tag, _ in pairs) > 20
    assert sum(d.label.startswith(tag["label"]) for tag, d in pairs) > 0.94 * len(test)


def test_the_commands_carry_several_topics(cli, tmp_path):
    model, table = tmp_path / "model", tmp_path / "train.csv"
    rows = [f"{each.text},{'|'.join(each.topics)}" for each in mixed_news(200, 1)]
    table.write_text("\n".join(["text,label", *rows]), "utf-8")
    done = cli("train", table, "--label-separator", "|", "-o", model, "--json")
    assert sum(json.loads(done.stdout)["labels"].values()) > 250

    both, empty = map(json.loads, cli("tag", model, BOTH, "。", "--json").stdout.splitlines())
    assert (names(both["labels"]), empty["labels"]) == ({"体育", "财经"}, [])
    cli("tag", model, BOTH, "-o", tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert row["predicted_labels"] == "|".join(each["label"] for each in both["labels"])
    test = write_jsonl(tmp_path / "test.jsonl", mixed_news(100, 2))
    assert json.loads(cli("eval", model, test, "--json").stdout)["micro_f1"] > 0.98
