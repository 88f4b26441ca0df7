import re
import subprocess
from pathlib import Path

import pytest

from tagtide.errors import ConfigError, ServerError
from tagtide.redis.address import parse_address
from tagtide.redis.server import connect
from tagtide.transport.permissions import check_worker_permissions
from tests.support.servers import free_port
from tests.support.workers import DEAD, LABELS, add_news, assert_each_once, pending, published

SECRET = "hunter2"


def grant_documented_permissions(client, *changes):
    manual = (Path(__file__).parents[2] / "docs/configuration.md").read_text("utf-8")
    rules = re.search(r"ACL SETUSER tagtide (.*?)```", manual, re.DOTALL)[1]
    words = [word.strip("'") for word in rules.replace("PASSWORD", SECRET).split() if word != "\\"]
    client.execute_command("ACL SETUSER", "tagtide", *words, *changes)


@pytest.mark.parametrize(
    ("url", "shown", "nodes"),
    [
        (f"redis://me:{SECRET}@a/2", "redis://a/2", [("a", 6379)]),
        (f"redis://me:x@{SECRET}@a", None, None),
        (f"rediss://[::1]:7?password={SECRET}", "rediss://[::1]:7", [("::1", 7)]),
        (f"unix://:{SECRET}@/run/r.sock?db=1", "unix:///run/r.sock", []),
        (
            f"redis+sentinel://:{SECRET}@a,b:1/m/3",
            "redis+sentinel://a,b:1/m/3",
            [("a", 26379), ("b", 1)],
        ),
    ],
)
def test_a_url_is_shown_without_its_password(url, shown, nodes):
    address = parse_address(url)
    assert SECRET in address.options["password"]
    assert SECRET not in repr(address)
    assert shown is None or (address.shown, address.nodes) == (shown, nodes)


@pytest.mark.parametrize(
    "url",
    [
        *(f"redis://:{SECRET}{mark}x@a" for mark in "/?#"),
        *(f"redis://:123{mark}{SECRET}@a" for mark in "/?#"),
        *(f"redis://:123?{SECRET}=x@a", f"http://:{SECRET}@a", f"redis://a:{SECRET}"),
        *("localhost:6379", "redis://a/zero", "redis+sentinel://a", "redis://a?ssl_ca_certs=x"),
        "redis://a?colour=red",
    ],
)
def test_a_bad_url_is_refused_without_quoting_it(url):
    with pytest.raises(ConfigError) as refusal:
        parse_address(url)
    assert SECRET not in str(refusal.value)


def test_a_url_cannot_switch_off_what_delivery_needs(redis_server, start_worker):
    url = f"{redis_server.url}?protocol=3&decode_responses=true&socket_timeout=0.01"
    sources = add_news(redis_server.client, 3)
    start_worker(url, burst=True).result(60)
    assert_each_once(redis_server.client, sources)


def test_a_wrong_password_or_no_server_is_one_message(start_server, cli, model_file):
    guarded = start_server(password="right")
    url = f"redis://:{SECRET}@127.0.0.1:{guarded.port}"
    said = cli("run", "--model", model_file, "--redis", url, ok=False).stderr
    assert "refused the user name or password" in said
    assert SECRET not in said
    assert len(said.splitlines()) == 1
    guarded.kill()
    with pytest.raises(ServerError, match=f"cannot reach redis://127.0.0.1:{guarded.port}"):
        connect(url, "news")


def test_the_documented_permissions_are_enough(redis_server, cli, model_file, tmp_path):
    client = redis_server.client
    grant_documented_permissions(client)
    sources = add_news(client, 30)
    bad = client.xadd("news", {"no": "text"}).decode()
    client.xgroup_create("news", "tagtide", "0")
    client.xreadgroup("tagtide", "gone", {"news": ">"}, count=3)
    (tmp_path / "password").write_text(f"{SECRET}\n")
    (tmp_path / "c.toml").write_text(
        f'redis = "{redis_server.url}"\nstream = "news"\nusername = "tagtide"\n'
        f'password_file = "{tmp_path}/password"\nmetrics = "off"\nclaim_after = "10ms"'
    )
    said = cli("--config", tmp_path / "c.toml", "run", "--model", model_file, "--burst").stderr
    assert_each_once(client, sources, [bad])
    assert SECRET not in said
    assert "Sent 1 " in cli("dead", "replay", "--config", tmp_path / "c.toml").stdout
    assert client.execute_command("ACL LOG") == []


@pytest.mark.parametrize(
    "command", ["xadd", "xack", "xreadgroup", "xpending", "xclaim", "xrange", "xgroup", "xinfo"]
)
def test_a_missing_permission_is_named(redis_server, command):
    grant_documented_permissions(redis_server.client, f"-{command}")
    server = connect(redis_server.url, "news", "tagtide", SECRET)
    with pytest.raises(ServerError, match=f"permission to run {command.upper()}"):
        check_worker_permissions(server)


@pytest.mark.parametrize("command", ["xadd", "xack", "eval"])
def test_nothing_is_acknowledged_without_permission(redis_server, start_worker, command):
    client = redis_server.client
    add_news(client, 3)
    grant_documented_permissions(client, f"-{command}")
    with pytest.raises(ServerError, match=f"(?i)permission.*{command}"):
        start_worker(redis_server.url, username="tagtide", password=SECRET).result(60)
    assert published(client) == 0
    client.execute_command("ACL SETUSER", "tagtide", f"+{command}")
    start_worker(redis_server.url, burst=True, claim_after=0.01).result(60)
    assert (published(client), pending(client)) == (3, 0)


@pytest.mark.parametrize("key", ["news", LABELS, DEAD])
def test_a_key_of_the_wrong_type_is_named(redis_server, key):
    redis_server.client.lpush(key, "x")
    with pytest.raises(ServerError, match=f"key {re.escape(key)} .* holds a list"):
        connect(redis_server.url, "news")


def test_tls_is_used_and_verified(start_server, start_worker, tmp_path):
    key, certificate, port = tmp_path / "key", tmp_path / "certificate", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test".split()  # noqa: SIM905
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(request, check=True, capture_output=True)
    secured = start_server(
        *("--tls-port", port, "--tls-auth-clients", "no"),
        *("--tls-cert-file", certificate, "--tls-key-file", key),
    )
    sources = add_news(secured.client, 3000)
    url = f"rediss://127.0.0.1:{port}"
    with pytest.raises(ServerError, match="certificate"):
        connect(url, "news")
    for _ in range(20):  # the server's session tickets race the client's first look at the socket
        connect(f"{url}?ssl_ca_certs={certificate}", "news").client.close()
    start_worker(f"{url}?ssl_ca_certs={certificate}", burst=True).result(60)
    assert_each_once(secured.client, sources)
