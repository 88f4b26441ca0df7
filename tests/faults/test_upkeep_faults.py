"""Renames, merges and erasures under load, with kills at random moments."""

import multiprocessing
import os
import random
import signal
import time
from contextlib import suppress

from tagtide import Document
from tagtide.operations import forgetting, history, labelling, topics
from tagtide.operations.topic_list import list_topics
from tagtide.store.labels import topic_sizes
from tagtide.store.pool import read_pool
from tests.support.live import human_labels, project_of, retrain_here, send
from tests.support.news import make_news
from tests.support.servers import entries
from tests.support.workers import LABELS, assert_each_once

SECRETS = [Document(f"疫苗医院 secret{number}", label="健康") for number in range(200)]


def keep_up(project, seed):
    rng = random.Random(seed)
    while True:
        names = {topic.name for topic in list_topics(project)}
        if "科技" not in names:
            history.undo(project, history.last_change(project).id)
        elif (turn := rng.randrange(3)) == 0:
            topics.rename(project, *(("财经", "经济") if "财经" in names else ("经济", "财经")))
        elif turn == 1:
            topics.merge(project, "科技", "体育")
        else:
            forgetting.forget(project, documents=[rng.choice(SECRETS)])


def test_each_change_is_whole_or_absent_and_each_input_gets_one_tag(
    server, redis_server, start_run, news
):
    project, rng = project_of(server), random.Random(0)
    labelling.learn(project, news + SECRETS)
    retrain_here(server)
    daemon = start_run("--redis", redis_server.url, "--stream", "news", "--workers", 2).ready()
    sources = send(server, SECRETS)
    for turn in range(20):
        sources += send(server, make_news(100, seed=turn))
        server.client.xadd("{news}:feedback", {"text": f"央行{turn}", "label": "财经"})
        before = server.client.hmget("{news}:learning", "topics")
        editor = multiprocessing.get_context("fork").Process(target=keep_up, args=(project, turn))
        editor.start()
        daemon.until(lambda: server.client.hmget("{news}:learning", "topics") != before)  # noqa: B023
        time.sleep(rng.random() * 0.05)  # the random moment
        editor.kill()
        editor.join()
        assert editor.exitcode == -signal.SIGKILL
        server.client.delete("{news}:lease")  # as it would lapse
        if turn % 4 == 0:
            with suppress(ProcessLookupError):
                os.kill(rng.choice(daemon.until(daemon.workers)), signal.SIGKILL)
    assert_each_once(server.client, sources)
    assert {tag["label"] for tag in entries(server.client, LABELS)} <= {
        "",
        "体育",
        "科技",
        "健康",
        "财经",
        "经济",
    }

    daemon.stop()
    project.catch_up()
    labels, sizes = human_labels(server), topic_sizes(server)
    forgotten = {each.text for each in SECRETS} - labels.keys()
    assert 0 < len(forgotten) == server.client.hlen("{news}:forgotten")
    assert forgotten.isdisjoint(each.text for each in read_pool(server).values())
    assert len(labels) == sum(sizes.values()) == len(news) + len(SECRETS) + 20 - len(forgotten)
    assert sizes["体育"] + sizes.get("科技", 0) == 60
    assert sorted(sizes.get(name, 0) for name in ("财经", "经济")) == [0, 50]
