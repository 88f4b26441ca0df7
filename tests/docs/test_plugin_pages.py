import json
import re

import pytest

import tagtide
from tagtide.chain.catalog import catalog
from tagtide.chain.spec import chain_table, load_chain
from tests.support.markdown import DOCS, code_blocks, section

REFERENCE = "plugin-reference.md"


def test_the_tutorials_stage_is_the_tested_package():
    source = DOCS.parent / "contrib/char-ngrams/src/tagtide_char_ngrams/__init__.py"
    assert code_blocks("plugins.md", "2. Write the stage") == [source.read_text("utf-8")]


def test_the_references_chain_trains(news, tmp_path):
    (tmp_path / "chain.toml").write_text(*code_blocks(REFERENCE, "Chains"), "utf-8")
    assert tagtide.train(news, chain=tmp_path / "chain.toml").tag("央行利率")[0].label == "财经"


@pytest.mark.parametrize("kind", ["reader", "tokenizer", "selector", "weighter", "classifier"])
def test_the_reference_has_the_default_stages_options_and_defaults(kind):
    name = chain_table(load_chain("default"))[kind]["name"]
    (stage,) = [s for s in catalog()["stages"] if (s["kind"], s["name"]) == (kind, name)]
    text = section(REFERENCE, "Options of the default chain", name)
    rows = re.findall(r"^\| `(\w+)` \| (?:`(.*?)` )?\|", text, re.MULTILINE)
    documented = {option: json.loads(default or "null") for option, default in rows}
    assert documented == {option["name"]: option["default"] for option in stage["options"]}
