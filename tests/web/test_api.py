import json
import os
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from tagtide import Document
from tagtide.operations import labelling
from tagtide.operations.streams import typed
from tagtide.store.inputs import share_layout
from tagtide.transport.entries import Layout
from tagtide.transport.heartbeats import Heartbeat, announce
from tests.support.live import human_labels, live_model, retrain_here, send, tag_waiting
from tests.support.markdown import code_blocks
from tests.support.news import make_news
from tests.support.servers import wait_until


def sent(documents):
    return [{"id": d.id, "title": d.title, "text": d.text, "html": d.html} for d in documents]


def every(site, path, **query):
    """All the pages of a list."""
    items, place = [], {}
    while True:
        page = site.get(path, limit=7, **query, **place)
        items += page["items"]
        if page["next"] is None:
            return items
        place = {"offset" if "total" in page else "before": page["next"]}


def test_a_tag_equals_the_streams_with_the_daemons_settings_and_corrections(site, server, flowing):
    manner = {"top": 2, "min_score": 0.9}
    announce(server, Heartbeat("here", 1, "serving", 1, settings=manner))
    documents = make_news(5, seed=2, words=3, topical=0.1)
    documents += [Document(html="<p>央行 利率 股票</p>", id="page"), Document(text="zzz")]
    labelling.label(site.project, documents[0], ["健康", "科技"])
    server.client.xadd(server.keys.feedback, {"text": documents[1].text, "label": "(none)"})
    over_http = site.post("tag", documents=sent(documents))["tags"]
    send(server, documents)
    on_stream = [typed(tag) for tag in tag_waiting(server, **manner)[-len(documents) :]]
    assert over_http == [{k: v for k, v in tag.items() if k != "source"} for tag in on_stream]
    assert [tag.get("corrected") for tag in over_http[:3]] == ["1", "1", None]
    assert "top" in over_http[2]


def test_several_topics_and_a_tree_are_tagged_and_guessed_as_on_the_stream(site, server):
    def paired(seed):
        news = [replace(d, label=f"新闻 > {d.label}") for d in make_news(20, seed, topical=0.9)]
        pairs = zip(news[::2], news[1::2], strict=True)
        both = [
            Document(a.text + b.text, id=a.id).with_topics([a.label, b.label]) for a, b in pairs
        ]
        return news + both

    labelling.learn(site.project, paired(0))
    retrain_here(server)
    send(server, documents := [*paired(1), Document("zzz")])
    on_stream = [{k: v for k, v in typed(t).items() if k != "source"} for t in tag_waiting(server)]
    assert site.post("tag", documents=sent(documents))["tags"] == on_stream
    story = site.get("story", key=site.get("tags", topic="新闻 > 科技", limit=1)["items"][0]["key"])
    assert set(story["guess"]) == {"新闻 > 科技", "新闻 > 健康"}


def test_the_manuals_example_gets_its_tag(site, flowing):
    (code,) = code_blocks("integration.md", "HTTP")
    variables = os.environ | {"TAGTIDE_URL": site.url, "TAGTIDE_TOKEN": site.tag_token}
    (tag,) = json.loads(subprocess.check_output(["sh", "-ec", code], env=variables))["tags"]
    assert (tag["id"], tag["label"]) == ("42", "财经")


def test_callers_at_once_each_get_their_own_tags(site, flowing):
    alone = {tag["id"]: tag for tag in site.post("tag", documents=sent(flowing.values()))["tags"]}

    def call(number):
        count = 1 + number % 3 if number % 10 else 4000  # a large one has a thread of its own
        documents = random.Random(number).choices(list(flowing.values()), k=count)
        tags = site.post("tag", documents=sent(documents))["tags"]
        return tags == [alone[each.id] for each in documents]

    with ThreadPoolExecutor(16) as callers:
        assert all(callers.map(call, range(100)))


