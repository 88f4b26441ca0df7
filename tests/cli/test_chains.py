import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import tagtide
from tagtide.chain.registry import registry
from tagtide.chain.spec import load_chain
from tagtide.cli.commands.chains import commands
from tagtide.evaluation.scores import evaluate
from tests.support.news import make_news, write_jsonl

INSTALLED = [entry.name for entry in registry().chains if entry.origin.package == "tagtide"]


def printed(*arguments):
    result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def corpora(tmp_path, news):
    test = [*make_news(20, seed=1, words=2), tagtide.Document("央行", label="体育")]
    return write_jsonl(tmp_path / "train.jsonl", news), write_jsonl(tmp_path / "test.jsonl", test)


def test_every_chain_is_listed_with_its_description():
    listing = printed("chains")
    assert all(name in listing and load_chain(name).description in listing for name in INSTALLED)


@pytest.mark.parametrize("name", INSTALLED)
def test_a_printed_chain_works_when_copied(name, tmp_path):
    (copy := tmp_path / "mine.toml").write_text(printed("chains", name), "utf-8")
    assert load_chain(copy) == replace(load_chain(name), name="mine")


def test_a_printed_chain_has_the_changed_options(tmp_path):
    changes = ["--set", "selector.limit=7", "--set", r'tokenizer.words=["a\tb\u202e"]']
    (copy := tmp_path / "mine.toml").write_text(printed("chains", "wcnb", *changes), "utf-8")
    assert "\u202e" not in copy.read_text("utf-8")
    assert (load_chain(copy).selector.limit, load_chain(copy).tokenizer.words) == (
        7,
        ["a\tb\u202e"],
    )


def test_compare_reports_what_train_and_eval_would(corpora):
    lines = printed("compare", *corpora, "--chain", "nb", "--chain", "wcnb", "--json").splitlines()
    rows = [json.loads(line) for line in lines]
    assert [row["chain"] for row in rows] == ["nb", "wcnb"]
    for row in rows:
        model = tagtide.train(corpora[0], chain=row["chain"])
        result = evaluate(model, corpora[1])
        assert all(
            row[key] == getattr(result, key) < 1 for key in ("accuracy", "macro_f1", "kappa")
        )
        assert row["model_bytes"] == len(model.to_bytes())
        assert min(row["training_seconds"], row["documents_per_second"]) > 0


def test_compare_shows_the_rest_when_one_chain_fails(cli, tmp_path):
    corpus = tmp_path / "english.tsv"
    corpus.write_text("label\ttext\nsport\tthe match\nmoney\tthe bank\n")
    (chinese := tmp_path / "chinese.toml").write_text(
        'classifier = "nb"\n[tokenizer]\nname = "jieba"\nletters = false\n'
    )
    done = cli("compare", corpus, corpus, "--chain", chinese, "--chain", "nb", ok=False)
    assert "100.00%" in done.stdout
    assert f"left out {chinese}: " in done.stderr


def test_compare_checks_its_chains_before_training(cli, corpora):
    done = cli("compare", *corpora, "--chain", "nb", "--chain", "wcnbb", ok=False)
    assert "did you mean 'wcnb'" in done.stderr
    assert "Training" not in done.stderr
