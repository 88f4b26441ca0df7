"""Erasing a document."""

import zlib
from contextlib import suppress

import pytest

from tagtide import Document, TagtideError
from tagtide.operations import forgetting, history, labelling, models
from tagtide.operations.labels import find_labels
from tagtide.redis.keys import Keys
from tagtide.retraining.chains import chain_record
from tagtide.store.standing import read_standing, remember
from tests.support.live import human_labels, project_of, retrain_here, send, tag_waiting
from tests.support.news import make_news

WORD = "zyzzyva"
SECRET = Document(f"央行利率股票 {WORD}")


def keys_holding(client, word):
    def contents(key):
        match client.type(key):
            case b"hash":
                return client.hvals(key)
            case b"stream":
                return [value for _, fields in client.xrange(key) for value in fields.values()]
        return [client.get(key)]

    def holds(value):
        with suppress(zlib.error):
            value = zlib.decompress(value)
        return word.encode() in value

    return {key.decode() for key in client.scan_iter() if any(map(holds, contents(key)))}


@pytest.fixture(params=["default", "incremental-nb"])
def source(request, server):
    """The secret has been pooled, learned from, labelled, taken back, fed back and dead."""
    project = project_of(server)
    remember(server, "chain", chain_record(request.param))
    labelling.learn(project, make_news(12, words=1) + make_news(8, seed=3, words=2, topical=0))
    retrain_here(server)
    (source, *_) = send(server, [SECRET, *make_news(200, seed=1)])
    server.client.xadd("news", {"body": SECRET.text})
    tag_waiting(server)
    retrain_here(server)
    labelling.learn(project, [SECRET.with_topics(["财经"])])
    labelling.unlabel(project, [source])
    server.client.xadd("{news}:feedback", {"text": SECRET.text, "label": "财经"})
    server.client.xadd("{news}:feedback", {"text": SECRET.text})
    project.catch_up()
    retrain_here(server)
    assert len(keys_holding(server.client, WORD)) == 7
    return source


@pytest.mark.parametrize("by", ["source", "key", "content"])
def test_once_the_models_that_it_names_are_dropped_only_the_input_has_it(server, source, by):
    project = project_of(server)
    keys = {"source": [source], "key": [find_labels(project, search=WORD).labels[0].key]}
    done = forgetting.forget(project, keys.get(by, ()), [SECRET] * (by == "content"))
    assert (done.labels, done.live) == (1, read_standing(server).live)
    with pytest.raises(TagtideError, match="is the live model"):
        models.drop(project, done.models)

    send(server, [SECRET])
    tag_waiting(server)
    history.undo(project, history.last_change(project).id)
    assert retrain_here(server).outcome == "promoted"
    models.drop(project, done.models)
    assert keys_holding(server.client, WORD) == {"news"}
    assert len(models.list_models(project)) >= 2, "the first model never saw it"


def test_a_round_finishes_an_erasure_that_was_cut_short(server, source, monkeypatch):
    def killed(*_):
        raise InterruptedError

    monkeypatch.setattr(forgetting, "finish_erasure", killed)
    with pytest.raises(InterruptedError):
        forgetting.forget(project_of(server), [source])
    assert SECRET.text not in human_labels(server)
    retrain_here(server)
    assert keys_holding(server.client, WORD) == {"news", "{news}:models:data"}


def test_a_source_that_leads_nowhere_is_refused(server):
    with pytest.raises(TagtideError, match="nothing stored came from it"):
        forgetting.forget(project_of(server), ["1-1"])


def test_a_document_that_nothing_stored_matches_is_not_counted_as_erased(server):
    project = project_of(server)
    labelled, taken_back = (Document(text, "标题", label="财经") for text in ("降准", "加息"))
    labelling.learn(project, [labelled, taken_back])
    labelling.unlabel(project, [find_labels(project, search="加息").labels[0].key])
    server.client.xadd("{news}:feedback", {"text": SECRET.text})

    missed = forgetting.forget(project, ["0123456789abcdef"], [Document("降准")])
    assert (missed.documents, missed.not_found) == (0, 2)
    done = forgetting.forget(project, (), [labelled, taken_back, SECRET])
    assert (done.documents, done.not_found, done.labels) == (3, 0, 1)


def test_it_names_the_other_projects_that_may_have_pooled_the_document(server):
    (source,) = send(server, [SECRET])
    for group in ("tagtide", "tagtide:mood", "archive"):
        server.client.xgroup_create("news", group, "0")
    assert forgetting.forget(project_of(server), [source]).projects == ["mood"]
    mood = project_of(server.beside(Keys("news", "mood")))
    assert forgetting.forget(mood, [source]).projects == ["news"]
