"""What `tag` and `eval` give at a precision, and with a plugin's fields."""

import csv
import json
import os

import pytest

from tests.support.packages import declare

PLUGIN = """
from tagtide.plugin import hookimpl

@hookimpl
def register_outputs():
    return {NAME: lambda documents, tags: [VALUE for d, t in zip(documents, tags)]}
"""


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def read_table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def with_plugin(folder, name, value):
    site = declare(folder, "extra", PLUGIN.replace("NAME", repr(name)).replace("VALUE", value))
    return os.environ | {"PYTHONPATH": os.pathsep.join([site, os.environ.get("PYTHONPATH", "")])}


def test_a_plugins_field_is_in_every_form(cli, model_file, tmp_path):
    variables = with_plugin(tmp_path, "desk", "t.label and f'{t.label}{len(d.text)}'")
    command = "tag", model_file, "足球联赛", "。"
    tags = objects(cli(*command, "--json", env=variables))
    assert (tags[0]["desk"], list(tags[1])) == ("体育4", ["id", "label", "score", "reason"])
    assert "desk: 体育4" in cli(*command, env=variables).stdout
    cli(*command, "-o", tmp_path / "out.csv", env=variables)
    assert [row["desk"] for row in read_table(tmp_path / "out.csv")] == ["体育4", ""]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("label", "'x'", "already has"), ("desk", "1", "a string"), ("desk", "1 / 0", "by zero")],
)
def test_a_faulty_output_is_named(cli, model_file, tmp_path, name, value, cause):
    done = cli("tag", model_file, "足球", env=with_plugin(tmp_path, name, value), ok=False)
    assert "extra-package" in done.stderr
    assert cause in done.stderr
