import json
import random

import pytest

import tagtide
from tagtide.errors import PluginError
from tagtide.runtime.hooks import WorkerHook
from tests.support.news import make_news
from tests.support.servers import entries, wait_until
from tests.support.workers import DEAD, LABELS, add_news, assert_each_once, pending, published


class Swappable:
    def __init__(self, model=None):
        self.model, self.asked = model, 0

    def current(self):
        self.asked += 1
        return self.model


class Raising:
    """A model that raises on a batch which holds a document that `is_bad`."""

    def __init__(self, model, is_bad):
        self.model, self.is_bad = model, is_bad
        self.labels, self.version = model.labels, model.version

    def predict(self, documents, min_score=0.0):
        if any(map(self.is_bad, documents)):
            raise KeyError("plugin bug")
        return self.model.predict(documents, min_score)


def test_labels_by_stream_are_the_models_own(redis_server, start_worker, model):
    client = redis_server.client
    documents = [*make_news(300, seed=1), tagtide.Document(text="。。。"), tagtide.Document(id="e")]
    sources = [client.xadd("news", {"id": d.id, "text": d.text}).decode() for d in documents]
    start_worker(redis_server.url, burst=True).result(60)
    labels = entries(client, LABELS)
    for label, source, document, tag in zip(
        labels, sources, documents, model.tag(documents), strict=True
    ):
        assert float(label.pop("score")) == pytest.approx(tag.score, abs=1e-4)
        optional = {name: v for name, v in {"id": document.id, "reason": tag.reason}.items() if v}
        assert label == {"source": source, "label": tag.label, "model": model.version} | optional
    assert labels[-1]["reason"]


def test_an_existing_queue_is_read_as_it_is(redis_server, start_worker):
    client = redis_server.client
    story = {"key": 9, "story": {"body": "足球联赛冠军"}, "url": "http://a", "source": "新华社"}
    source = client.xadd("{app}:q", {"data": json.dumps(story, ensure_ascii=False).encode("gbk")})
    add_news(client, 2)
    mapping = {"json_field": "data", "text_field": "story.body", "id_field": "key"}
    mapping |= {"copy_fields": ("url", "source"), "encoding": "gbk", "top": 2}
    start_worker(redis_server.url, stream="{app}:q", burst=True, **mapping).result(60)
    (label,) = entries(client, "{app}:q:labels")
    assert (label["source"], label["id"], label["label"]) == (source.decode(), "9", "体育")
    assert (label["url"], label["original.source"]) == ("http://a", "新华社")
    first, second = json.loads(label["top"])
    assert first == {"label": "体育", "score": pytest.approx(float(label["score"]), abs=2e-4)}
    assert second["score"] < first["score"]
    assert published(client) == 0


def test_an_unsure_label_is_withheld(redis_server, start_worker):
    add_news(redis_server.client, 1, "足球 银行 芯片 医院")
    start_worker(redis_server.url, burst=True, min_score=0.99).result(60)
    (label,) = entries(redis_server.client, LABELS)
    assert (label["label"], label["reason"]) == ("", "below the minimum score")


def test_a_tag_that_is_short_of_the_precision_gives_its_guess(redis_server, start_worker, model):
    client = redis_server.client
    add_news(client, 1, "足球联赛冠军")
    add_news(client, 1, "足球 银行 芯片 医院")
    sure, doubtful = model.tag(["足球联赛冠军", "足球 银行 芯片 医院"])
    cut = model.with_cut((sure.score + doubtful.score) / 2)
    start_worker(redis_server.url, models=Swappable(cut), burst=True).result(60)
    first, second = entries(client, LABELS)
    assert first.keys() == {"source", "id", "label", "score", "model"}
    assert (second["label"], second["reason"], second["guess"]) == ("", "unsure", doubtful.label)


def test_a_persons_label_replaces_every_field_of_the_models(redis_server, start_worker, model):
    class Hook(WorkerHook):
        def amend(self, tagged):
            for position, topics in enumerate([("体育",), ("(none)",), ("体育", "国际")]):
                tagged.correct(position, topics)

    add_news(redis_server.client, 4)
    unsure = Swappable(model.with_cut(2))
    start_worker(redis_server.url, [Hook()], unsure, burst=True).result(60)
    fields = ("label", "reason", "guess", "labels", "corrected")
    both = '[{"label":"体育","score":1.0},{"label":"国际","score":1.0}]'
    assert [tuple(map(tag.get, fields)) for tag in entries(redis_server.client, LABELS)] == [
        ("体育", None, None, None, "1"),
        ("", "none of the topics", None, None, "1"),
        ("体育", None, None, both, "1"),
        ("", "unsure", "财经", None, None),
    ]


