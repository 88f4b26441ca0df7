"""What a daemon refuses or explains as it starts."""

import json
import socket

import pytest

import tagtide
from tagtide.errors import ServerError
from tagtide.monitoring import endpoint
from tagtide.runtime.log import configure_logging
from tagtide.transport.inspection import refuse_eviction
from tests.support.news import make_news
from tests.support.servers import entries
from tests.support.workers import LABELS, add_news, assert_each_once


@pytest.fixture
def run(redis_server, start_run):
    return lambda *arguments, **variables: start_run(
        "--redis", redis_server.url, "--stream", "news", *arguments, env=variables
    )


@pytest.fixture(scope="module")
def other_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("other") / "other.model"
    tagtide.train(make_news(5, seed=2)).save(path)
    return path


def test_a_daemon_that_would_tag_differently_is_refused_before_it_changes_anything(
    run, redis_server, model_file, model
):
    first = run("--model", model_file).ready()
    before = set(redis_server.client.keys())

    second = run(TAGTIDE_TEXT_FIELD="body")

    assert second.wait() == 1
    for said in (f"pid {first.process.pid}", model.version, "'text', not 'body'", "--rolling"):
        assert said in second.log
    assert set(redis_server.client.keys()) == before


def test_a_rolling_change_is_possible_and_shown_until_it_is_over(
    run, redis_server, model_file, other_model, cli
):
    def warnings():
        where = "--redis", redis_server.url, "--stream", "news"
        return str(json.loads(cli("status", *where, "--json").stdout)["warnings"])

    old = run("--model", model_file).ready()
    run("--model", other_model, "--rolling").ready()
    assert run("--model", other_model, "--burst").wait() == 0
    assert "tags differently" in warnings()

    old.stop()

    assert "tags differently" not in warnings()
    assert_each_once(redis_server.client, add_news(redis_server.client, 20))
    served = {tag["model"] for tag in entries(redis_server.client, LABELS)}
    assert served == {tagtide.load(other_model).version}


def test_a_daemon_that_was_killed_refuses_nobody(run, model_file, other_model):
    run("--model", model_file).ready().close()
    assert run("--model", other_model, "--burst").wait() == 0


def test_starting_at_the_beginning_of_a_tagged_stream_says_why_it_does_not(
    run, redis_server, model_file
):
    sources = add_news(redis_server.client, 3)
    daemons = []
    for start in (["--start", "beginning"], ["--start", "beginning"], []):
        daemons.append(run("--model", model_file, "--burst", *start))
        assert daemons[-1].wait() == 0
    assert ["tagtide retag" in daemon.log for daemon in daemons] == [False, True, False]
    assert_each_once(redis_server.client, sources)


def test_a_metrics_port_that_was_named_is_never_swapped_for_another(run, model_file):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        daemon = run("--model", model_file, "--metrics", taken.getsockname()[1])
        assert daemon.wait() == 1
    assert "already in use" in daemon.log


def test_a_default_metrics_port_that_is_taken_is_logged(monkeypatch, capsys):
    configure_logging("warning")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(endpoint, "DEFAULT_PORT", taken.getsockname()[1])
        endpoint.listen("").server_close()
    assert "is taken" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("policy", "denied", "refusal"),
    [
        ("noeviction", ["-info"], None),
        ("allkeys-lru", ["-info"], "allkeys-lru"),
        ("noeviction", ["-info", "-config"], "does not answer INFO.*--allow-eviction"),
    ],
)
def test_a_server_is_not_taken_to_keep_labels_for_want_of_info(server, policy, denied, refusal):
    server.client.config_set("maxmemory-policy", policy)
    server.client.execute_command("ACL", "SETUSER", "default", *denied)
    if refusal:
        with pytest.raises(ServerError, match=refusal):
            refuse_eviction(server)
    else:
        refuse_eviction(server)