def test_feedback_is_read_in_the_layout_of_a_daemon_that_started_later(site, server, flowing):
    share_layout(server, Layout(text="body"))
    server.client.xadd(server.keys.feedback, {"body": "央行 利率", "label": "体育"})
    assert site.post("tag", documents=[{"text": "央行 利率"}])["tags"][0]["label"] == "体育"


def test_a_document_that_is_too_large_harms_no_other(site, flowing):
    documents = [{"id": 1, "text": "a" * (9 << 20)}, {"text": "央行 利率", "title": None}, {}]
    large, good, empty = site.post("tag", documents=documents)["tags"]
    assert (large["id"], large["label"]) == ("1", "")
    assert "8 MiB" in large["reason"]
    assert (good["label"], empty["reason"]) == ("财经", "no words in the document")


def test_tagging_goes_on_while_the_server_is_away(site, redis_server, flowing):
    before = site.post("tag", documents=[{"text": "央行"}])
    redis_server.kill()
    response = site.request("GET", "/v1/status", headers={"Accept-Language": "zh-CN,en;q=0.5"})
    assert response.status_code == 503
    assert "cannot reach" in response.json()["error"]
    assert "数据存储没有响应" in response.json()["advice"]
    assert site.post("tag", documents=[{"text": "央行"}]) == before


def test_a_project_runs_from_empty_to_rolled_back(site):
    assert "no model" in site.request("POST", "/v1/tag", json={"documents": [{}]}).json()["error"]
    assert site.post("models/retrain")["step"] == "learn"
    table = "类别,内容\n" + "".join(f"{d.label},{d.text}\n" for d in make_news(10))
    assert site.upload("labels/import", "稿件.csv", table.encode("gb18030"))["new"] == 40
    first = site.post("models/retrain")["model"]
    site.post("topics/rename", name="财经", to="经济 > 财经")
    assert site.post("tag", documents=[{"text": "央行"}])["tags"][0]["label"] == "经济 > 财经"
    site.post(
        "labels", documents=[{"text": f"电影 导演 {n}", "labels": ["娱乐"]} for n in range(9)]
    )
    assert site.post("models/retrain")["model"] != first
    site.post("models/rollback")
    assert site.post("tag", documents=[{"text": "央行"}])["tags"][0]["model"] == first
    site.post("changes/undo", id=site.get("changes")["items"][0]["id"])
    exported = site.request("GET", "/v1/labels/export").text.splitlines()
    assert {json.loads(line)["text"] for line in exported} == {d.text for d in make_news(10)}


def test_exported_topics_come_back_the_same(site):
    site.post("topics", name="=a > b", keywords=["x, y"], description="什么")
    before, table = site.get("topics"), site.request("GET", "/v1/topics/export").content
    site.post("topics/remove", name="=a")
    site.upload("topics/import", "topics.xlsx", table)
    assert site.get("topics") == before


def test_the_list_of_labels_follows_any_changes(site, server):
    rng, documents = random.Random(0), make_news(40)
    for _ in range(25):
        listed = site.get("labels", limit=500)["items"]
        assert [(it["text"], it["label"]) for it in listed[::-1]] == [*human_labels(server).items()]
        word = rng.choice(["央行", "足球 今天", "n7"])
        wanted = [i for i in listed if i["id"] == word or all(w in i["text"] for w in word.split())]
        assert every(site, "labels", search=word) == wanted
        if listed and rng.random() < 0.4:
            site.post("labels/remove", keys=[rng.choice(listed)["key"]])
        elif listed and rng.random() < 0.4:
            answer = site.post("answers", key=rng.choice(listed)["key"], labels=["(none)"])
            site.get("labels")
            site.post("answers/undo", id=answer["id"])
        else:
            chosen = rng.sample(documents, rng.choice([1, 2, 120]))
            labelling.learn(site.project, [replace(d, label=rng.choice("ab")) for d in chosen])


