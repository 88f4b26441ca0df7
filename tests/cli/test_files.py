"""train, eval and tag, as a user runs them."""

import copy
import csv
import json
import os
import pty
import select
import subprocess
import sys

import openpyxl
import pytest

import tagtide
from tagtide import Document
from tagtide.chain.spec import chain_table
from tests.support.corpora import rows_of, save, save_workbook, table
from tests.support.news import make_news, write_jsonl

TAGTIDE = [sys.executable, "-m", "tagtide"]


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_spreadsheet_trains_the_same_model_and_is_accounted_for(cli, news, model, tmp_path):
    rows = [("编号", "版面", "正文"), *rows_of(news), ("x", "", "没有标签")]
    corpus = save(tmp_path / "news.csv", table(rows, ";"), "gb18030")
    done = cli("train", corpus, "-o", tmp_path / "m", "--label-field", "版面")
    assert tagtide.load(tmp_path / "m").version == model.version
    assert model.version in done.stdout
    assert "Read 120 documents (gb18030)" in done.stderr
    assert "Skipped 1: no label" in done.stderr
    assert "体育 30" in done.stderr


def test_train_takes_a_pipe_an_override_and_a_flag_over_a_variable(cli, news, tmp_path):
    piped = write_jsonl(tmp_path / "a.jsonl", news).read_text("utf-8")
    arguments = "--chain", "nb", "--set", "reader.title_weight=3", "--json"
    variables = {**os.environ, "TAGTIDE_CHAIN": "knn"}
    done = cli("train", "-", "-o", tmp_path / "m", *arguments, input=piped, env=variables)
    chain = tagtide.load(tmp_path / "m").chain
    assert (chain.name, chain.reader.title_weight) == ("nb", 3)
    assert objects(done)[0]["documents"] == 120


def test_the_configured_chain_is_checked_before_the_corpus(cli, tmp_path):
    config = save(tmp_path / "tagtide.toml", 'chain = "nonesuch"')
    done = cli("train", "missing.csv", "-o", tmp_path / "m", "--config", config, ok=False)
    assert "nonesuch" in done.stderr


def test_an_output_never_replaces_an_input(cli, news, tmp_path):
    corpus = write_jsonl(tmp_path / "a.jsonl", news)
    before = corpus.read_bytes()
    assert "also an input" in cli("train", corpus, "-o", corpus, ok=False).stderr
    assert corpus.read_bytes() == before


def test_eval_gives_json_and_a_report(cli, model_file, tmp_path):
    corpus = write_jsonl(tmp_path / "a.jsonl", [*make_news(1, 1), Document("qzxvkj", label="体育")])
    (scores,) = objects(cli("eval", model_file, corpus, "--json", "--report", tmp_path / "r.html"))
    assert (scores["documents"], scores["accuracy"]) == (5, 0.8)
    assert scores["macro_f1"] == pytest.approx((3 + 2 / 3) / 4)
    assert scores["kappa"] == pytest.approx(0.75)
    assert "80.0%" in (tmp_path / "r.html").read_text("utf-8")
    assert "accuracy 80.00%" in cli("eval", model_file, corpus).stdout


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-100], lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]]
)
def test_a_cut_or_altered_model_is_refused(cli, model_file, tmp_path, damage):
    path = save(tmp_path / "bad.model", damage(model_file.read_bytes()))
    assert f"cannot open the model {path}" in cli("tag", path, "足球", ok=False).stderr


def test_tag_ranks_explains_and_abstains(cli, model_file):
    texts = "今天央行利率", "qzxvkj", "足球央行"
    flags = "--json", "--top", 2, "--explain", "--min-score", 0.9
    sure, unknown, unsure = objects(cli("tag", model_file, *texts, *flags))
    assert (sure["id"], sure["label"], len(sure["top"])) == ("1", "财经", 2)
    assert sure["top"][0] == {"label": "财经", "score": sure["score"]}
    assert sure["terms"][0]["term"] in "央行利率"
    assert (unknown["label"], unsure["label"]) == ("", "")
    assert "no term" in unknown["reason"]
    assert "minimum score" in unsure["reason"]


def test_every_row_gets_an_answer_in_order_and_bad_ones_fail_the_command(cli, model_file):
    rows = [{"id": "a", "text": "足球"}, {"html": "<div>" * 999}, {}, {"title": "央行"}]
    piped = "".join(json.dumps(row) + "\n" for row in rows) + '{"text": "cut'
    done = cli("tag", model_file, "--input", "-", "--json", input=piped, ok=False)
    answers = [(each["id"], each["label"]) for each in objects(done)]
    assert answers == [("a", "体育"), ("2", ""), ("3", ""), ("4", "财经"), ("5", "")]
    assert "400 levels" in objects(done)[1]["reason"]
    assert "tagged 3 of 5" in done.stderr
    assert "line 5" in done.stderr


