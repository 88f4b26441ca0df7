"""What `tag` and `eval` give at a precision, and with a plugin's fields."""

import csv
import json
import os
import random

import pytest

import tagtide
from tagtide import Document
from tests.support.news import TOPICS, make_news, write_jsonl
from tests.support.packages import declare

PLUGIN = """
from tagtide.plugin import hookimpl

@hookimpl
def register_outputs():
    return {NAME: lambda documents, tags: [VALUE for d, t in zip(documents, tags)]}
"""


def partly_hopeless(seed):
    """A third of the stories mix two topics evenly, and have either as their label."""
    rng, news = random.Random(seed), make_news(200, seed)
    pairs = [rng.sample(news, 2) for _ in range(400)]
    mixed = [Document(f"{a.text} {b.text}", label=rng.choice([a, b]).label) for a, b in pairs]
    return news + mixed


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def read_table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def with_plugin(folder, name, value):
    site = declare(folder, "extra", PLUGIN.replace("NAME", repr(name)).replace("VALUE", value))
    return os.environ | {"PYTHONPATH": os.pathsep.join([site, os.environ.get("PYTHONPATH", "")])}


def test_a_precision_is_held_by_being_unsure(cli, tmp_path):
    model, test = tmp_path / "m", write_jsonl(tmp_path / "test.jsonl", partly_hopeless(2))
    tagtide.train(partly_hopeless(1)).save(model)
    (plain,) = objects(cli("eval", model, test, "--json"))
    (cut,) = objects(cli("eval", model, test, "--json", "--precision", 0.96))
    assert plain["precision"] < 0.92 < 0.95 < cut["precision"]
    assert 0.5 < cut["coverage_share"] < plain["coverage_share"]
    assert cut["calibration"] == plain["calibration"]

    tags = objects(cli("tag", model, "-i", test, "--json", "--precision", 0.96))
    unsure = [each for each in tags if not each["label"]]
    assert len(unsure) == cut["abstained"] == sum("guess" in each for each in tags)
    assert all(each["reason"] == "unsure" and each["guess"] in TOPICS for each in unsure)
    cli("tag", model, "-i", test, "-o", tmp_path / "out.csv", "--precision", 0.96)
    guesses = [row["predicted_guess"] for row in read_table(tmp_path / "out.csv")]
    assert guesses == [each.get("guess", "") for each in tags]


def test_a_precision_that_the_labels_cannot_show_publishes_nothing(cli, model_file):
    done = cli("tag", model_file, "足球联赛", "--precision", 0.999)
    assert done.stdout.split("\t")[1] == ""
    assert "guess: 体育" in done.stdout
    assert "more labels" in done.stderr
    assert "precision" in cli("tag", model_file, "足球", "--precision", 95, ok=False).stderr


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
