"""Models that release 0.1.0 trained on made-up news, with the tags that it gave."""

import json
from pathlib import Path

import pytest

import tagtide

FOLDER = Path(__file__).parents[1] / "fixtures" / "0.1.0"


def rows(name):
    return [json.loads(line) for line in (FOLDER / name).read_text("utf-8").splitlines()]


@pytest.mark.parametrize("then", rows("tags.jsonl"), ids=lambda row: row["model"])
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_released_model_gives_the_same_tags(then, saved_again):
    model = tagtide.load(FOLDER / f"{then['model']}.model")
    assert model.version == then["version"]
    if saved_again:
        model = tagtide.Model.from_bytes(model.to_bytes())
    tags = model.tag([tagtide.Document(**fields) for fields in rows("documents.jsonl")])
    assert [[tag.label, tag.score, tag.reason] for tag in tags] == [
        [label, pytest.approx(score, abs=1e-4), reason] for label, score, reason in then["tags"]
    ]
