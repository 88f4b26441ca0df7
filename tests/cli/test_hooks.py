"""The reference's own example of a command, a format, a field and an output, installed."""

import json
import os
import subprocess
import sys

import pytest

from tagtide.runtime.settings import load_settings
from tests.support.markdown import code_blocks
from tests.support.packages import declare

(EXAMPLE,) = code_blocks("plugin-reference.md", "Commands, formats, fields and outputs")
SHADOWED = """
from tagtide.plugin import hookimpl

@hookimpl
def register_commands():
    return {"status": print}
"""


@pytest.fixture(autouse=True)
def _installed(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", declare(tmp_path, "desk", EXAMPLE), prepend=os.pathsep)


def test_all_are_listed(cli, tmp_path):
    declare(tmp_path, "shadowed", SHADOWED)
    found = json.loads(cli("plugins", "--json").stdout)
    kinds = ("commands", "formats", "fields", "outputs")
    ours = [[each["name"] for each in found[kind] if each["plugin"] == "desk"] for kind in kinds]
    assert ours == [["flash"], ["wire"], ["city"], ["desk"]]
    assert "a built-in command has that name" in found["broken"][0]["error"]
    lines = [" ".join(line.split()) for line in cli("plugins").stdout.splitlines()]
    assert "command flash desk-package Send one headline." in lines


def test_a_command_has_the_servers_flags_and_settings(cli, redis_server, tmp_path):
    assert "--redis" in cli("flash", "--help").stdout
    config = tmp_path / "tagtide.toml"
    config.write_text(f'redis = "{redis_server.url}"\nstream = "other"\ntitle_field = "headline"')
    cli("--config", config, "flash", "央行降息", "--stream", "news")
    assert redis_server.client.xrange("news")[0][1] == {b"headline": "央行降息".encode()}
    redis_server.kill()
    assert "cannot reach" in cli("flash", "央行降息", "--config", config, ok=False).stderr


def test_an_unknown_command_is_still_a_usage_error(cli):
    assert "No such command" in cli("flush", ok=False).stderr


def test_a_command_whose_plugin_is_broken_says_why(cli, tmp_path):
    declare(tmp_path, "crashing", "import absent_library")
    assert "absent_library" in cli("crash", ok=False).stderr
    cli("flash", "--help")


@pytest.mark.parametrize("arguments", [["--help"], ["status", "--help"]])
def test_help_loads_no_plugin(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "tagtide", *arguments]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imported
    assert "pluggy" not in imported
    assert "numba" not in imported


def test_checking_a_plugin_with_no_stage_says_so(cli):
    assert "no stage or chain to check" in cli("plugin", "check", "desk", ok=False).stderr


def test_a_format_a_field_and_an_output_meet_in_a_tagged_file(cli, model_file, tmp_path):
    (tmp_path / "day.wire").write_text("上海|央行利率\n|足球联赛\n", "utf-8")
    printed = cli("tag", model_file, "--input", tmp_path / "day.wire", "--json").stdout
    tags = list(map(json.loads, printed.splitlines()))
    assert [(t["label"], t.get("desk")) for t in tags] == [("财经", "上海/财经"), ("体育", None)]


def test_a_field_and_an_output_meet_on_the_stream(cli, model_file, redis_server):
    redis_server.client.xadd("news", {"text": "央行利率", "city": "上海"})
    cli("run", "--model", model_file, "--burst", "--redis", redis_server.url, "--stream", "news")
    assert redis_server.client.xrange("{news}:labels")[0][1][b"desk"].decode() == "上海/财经"


def test_a_command_reaches_the_private_server_by_default(cli, private_server):
    cli("flash", "央行降息")
    assert load_settings().connect().client.xlen("tagtide") == 1
