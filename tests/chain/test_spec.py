import json
import sys
from importlib.metadata import EntryPoint, version
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pluggy
import pytest

import tagtide
from tagtide.chain import registry as registry_module
from tagtide.chain.registry import Origin, Registry, registry
from tagtide.chain.spec import build_chain, chain_packages, chain_table, load_chain, parse_overrides
from tagtide.errors import ChainError, PluginError, TagtideError
from tagtide.plugin import Classifier, Tokenizer, hookimpl, register


class Pairs(Tokenizer):
    size: int = 2

    def split(self, text):
        return [text[start : start + self.size] for start in range(len(text))]


class Forgetful(Classifier):
    def fit(self, examples):
        self.labels = len(examples.labels)
        return {}

    def score(self, batch):
        return np.zeros((len(batch), self.labels))


class Wrapper(Classifier):
    inner: Classifier = "linear-svm"

    def fit(self, examples):
        return self.inner.fit(examples)

    def score(self, batch):
        return self.inner.loaded(self.state).score(batch)


def plugin(**stages):
    return SimpleNamespace(register_stages=hookimpl(lambda: stages))


@pytest.fixture
def strangers():
    register(plugin(pairs=Pairs, forgetful=Forgetful, wrapper=Wrapper))
    yield
    registry.cache_clear()


def test_a_strangers_stages_train_save_and_serve(strangers, news):
    options = {"tokenizer": "pairs", "tokenizer.size": 3, "classifier": "wrapper"}
    model = tagtide.Model.from_bytes(tagtide.train(news, options=options).to_bytes())
    assert model.tag(news[5])[0].label == news[5].label
    assert news[5].text[:3] in [model.vocabulary[n] for n in range(len(model.vocabulary))]
    assert chain_table(model.chain)["classifier"]["inner"]["name"] == "linear-svm"


def test_what_fit_leaves_out_of_its_state_fails_in_training(strangers, news):
    with pytest.raises(PluginError, match=r"classifier 'forgetful' failed.*labels"):
        tagtide.train(news, options={"classifier": "forgetful"})


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("classifier.tolerence=1", r"classifier\.tolerence.*did you mean 'tolerance'"),
        ("classifier.c=-1", r"classifier\.c = -1: Expected `float` > 0"),
        ("tokenizer.grams=perhaps", r"tokenizer\.grams = 'perhaps': Expected `bool`"),
        ("weighter=linear-svm", "weighter: 'linear-svm' is a classifier, not a weighter"),
        ("classifier=none", "no classifier"),
        ("tokeniser=jieba", "did you mean 'tokenizer'"),
        ("classifier.c.d=1", r"no classifier\.c\.d|classifier\.c = "),
        ("classifier", "stage.option=value"),
    ],
)
def test_a_bad_option_is_refused_with_its_path(setting, message):
    with pytest.raises(TagtideError, match=message):
        load_chain("default", parse_overrides([setting]))


def test_a_chains_files_are_found_beside_it(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('classifier = "nb"\n[tokenizer]\nname = "jieba"\ndictionary = "words.txt"')
    chain = load_chain(path)
    assert (chain.name, chain.tokenizer.dictionary) == ("mine", tmp_path / "words.txt")
    assert build_chain(chain_table(chain)) == chain
    given = load_chain(path, {"tokenizer.dictionary": "other.txt"})
    assert given.tokenizer.dictionary == Path.cwd() / "other.txt"


def test_a_misspelt_hook_is_an_error():
    with pytest.raises(pluggy.PluginValidationError, match="register_stage"):
        Registry().add(SimpleNamespace(register_stage=hookimpl(lambda: None)), Origin("typo"))


def test_a_name_registered_twice_is_an_error_naming_both():
    both = Registry()
    for name in ("one", "two"):
        both.add(plugin(pairs=Pairs), Origin(name))
    with pytest.raises(PluginError, match="one and two both register"):
        both.stage("tokenizer", "pairs")


def test_a_broken_plugin_fails_only_what_it_would_have_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "fine_plugin", plugin(pairs=Pairs))
    points = [EntryPoint(name, f"{name}_plugin", "tagtide") for name in ("absent", "fine")]
    monkeypatch.setattr(registry_module, "entry_points", lambda group: points)
    installed = registry.__wrapped__()
    assert installed.stage("tokenizer", "pairs") is Pairs
    with pytest.raises(PluginError, match=r"'absent'.*No module named 'absent_plugin'"):
        installed.stage("tokenizer", "other")


def test_a_table_with_its_files_builds_the_chain_where_they_are_missing(tmp_path, news):
    words = tmp_path / "words.txt"
    words.write_text("冷链云仓\n", "utf-8")
    stored = json.dumps(chain_table(load_chain("nb", {"tokenizer.dictionary": words}), True))
    words.unlink()
    chain = build_chain(json.loads(stored))
    assert json.dumps(chain_table(chain, with_files=True)) == stored
    model = tagtide.train([*news, tagtide.Document("冷链云仓", label="物流")], chain=chain)
    model = tagtide.Model.from_bytes(model.to_bytes())
    assert model.explain("冷链云仓")[0][0] == "冷链云仓"
    assert chain_table(model.chain) == chain_table(chain)
    assert "/" not in json.dumps(chain_table(chain)["tokenizer"])


@pytest.mark.parametrize("change", [{"file": "../out"}, {"sha256": ".."}, {"sha256": "0" * 64}])
def test_a_carried_file_that_was_altered_is_refused(tmp_path, change):
    (tmp_path / "words.txt").write_text("冷链", "utf-8")
    table = chain_table(load_chain("nb", {"tokenizer.dictionary": tmp_path / "words.txt"}), True)
    table["tokenizer"]["dictionary"] |= change
    with pytest.raises(ChainError, match=r"tokenizer\.dictionary"):
        build_chain(table)


def test_a_chain_knows_its_packages_versions():
    assert chain_packages(load_chain("bp-knn")) == {"tagtide": version("tagtide")}