def test_input_waits_for_a_model_and_each_label_names_its_own(redis_server, start_worker, model):
    client, models = redis_server.client, Swappable()
    add_news(client, 1)
    start_worker(redis_server.url, models=models)
    wait_until(lambda: models.asked > 1)
    assert client.xinfo_groups("news") == []
    models.model = model
    wait_until(lambda: published(client))
    models.model = tagtide.train(make_news(5, seed=2))
    add_news(client, 1)
    wait_until(lambda: published(client) == 2)
    assert [e["model"] for e in entries(client, LABELS)] == [model.version, models.model.version]


def test_hooks_amend_labels_and_see_every_commit(redis_server, start_worker):
    seen = []

    class Hook(WorkerHook):
        def amend(self, tagged):
            tagged.correct(0, ("新话题",))

        def committed(self, tagged, receipt):
            seen.extend(tagged.batch.sources)

    sources = add_news(redis_server.client, 500)
    start_worker(redis_server.url, hooks=[Hook()], burst=True, top=2).result(60)
    first = entries(redis_server.client, LABELS)[0]
    assert (first["label"], first["score"], seen) == ("新话题", "1.0", sources)
    assert json.loads(first["top"]) == [{"label": "新话题", "score": 1}]


def test_only_the_documents_at_fault_become_dead_letters(redis_server, start_worker, model):
    client, rng, good, bad = redis_server.client, random.Random(0), [], []
    for _ in range(600):
        fields = rng.choice(
            [{"text": "毒"}, {"text": b"\xff"}, {"a": "b"}, *[{"text": "球员"}] * 20]
        )
        (good if fields == {"text": "球员"} else bad).append(client.xadd("news", fields).decode())
    models = Swappable(Raising(model, lambda document: document.text == "毒"))
    start_worker(redis_server.url, models=models, burst=True).result(60)
    assert_each_once(client, good, bad)
    assert {label["label"] for label in entries(client, LABELS)} == {"体育"}
    assert any("KeyError" in e["reason"] and e["text"] == "毒" for e in entries(client, DEAD))


def test_a_plugin_that_starts_failing_on_everything_stops_it(redis_server, start_worker, model):
    client, broken = redis_server.client, Raising(model, lambda _: False)
    worker = start_worker(redis_server.url, models=Swappable(broken))
    assert_each_once(client, add_news(client, 1))
    broken.is_bad = lambda _: True
    add_news(client, 5)
    with pytest.raises(PluginError, match="fails on every document"):
        worker.result(60)
    assert published(client) == 1


def add_poison(client, count):
    return [client.xadd("news", {"text": f"毒 {number}"}).decode() for number in range(count)]


def poisoned(model):
    return Swappable(Raising(model, lambda document: "毒" in document.text))


def test_a_plugin_that_fails_on_every_real_document_stops_it_until_a_good_one_comes(
    redis_server, start_worker, model
):
    client = redis_server.client
    client.xgroup_create("news", "tagtide", "0", mkstream=True)
    bad = add_poison(client, 1)
    worker = start_worker(redis_server.url, models=poisoned(model))
    wait_until(lambda: pending(client))
    bad += add_poison(client, 100)
    with pytest.raises(PluginError, match=r"fails on every document.*KeyError") as raised:
        worker.result(60)
    assert published(client) == 0
    assert "plugin bug" not in str(raised.value)  # a plugin's words may quote a document

    good = add_news(client, 1)
    start_worker(redis_server.url, models=poisoned(model), burst=True, claim_after=0.01).result(60)
    assert_each_once(client, good, bad)


@pytest.mark.parametrize("runs", [(1, 0, 0), (0, 1, 200), (200, 1, 200)])
def test_runs_of_bad_documents_do_not_stop_a_plugin_that_works(
    redis_server, start_worker, model, runs
):
    client = redis_server.client
    bad, good = add_poison(client, runs[0]), add_news(client, runs[1])
    bad += add_poison(client, runs[2])
    start_worker(redis_server.url, models=poisoned(model), burst=True).result(60)
    assert_each_once(client, good, bad)