@pytest.mark.parametrize(("header", "line"), [("", '{{"text": "{}"}}'), ("id,text\n", "7,{}")])
def test_a_pipe_is_answered_line_by_line(model_file, header, line):
    command = [*TAGTIDE, "tag", model_file, "--input", "-", "--json"]
    variables = {**os.environ, "PYTHONUNBUFFERED": ""}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, env=variables, **pipes) as process:
        process.stdin.write(header.encode())
        for text, label in (("足球联赛", "体育"), ("央行利率", "财经")):
            process.stdin.write(f"{line.format(text)}\n".encode())
            assert select.select([process.stdout], [], [], 120)[0]
            assert json.loads(process.stdout.readline())["label"] == label
    assert process.returncode == 0


def test_tag_keeps_the_users_columns_in_a_workbook(cli, model_file, tmp_path):
    rows = [("阅读量", "标题", "label"), (12, "足球联赛", "mine"), (3.5, "央行利率", None)]
    source = save_workbook(tmp_path / "in.xlsx", news=rows)
    cli("tag", model_file, "--input", source, "-o", tmp_path / "out.xlsx")
    written = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert [row[:3] for row in written] == rows
    assert [row[3] for row in written] == ["predicted_label", "体育", "财经"]


def test_tag_writes_csv_with_no_formula(cli, model_file, tmp_path):
    source = save(tmp_path / "in.jsonl", json.dumps({"url": "=1+1", "text": "足球"}))
    cli("tag", model_file, "--input", source, "-o", tmp_path / "out.csv", "--explain")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["url"], row["text"], row["predicted_label"]) == ("'=1+1", "足球", "体育")
    assert "球" in row["deciding_terms"]


def test_on_a_terminal_markup_and_controls_stay_text(model_file):
    screen, terminal = pty.openpty()
    command = [*TAGTIDE, "tag", model_file, "足球[red]\x1b[2J"]
    subprocess.run(command, stdout=terminal, check=True, timeout=180)
    header, row = os.read(screen, 4096).decode().splitlines()
    os.close(screen)
    os.close(terminal)
    assert header.split() == ["id", "label", "score", "text"]
    assert row.split()[1::2] == ["体育", "足球[red]\\x1b[2J"]


def test_a_file_given_as_a_text_is_not_tagged_by_its_name(cli, model_file, tmp_path):
    path = save(tmp_path / "news.csv", "text\n足球\n")
    assert f"--input {path}" in cli("tag", model_file, path, ok=False).stderr


def test_a_model_whose_plugin_is_missing_names_it(model, tmp_path, monkeypatch):
    elsewhere = {**chain_table(model.chain), "classifier": {"name": "uninstalled"}}
    monkeypatch.setattr("tagtide.chain.model.chain_table", lambda _: elsewhere)
    copy.copy(model).save(tmp_path / "m")
    with pytest.raises(tagtide.TagtideError, match=r"cannot open the model.*uninstalled"):
        tagtide.load(tmp_path / "m")


def test_an_output_that_is_on_standard_input_is_not_overwritten(cli, model_file, tmp_path):
    corpus = save(tmp_path / "news.jsonl", '{"text": "央行利率"}\n')
    with corpus.open() as given:
        done = cli("tag", model_file, "-o", corpus, stdin=given, ok=False)
    assert "also an input" in done.stderr
    assert "央行" in corpus.read_text("utf-8")


def test_a_model_does_not_replace_a_corpus_that_a_glob_put_after_the_flag(cli, news, tmp_path):
    first, second = (save(tmp_path / name, table(rows_of(news))) for name in ("a.csv", "b.csv"))
    assert "not a model" in cli("train", "-o", first, second, ok=False).stderr
    assert first.read_bytes() == second.read_bytes()


def test_a_folder_given_as_a_text_is_not_tagged_on_its_name(cli, model_file, tmp_path):
    assert "--input" in cli("tag", model_file, tmp_path, ok=False).stderr


def test_a_closed_standard_output_is_no_error(cli, model_file):
    assert cli("tag", model_file, "降息", "--json", preexec_fn=lambda: os.close(1)).stderr == ""
