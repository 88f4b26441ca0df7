import json
import os

import pytest

from tests.support.news import write_jsonl
from tests.support.packages import declare

STAGE = """
from typing import Annotated, Literal
from msgspec import Meta
from tagtide.plugin import Tokenizer, hookimpl

class Words(Tokenizer):
    "Words between spaces."
    side: Literal["left", "right"]
    limit: Annotated[int, Meta(ge=1)] = 5

    def split(self, text):
        return text.split()[: self.limit]

@hookimpl
def {hook}():
    return {{{name!r}: Words}}
"""


@pytest.fixture
def _strangers(tmp_path, monkeypatch):
    declare(tmp_path, "sound", STAGE.format(hook="register_stages", name="words"))
    declare(tmp_path, "misspelt", STAGE.format(hook="register_stage", name="other"))
    for plugin in ("first", "second"):
        declare(tmp_path, plugin, STAGE.format(hook="register_stages", name="twin"))
    monkeypatch.setenv(
        "PYTHONPATH", declare(tmp_path, "crashing", "import absent_library"), prepend=os.pathsep
    )


pytestmark = pytest.mark.usefixtures("_strangers")


def test_json_lists_stages_with_their_options_and_what_is_broken(cli):
    found = json.loads(cli("plugins", "--json").stdout)
    (words,) = [stage for stage in found["stages"] if stage["name"] == "words"]
    assert words == {
        "name": "words",
        "kind": "tokenizer",
        "description": "Words between spaces.",
        "plugin": "sound",
        "package": "sound-package",
        "options": [
            {"name": "normalize", "type": "bool", "required": False, "default": True},
            {"name": "side", "type": '"left" | "right"', "required": True, "default": None},
            {"name": "limit", "type": "int >= 1", "required": False, "default": 5},
        ],
    }
    assert "default" in [chain["name"] for chain in found["chains"]]
    errors = {broken["package"]: broken["error"] for broken in found["broken"]}
    assert "absent_library" in errors["crashing-package"]
    assert "register_stage" in errors["misspelt-package"]
    assert "both register a tokenizer 'twin'" in errors["first-package"]


def test_the_table_shows_the_same(cli):
    lines = [" ".join(line.split()) for line in cli("plugins").stdout.splitlines()]
    assert "tokenizer words sound-package normalize bool true" in lines
    assert "limit int >= 1 5" in lines
    assert any("crashing-package" in line and "absent_library" in line for line in lines)


def test_a_broken_plugin_fails_only_the_chains_that_use_it(cli, news, tmp_path):
    train = ["train", write_jsonl(tmp_path / "news.jsonl", news), "-o", tmp_path / "news.model"]
    cli(*train)
    assert "misspelt-package" in cli(*train, "--set", "tokenizer=other", ok=False).stderr


def test_checking_a_broken_package_gives_its_error(cli):
    report = json.loads(cli("plugin", "check", "Crashing_Package", "--json", ok=False).stdout)
    assert (report["passed"], report["failed"]) == (0, 1)
    assert "absent_library" in report["checks"][0]["failure"]


def test_a_stage_is_checked_with_the_options_given(cli):
    assert "words passed all" in cli("plugin", "check", "words", "--set", "side=left").stdout
