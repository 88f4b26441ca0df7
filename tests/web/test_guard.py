import os
import subprocess
import sys
import time

import pytest
import requests

from tagtide.web.access import Power, Tokens
from tagtide.web.app import endpoints
from tests.support.packages import declare

# Written out, so that a new route is for the full token alone until someone says otherwise here.
FOR_ANY = {"GET /", "GET /v1/openapi.json", "GET /static/{name}.js"}
FOR_TAGGING = {"POST /v1/tag", "POST /v1/explain", "GET /try", "POST /try"}
FOR_REVIEWING = {
    *("GET /review", "POST /review", "GET /v1/topics"),
    *("POST /v1/review", "POST /v1/answers", "POST /v1/answers/undo"),
}
PLUGIN = """
from tagtide.plugin import hookimpl

@hookimpl
def register_fields():
    return ["site"]

@hookimpl
def register_outputs():
    return {"desk": lambda docs, tags: [f"{d.field('site')}/{t.label}" for d, t in zip(docs, tags)]}
"""


def statuses(site, token, **options):
    routes = {f"{each.method} {each.path}" for each in endpoints()}
    assert len(routes) > 45
    return {route: site.request(*route.split(), token, **options).status_code for route in routes}


def signed_in(site, token):
    return site.request("GET", f"/?token={token}", None).headers["set-cookie"].partition(";")[0]


@pytest.mark.parametrize("token", [None, "wrong", "token-for-al", "é"])
def test_every_route_is_refused_without_a_valid_token(site, token):
    assert set(statuses(site, token).values()) == {401}
    for path in ("/sign-in", "/sign-out", "/nowhere"):
        assert site.request("POST", path, token).status_code == 401


def test_every_route_is_refused_with_too_weak_a_token(site):
    for token, allowed in ((site.tag_token, FOR_TAGGING), (site.review_token, FOR_REVIEWING)):
        browser = {"Cookie": signed_in(site, token), "Origin": site.url}
        for found in (statuses(site, token), statuses(site, None, headers=browser)):
            assert {route for route, status in found.items() if status != 403} == allowed | FOR_ANY
            assert 401 not in found.values()


def test_the_link_leaves_a_guarded_cookie_and_no_token_in_the_address(site):
    response = site.request("GET", f"/review?audit=1&token={site.token}", None)
    assert (response.status_code, response.headers["location"]) == (303, "/review?audit=1")
    cookie = response.headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert site.token not in cookie
    elsewhere = site.request("GET", f"//example.invalid?token={site.token}", None)
    assert elsewhere.headers["location"] == "/"
    assert site.request("GET", f"/v1/status?token={site.token}", None).status_code == 401


def test_a_cookie_expires_and_cannot_be_extended():
    tokens = Tokens("secret")
    fresh, stale = (tokens.cookie_for(b"secret", str(int(time.time()) + s)) for s in (60, -60))
    assert tokens.power_of_cookie(fresh) == Power.ALL
    assert not tokens.power_of_cookie(stale)
    assert not tokens.power_of_cookie(f"{fresh.split('.')[0]}.{stale.split('.')[1]}")
    assert not Tokens("changed").power_of_cookie(fresh)


def test_other_origins_and_unknown_hosts_are_refused(site):
    def add(token, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return site.request("POST", "/v1/topics", token, headers, json={"name": "a"}).status_code

    cookie = signed_in(site, site.token)
    assert add(site.token, Host="example.invalid") == 400
    assert add(site.token, Origin="http://example.invalid") == 403
    assert add(None, Cookie=cookie, Origin="http://127.0.0.1:1") == 403
    assert add(None, Cookie=cookie, Origin="null") == 403
    assert add(None, Cookie=cookie, Origin=site.url, Sec_Fetch_Site="same-site") == 403
    assert add(None, Cookie=cookie) == 401
    assert site.get("topics")["total"] == 0
    assert add(None, Cookie=cookie, Origin=site.url) == 200


def test_pages_allow_no_inline_script_and_nothing_from_elsewhere(site):
    for token in (site.token, None):
        policy = site.request("GET", "/", token).headers["content-security-policy"]
        assert "default-src 'none'; script-src 'self';" in policy
        assert "unsafe" not in policy


def test_a_body_over_the_limit_is_refused_whether_or_not_its_length_is_given(site):
    body = b" " * ((1 << 20) + 1)
    for data in (body, iter([body])):
        response = site.request("POST", "/v1/topics", data=data)
        assert response.status_code == 413
        assert "1 MiB" in response.json()["error"]


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b'{"documents": ["a.csv"]}', b'{"documents": [{"text": "\xff"}]}']
)
def test_a_bad_body_is_named_in_json(site, body):
    response = site.request("POST", "/v1/tag", data=body)
    assert response.status_code == 400
    assert "not valid" in response.json()["error"]


def test_no_request_names_a_file_or_a_chain_for_the_server_to_open(site, tmp_path):
    own = tmp_path / "labelled.csv"
    own.write_text("text,label\nthe server's own,a\n")
    assert "tagtide-" not in site.upload("labels/import", str(own), b"")["error"]
    assert site.get("labels")["total"] == 0
    site.upload("labels/import", f"../..{own}", b"text,label\nuploaded,a\n")
    assert "own" in own.read_text()
    assert site.request("POST", "/v1/models/retrain", json={"chain": str(own)}).status_code == 400
    assert site.request("GET", "/static/%2e%2e/app.py").status_code == 404


def test_the_command_serves_a_file_with_no_redis_and_logs_no_token(
    model_file, model, tmp_path, monkeypatch
):
    command = [sys.executable, "-m", "tagtide", "serve", "--port", "0", "--model", model_file]
    command += ["--redis", f"unix://{tmp_path}/absent.sock"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    monkeypatch.setenv("PYTHONPATH", declare(tmp_path, "desks", PLUGIN), prepend=os.pathsep)
    with subprocess.Popen(command, **pipes) as process:
        try:
            link = process.stdout.readline().strip()
            url, _, token = link.partition("?token=")
            assert url.startswith("http://127.0.0.1:")
            assert "Try a text" in requests.Session().get(link).text
            bearer, body = (
                {"Authorization": f"Bearer {token}"},
                {"documents": [{"text": "央行", "site": "a"}]},
            )
            (tag,) = requests.post(f"{url}v1/tag", json=body, headers=bearer).json()["tags"]
            assert (tag["label"], tag["model"], tag["desk"]) == ("财经", model.version, "a/财经")
            assert requests.get(f"{url}v1/status", headers=bearer).status_code == 404
        finally:
            process.terminate()
        log = process.communicate()[1]
    assert process.returncode == 0
    assert "serving" in log
    assert token not in log


def test_a_short_token_is_refused_where_others_can_call(cli, model_file, monkeypatch):
    monkeypatch.setenv("TAGTIDE_TOKEN", "short")
    arguments = "--port", 0, "--model", model_file, "--allow-host", "tags.example.invalid"
    assert "at least 16" in cli("serve", *arguments, ok=False).stderr
