import csv
import json
from datetime import datetime

import openpyxl
import pytest

from tagtide import Document
from tagtide.corpus import read_labelled
from tagtide.corpus.writing import json_text, write_corpus, write_rows
from tagtide.errors import CorpusError

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "＝1", "{=1}", "<r><t>x</t></r>"]
AWKWARD = [*FORMULAS, "'=1", "'tis", '逗号,"引号"\r\n换行', "\x1b[31m", "_x000D_", "长" * 70_000]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.tsv", "a.xlsx", "a.csv.gz"])
def test_what_is_written_reads_back_the_same(tmp_path, name):
    documents = [Document(text, id=f"00{n}", label="-1") for n, text in enumerate(AWKWARD)]
    documents.append(Document(title="只有标题", html="<p>x", label="+好"))
    assert write_corpus(tmp_path / name, iter(documents)) == len(documents)
    assert read_labelled(tmp_path / name) == documents


def test_csv_has_a_byte_order_mark_and_no_formula(tmp_path):
    write_rows(tmp_path / "a.csv", [{"=head": cell} for cell in [*FORMULAS[:7], "-1.5"]])
    text = (tmp_path / "a.csv").read_text("utf-8")
    assert text[0] == "\ufeff"
    cells = [cell for (cell,) in csv.reader(text[1:].splitlines())]
    assert cells == ["'=head", *(f"'{cell}" for cell in FORMULAS[:7]), "-1.5"]


def test_a_workbook_holds_text_as_text_and_keeps_numbers_and_dates(tmp_path):
    cells = [*FORMULAS, "007", "https://example.com", 7, 1.5, datetime(2026, 1, 2, 3, 4), 10**18]
    write_rows(tmp_path / "a.xlsx", [{"cell": cell} for cell in cells])
    column = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    assert [cell.value for cell in column] == [*cells[:-1], str(10**18)]
    assert not [cell for cell in column if cell.data_type == "f" or cell.hyperlink]


def test_a_column_that_appears_late_is_kept_before_the_last_ones(tmp_path):
    write_rows(tmp_path / "a.csv", [{"a": 1, "z": 2}, {"b": [3], "z": 4}], last=["z"])
    rows = list(csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert rows == [["a", "b", "z"], ["1", "", "2"], ["", "[3]", "4"]]


def test_a_failure_leaves_the_old_file(tmp_path):
    def failing():
        yield Document("new")
        raise CorpusError("cut short")

    (tmp_path / "a.jsonl").write_text("old")
    with pytest.raises(CorpusError):
        write_corpus(tmp_path / "a.jsonl", failing())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "message"), [("a.xls", r"\.xlsx"), ("no/a.csv", "no folder")])
def test_a_name_that_cannot_be_written(tmp_path, name, message):
    with pytest.raises(CorpusError, match=message):
        write_corpus(tmp_path / name, [])


def test_json_is_one_line_that_a_terminal_will_not_obey():
    value = "油\x1b\x9b\u2028\u202e\n"
    text = json_text([value])
    assert json.loads(text) == value
    assert text.rstrip("\n").isprintable()
