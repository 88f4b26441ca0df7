"""A project that starts from a topic list."""

import json
import os

import pytest

from tagtide import TagtideError
from tagtide.chain.identity import fingerprints
from tagtide.corpus import TopicRow
from tagtide.monitoring.overview import learning_overview
from tagtide.operations.forgetting import forget
from tagtide.operations.review import questions
from tagtide.operations.topics import declare
from tagtide.plugin import Teacher, stage
from tagtide.retraining.teachers import teacher_record
from tagtide.store.labelling import store_labels
from tagtide.store.pool import Bounds, add_to_pool
from tagtide.store.standing import read_standing, remember
from tagtide.store.versions import find_version
from tests.support.live import project_of, retrain_here, send, tag_waiting
from tests.support.packages import declare as declare_plugin
from tests.support.packages import lend_stages
from tests.support.servers import entries
from tests.support.topics import USUAL, listed, stories, unlabeled
from tests.support.workers import LABELS

NEWS = stories(400, seed=1)
_STUCK = """
import os, pathlib, time
from tagtide.plugin import Teacher, hookimpl

class Stuck(Teacher):
    def advise(self, brief):
        while not pathlib.Path(os.environ["RELEASE_FILE"]).exists():
            time.sleep(0.05)
        raise OSError("the line is down")

@hookimpl
def register_stages():
    return {"stuck": Stuck}
"""


class Studious(Teacher):
    """Notes how often it has had to study each of the first hundred documents."""

    def advise(self, brief):
        new = [key for key in brief.keys[:100] if not brief.memory.get(key)]
        brief.memory.keep(dict.fromkeys(new, b"seen") | {"last": b"%d" % len(new)})
        return stage(Teacher, "keywords").advise(brief)


@pytest.fixture(autouse=True)
def _own_teacher(monkeypatch):
    lend_stages(monkeypatch, studious=Studious)


@pytest.fixture
def project(server):
    project = project_of(server)
    declare(project, [TopicRow(name, tuple(words)) for name, words in listed().items()], "import")
    return project


@pytest.fixture
def flags(redis_server):
    return "--redis", redis_server.url, "--stream", "news"


def share_right(tags, documents):
    return sum(t["label"] == d.label for t, d in zip(tags, documents, strict=True)) / len(tags)


def test_a_burst_learns_from_the_backlog_and_tags_all_of_it(server, project, flags, cli):
    cli("run", "--burst", *flags)  # with no news yet, of the keywords alone
    send(server, unlabeled(NEWS))
    cli("run", "--burst", *flags)
    assert share_right(entries(server.client, LABELS), NEWS) > 0.95
    status = json.loads(cli("status", "--json", *flags).stdout)
    assert (status["teacher"], status["human_labels"], status["accuracy"]) == ("keywords", 0, None)
    assert "Suggested keywords for golf" in cli("topics", *flags).stdout

    send(server, unlabeled(stories(400, 2, ["jobs"])))
    tag_waiting(server)
    first = json.loads(cli("topics", "suggest", "--json", *flags).stdout.splitlines()[0])
    assert set(first["examples"]) <= {each.text for each in stories(400, 2, ["jobs"])}


def test_review_works_before_there_is_a_model(server, project):
    send(server, unlabeled(NEWS))
    assert len(questions(project, 5).documents) == 5


def test_on_a_slow_stream_it_starts_from_the_keywords_and_improves(
    server, project, flags, start_run
):
    send(server, unlabeled(NEWS[:4]))
    daemon = start_run(*flags)
    daemon.until(lambda: server.client.xlen(LABELS) == 4)
    send(server, unlabeled(NEWS[4:]))
    daemon.until(lambda: find_version(server).unlabeled == len(NEWS))


def test_tagging_does_not_wait_for_a_teacher_and_status_names_its_failure(
    server, project, flags, start_run, cli, monkeypatch, tmp_path
):
    site = declare_plugin(tmp_path / "site", "stuck", _STUCK)
    monkeypatch.setenv("PYTHONPATH", site, prepend=os.pathsep)
    monkeypatch.setenv("RELEASE_FILE", str(tmp_path / "release"))
    send(server, unlabeled(NEWS))
    daemon = start_run(*flags, "--teacher", "stuck")
    daemon.until(lambda: server.client.xlen(LABELS) == len(NEWS))
    assert share_right(entries(server.client, LABELS), NEWS) > 0.95
    (tmp_path / "release").touch()
    daemon.until(lambda: learning_overview(server).teacher_error)
    assert "the line is down" in cli("status", *flags).stdout
    standing = read_standing(server)
    assert find_version(server).inputs.teacher == standing.teacher  # so no round follows at once


def test_a_teacher_remembers_documents_until_they_are_forgotten(server, project):
    def memory():
        return server.client.hgetall("{news}:teacher")

    remember(server, "teacher", teacher_record("studious"))
    send(server, unlabeled(NEWS))
    retrain_here(server)
    assert retrain_here(server).outcome == "kept"
    assert (len(memory()), memory()[b"studious:last"]) == (101, b"0")

    key, document = min(zip(fingerprints(NEWS).tolist(), NEWS, strict=True), key=lambda p: p[0])
    assert b"studious:%d" % key in memory()
    forget(project, documents=[document])
    assert b"studious:%d" % key not in memory()


def test_what_a_teacher_has_worked_on_outlasts_the_pool(server, project):
    remember(server, "teacher", teacher_record("studious"))
    send(server, unlabeled(NEWS))
    retrain_here(server)
    server.client.delete("{news}:pool")
    add_to_pool(server, unlabeled(stories(400, seed=5)), Bounds(20_000, 1 << 25))
    retrain_here(server)
    assert find_version(server).unlabeled == 1600 + 100


def test_a_teacher_that_is_not_installed_here_gives_way_to_the_keywords(server, project):
    remember(server, "teacher", '{"name": "elsewhere"}')
    assert retrain_here(server).outcome == "promoted"
    assert "'elsewhere'" in learning_overview(server).teacher_error


def test_keywords_do_not_replace_the_model_of_a_teacher_that_fails(server, project, monkeypatch):
    remember(server, "teacher", teacher_record("studious"))
    send(server, unlabeled(NEWS))
    live = retrain_here(server).model
    monkeypatch.setattr(Studious, "advise", lambda self, brief: 1 / 0)
    with pytest.raises(TagtideError, match="the teacher 'studious' failed"):
        retrain_here(server)
    assert read_standing(server).live == live


def test_a_first_model_of_labels_knows_what_in_the_backlog_fits_no_topic(server):
    strangers = stories(1200, 2, ["jobs"])
    store_labels(server, stories(100, 3, USUAL))
    send(server, unlabeled(NEWS + strangers))
    first = retrain_here(server)
    assert [each.recipe for each in first.candidates] == ["human-only"]
    assert first.inputs != read_standing(server).inputs
    reasons = [tag.get("reason") for tag in tag_waiting(server)[len(NEWS) :]]
    assert reasons.count("none of the topics") > 0.9 * len(strangers)
