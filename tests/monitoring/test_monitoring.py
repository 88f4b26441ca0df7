"""The real daemon, as systemd, Prometheus and `status` see it."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.servers import wait_until
from tests.support.workers import add_news

ROOT = Path(__file__).parents[2]


class Daemon:
    def __init__(self, running):
        self._running, self.process = running, running.process

    def logged(self, event):
        def find():
            lines = map(json.loads, self._running.log.split("\n")[:-1])
            return [line for line in lines if line["event"] == event]

        return self._running.until(find)

    @property
    def address(self):
        return urlsplit(self.logged("listening")[0]["metrics"])

    def get(self, path):
        connection = http.client.HTTPConnection(self.address.netloc, timeout=60)
        connection.request("GET", path)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = [sample for family in families for sample in family.samples]
        wanted = (f"tagtide_{name}", labels | {"stream": "news"})
        return next((s.value for s in samples if (s.name, s.labels) == wanted), None)


def probe(port):
    """The exit status of the image's health check."""
    check = json.loads(re.search(r'CMD (\["python.*)', (ROOT / "deploy/Dockerfile").read_text())[1])
    variables = os.environ | {"TAGTIDE_METRICS": str(port)}
    return subprocess.run([sys.executable, *check[-2:]], env=variables).returncode


@pytest.fixture
def start_daemon(start_run):
    """With the default `metrics` setting."""

    def start(*arguments, **variables):
        variables["TAGTIDE_METRICS"] = ""
        return Daemon(start_run("--stream", "news", *arguments, env=variables))

    return start


def test_metrics_are_summed_over_workers_and_outlast_them(
    start_daemon, start_server, model_file, model, cli
):
    redis = start_server(password="hunter2-secret")
    url = f"redis://:hunter2-secret@127.0.0.1:{redis.port}"
    daemon = start_daemon("--redis", url, "--model", model_file, "--workers", 2)
    victim = wait_until(lambda: daemon.logged("serving")[1:])[0]["worker"]
    add_news(redis.client, 600)
    redis.client.xadd("news", {"text": "qzxvkj"})
    redis.client.xadd("news", {"colour": "red"})
    wait_until(lambda: daemon.metric("latency_seconds_count") == 601)
    wait_until(lambda: daemon.metric("dead_letters_total") == 1)

    os.kill(victim, signal.SIGKILL)
    wait_until(lambda: daemon.metric("worker_restarts_total") == 1)
    add_news(redis.client, 120)
    wait_until(lambda: daemon.metric("latency_seconds_count") == 721)
    wait_until(lambda: daemon.metric("workers") == 2)

    assert daemon.metric("labels_total") == redis.client.xlen("{news}:labels") == 721
    assert daemon.metric("abstentions_total") == daemon.metric("stream_entries", kind="dead") == 1
    assert daemon.metric("backlog") == 0
    assert daemon.metric("model_info", model=model.version) == 1
    assert 0 < daemon.metric("latency_seconds_sum") / 721 < 300

    page = daemon.get("/metrics")[1]
    status = cli("status", "--redis", url, "--stream", "news", "--json").stdout
    assert "hunter2" not in page + status
    assert json.loads(status)["model"] == model.version
    subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)

    served = set(re.findall(r"# TYPE tagtide_(\w+)", page))
    alerts = (ROOT / "deploy/alerts.yaml").read_text()
    assert set(re.findall(r"tagtide_(\w+)", alerts)) <= served
    for kind in "|".join(re.findall(r'kind=~?"(.+?)"', alerts)).split("|"):
        assert daemon.metric("warning", kind=kind) is not None
    manual = (ROOT / "docs/operations.md").read_text()
    assert [name for name in served if f"`{name}`" not in manual] == []