def test_a_wrong_label_is_suspect_until_it_is_fixed(site):
    documents = make_news(15)
    labelling.learn(site.project, [replace(documents[0], label="健康"), *documents[1:]])
    site.post("labels/check")
    first = site.get("labels", suspect=True)["items"][0]
    assert (first["id"], first["suggested"]) == ("n0", "体育")
    site.post("answers", key=first["key"], labels=["体育"])
    assert site.get("labels", suspect=True)["items"][0]["id"] != "n0"


def test_tags_are_found_as_last_revised_and_under_todays_names(site, flowing):
    tags = every(site, "tags")
    assert [each["tag"]["id"] for each in tags] == list(flowing)[::-1]
    source = next(each["tag"]["source"] for each in tags if each["tag"]["label"] == "体育")
    site.post("answers", source=source, labels=["科技", "财经"])
    site.post("topics/rename", name="财经", to="经济 > 财经")
    wanted = [t["key"] for t in tags if t["tag"]["label"] == "财经" or t["tag"]["source"] == source]
    assert [each["key"] for each in every(site, "tags", topic="经济")] == wanted
    found = {each["tag"]["id"] for each in every(site, "tags", search="機器人")}
    assert found == {name for name, each in flowing.items() if "机器人" in each.text}
    assert site.get("tags", search=source)["items"][0]["tag"]["corrected"] == "1"


def test_an_erased_story_is_shown_nowhere(site, flowing):
    (newest,) = site.get("tags", limit=1)["items"]
    site.post("answers", key=newest["key"], labels=["体育"])
    assert site.post("forget", keys=[newest["key"]])["labels"] == 1
    assert site.get("tags", limit=1)["items"][0]["excerpt"] == ""
    assert site.get("labels", search=newest["excerpt"])["total"] == 0
    story = {"source": newest["tag"]["source"]}
    assert site.request("GET", "/v1/story", params=story).status_code == 422


def test_dead_letters_are_listed_and_sent_again(site, server, flowing):
    sources = [server.client.xadd("news", {"other": n}).decode() for n in range(9)]
    tag_waiting(server)
    assert [each["source"] for each in every(site, "dead")] == sources[::-1]
    assert site.post("dead/replay", sources=sources[:1])["sent"] == 1
    assert len(every(site, "dead")) == 8


def test_workers_follow_the_chosen_precision_unless_they_have_their_own(
    site, server, redis_server, flowing, cli
):
    def reason(model):
        return model.current(at_once=True).tag("央行 利率 股票 基金")[0].reason

    for story in site.post("review", count=60, audit=True)["stories"]:
        site.post("answers", key=story["key"], labels=[flowing[story["id"]].label], audit=True)
    wait_until(lambda: site.get("precision")["audits"] >= 60)
    following, with_its_own = live_model(server), live_model(server, precision=0.7)
    assert reason(following) == ""
    curve = site.post("precision", wanted=0.99)["curve"]
    assert curve[0]["coverage"] > 0.5
    assert site.get("status")["precision"] == curve[-1]
    assert (reason(following), reason(with_its_own)) == ("unsure", "")
    assert site.post("tag", documents=[{"text": "央行"}])["tags"][0]["reason"] == "unsure"
    cli("precision", "off", "--redis", redis_server.url, "--stream", "news")
    assert reason(following) == ""


def test_the_description_is_whole(site):
    described = site.get("openapi.json")
    named = set(re.findall(r'#/components/schemas/([^"]+)', json.dumps(described)))
    assert named == set(described["components"]["schemas"])
    assert all(re.fullmatch(r"[\w.-]+", name) for name in named)
    assert all(it["summary"] for path in described["paths"].values() for it in path.values())
    tagging = described["paths"]["/v1/tag"]["post"]["requestBody"]["content"]["application/json"]
    asked = described["components"]["schemas"][tagging["schema"]["$ref"].split("/")[-1]]
    assert asked["required"] == ["documents"]
