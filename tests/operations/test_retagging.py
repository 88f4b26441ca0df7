import json
import random
import subprocess
import sys
import time
from collections import Counter

import pytest
from msgspec.structs import replace

import tagtide
from tagtide.errors import ConfigError
from tagtide.operations.retagging import retag
from tagtide.runtime.hooks import FixedModel
from tagtide.runtime.settings import Settings
from tagtide.store.labelling import store_labels
from tagtide.transport.heartbeats import Heartbeat, announce
from tagtide.worker.worker import Worker
from tests.support.live import project_of, retrain_here, send, store_corrections
from tests.support.news import make_news
from tests.support.servers import entries, wait_until
from tests.support.workers import LABELS, add_news

REVISIONS = "{news}:revisions"


@pytest.fixture(scope="module")
def outdated(news):
    """It knows no sport, and has the other topics right."""
    return tagtide.train([each for each in news if each.label != "体育"])


@pytest.fixture
def archive(server, news, outdated):
    """Tags documents with the outdated model, under a better live one. Gives them by source."""
    store_labels(server, news)
    retrain_here(server)

    def tag(documents, **values):
        sources = send(server, documents)
        Worker(server, Settings(burst=True, **values), FixedModel(outdated)).run()
        return dict(zip(sources, documents, strict=True))

    return tag


def revised(server):
    return Counter((tag["source"], tag["label"]) for tag in entries(server.client, REVISIONS))


def sport(documents):
    return Counter((source, "体育") for source, each in documents.items() if each.label == "体育")


def test_only_what_changed_is_published_and_only_once(server, archive):
    documents = archive(make_news(200, seed=1))
    server.client.xadd("news", {"no": "text"})
    archive([])
    add_news(server.client, 5, "足球联赛冠军")
    server.client.xreadgroup("tagtide", "busy", {"news": ">"}, count=2)
    tags = entries(server.client, LABELS)

    first, second = (retag(project_of(server, batch_size=100))[0] for _ in range(2))

    assert revised(server) == sport(documents)
    assert (first.documents, first.revisions, first.failed) == (len(documents), 200, 0)
    assert (second.documents, second.revisions) == (len(documents), 0)
    assert entries(server.client, LABELS) == tags
    revision = entries(server.client, REVISIONS)[0]
    assert (revision.keys(), revision["model"]) == (tags[0].keys(), first.model)


def test_a_persons_correction_wins(server, archive):
    documents = archive(make_news(5, seed=1))
    source, _ = next(iter(sport(documents)))
    store_corrections(server, [replace(documents[source], label="时政")])
    retag(project_of(server))
    (revision,) = [tag for tag in entries(server.client, REVISIONS) if tag["source"] == source]
    assert (revision["label"], revision["corrected"]) == ("时政", "1")


def test_input_whose_tags_were_trimmed_is_revised_once_and_trimmed_input_is_left(server, archive):
    documents = archive(make_news(50, seed=1))
    sources = list(documents)
    server.client.xtrim("news", minid=sources[20], approximate=False)
    server.client.xtrim(LABELS, maxlen=len(sources) - 60, approximate=False)
    can_tell = "entries-added" in server.client.xinfo_stream(LABELS)

    for _ in range(2):
        retag(project_of(server))

    untold = Counter((source, documents[source].label) for source in sources[20:60] * can_tell)
    assert revised(server) == untold + sport({source: documents[source] for source in sources[60:]})


@pytest.mark.parametrize("form", ["duration", "time", "entry"])
def test_older_input_can_be_left_out(server, archive, form):
    day_ago = time.time() - 86400
    server.client.xadd("news", {"text": "足球联赛冠军"}, id=f"{int(day_ago * 1000)}-0")
    documents = archive(make_news(3, seed=1))
    moment = time.strftime("%Y-%m-%d %H:%M", time.localtime(day_ago + 7200))
    since = {"duration": "12h", "time": moment, "entry": next(iter(documents))}[form]
    retag(project_of(server), since)
    assert revised(server) == sport(documents)


def test_the_daemons_settings_are_used_unless_others_are_given(server, archive):
    documents = archive(make_news(3, seed=1))
    served = Settings(min_score=1.0, top=2).manner
    announce(server, Heartbeat("here", 1, "tagging", 1, settings=served))

    retag(project_of(server, min_score=0.01))
    assert revised(server) == sport(documents)
    assert all(len(json.loads(tag["top"])) == 2 for tag in entries(server.client, REVISIONS))


def test_what_cannot_be_done_is_said(server):
    with pytest.raises(ConfigError, match="no live model"):
        retag(project_of(server))
    with pytest.raises(ConfigError, match="--since cannot read 'Tuesday'"):
        retag(project_of(server), "Tuesday")


def test_killed_at_random_moments_it_resumes_and_doubles_nothing(
    server, redis_server, archive, cli, monkeypatch
):
    documents, rng = archive(make_news(1500, seed=1)), random.Random(0)
    monkeypatch.setenv("TAGTIDE_BATCH_SIZE", "1")
    arguments = ["retag", "--redis", redis_server.url, "--stream", "news", "--json"]
    for _ in range(3):
        some_more = server.client.xlen(REVISIONS) + rng.randrange(40, 100)
        with subprocess.Popen([sys.executable, "-m", "tagtide", *arguments]) as running:
            wait_until(lambda: server.client.xlen(REVISIONS) >= some_more)  # noqa: B023
            running.kill()

    last = json.loads(cli(*arguments).stdout)

    assert revised(server) == sport(documents)
    assert last["resumed_after"] > 100
    assert last["resumed_after"] + last["documents"] == len(documents)


def test_a_precision_that_is_not_shown_to_hold_does_not_blank_the_archive(server, archive):
    archive(make_news(5, seed=1))
    with pytest.raises(ConfigError, match="too few audits"):
        retag(project_of(server, precision=0.9))
    assert not revised(server)