def test_systemd_and_the_health_check_follow_an_outage(
    start_daemon, redis_server, model_file, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("notify")
        manager.settimeout(120)

        def hear(start):
            heard = [manager.recv(4096).decode()]
            while not heard[-1].startswith(start):
                heard.append(manager.recv(4096).decode())
            return heard

        variables = {"NOTIFY_SOCKET": "notify", "WATCHDOG_USEC": "2000000"}
        daemon = start_daemon("--redis", redis_server.url, "--model", model_file, **variables)
        hear("READY=1")
        assert redis_server.client.xinfo_groups("news")
        hear("STATUS=tagging")
        assert daemon.get("/health") == (200, "tagging\n")

        redis_server.kill()
        hear("STATUS=waiting for the server")
        assert hear("WATCHDOG=1") == ["WATCHDOG=1"]
        assert daemon.get("/health") == (503, "waiting for the server\n")
        assert (daemon.metric("server_up"), daemon.metric("backlog")) == (0, None)

        redis_server.start()
        hear("STATUS=tagging")
        assert (daemon.metric("healthy"), daemon.metric("server_up")) == (1, 1)

        daemon.process.terminate()
        hear("STOPPING=1")
        assert daemon.process.wait(60) == 0


def test_two_daemons_start_on_loopback_and_status_sees_both(
    start_daemon, redis_server, model_file, cli
):
    def status():
        return json.loads(cli("status", *where, "--stream", "news", "--json").stdout)

    where = "--redis", redis_server.url
    trimming = start_daemon(*where, "--model", model_file, TAGTIDE_KEEP_INPUT="0s")
    other = start_daemon(*where, "--model", model_file, "--workers", 2)
    assert trimming.address.hostname == other.address.hostname == "127.0.0.1"
    assert trimming.address.port != other.address.port
    assert other.get("/")[0] == 404

    add_news(redis_server.client, 1200)
    wait_until(lambda: redis_server.client.xlen("{news}:labels") == 1200)
    wait_until(lambda: redis_server.client.xlen("news") <= 100)
    seen = wait_until(lambda: (now := status())["rate"] > 0 and now["workers"] == 3 and now)
    [growth] = [warning for warning in seen["warnings"] if "only grow" in warning]
    assert "keep_labels" in growth
    assert "keep_input" not in growth

    other.process.terminate()
    other.process.wait(60)
    wait_until(lambda: [daemon["pid"] for daemon in status()["daemons"]] == [trimming.process.pid])


def test_a_daemon_with_no_model_is_healthy_whenever_it_has_a_server(start_daemon, redis_server):
    daemon = start_daemon("--redis", redis_server.url)
    wait_until(lambda: daemon.get("/health") == (200, "waiting for a model\n"))
    assert probe(daemon.address.port) == 0
    redis_server.kill()
    wait_until(lambda: daemon.get("/health") == (503, "waiting for the server\n"))
    assert probe(daemon.address.port) == 1
    redis_server.start()
    wait_until(lambda: daemon.get("/health") == (200, "waiting for a model\n"))


def test_retention_without_its_permission_stops_the_start(redis_server, model_file, cli):
    redis_server.client.execute_command("ACL", "SETUSER", "default", "-xtrim")
    redis_server.client.xadd("news", {"text": "央行"})
    arguments = "run", "--redis", redis_server.url, "--stream", "news", "--model", model_file

    refusal = cli(*arguments, ok=False, env=os.environ | {"TAGTIDE_KEEP_DEAD": "1d"}).stderr

    assert "xtrim" in refusal.lower()
    assert redis_server.client.keys() == [b"news"]


def test_a_background_job_that_keeps_failing_shows_in_health(
    start_daemon, redis_server, model_file
):
    daemon = start_daemon(
        "--redis", redis_server.url, "--model", model_file, TAGTIDE_KEEP_DEAD="1d"
    )
    wait_until(lambda: daemon.get("/health") == (200, "tagging\n"))
    redis_server.client.execute_command("ACL", "SETUSER", "default", "-xlen")
    wait_until(lambda: daemon.get("/health") == (503, "failing: retention of {news}:dead\n"))
    assert "permission" in daemon.logged("retention of {news}:dead keeps failing")[0]["cause"]
    redis_server.client.execute_command("ACL", "SETUSER", "default", "+xlen")
    wait_until(lambda: daemon.get("/health") == (200, "tagging\n"))
