"""Past a limit, a row is refused by name and its neighbours are read."""

import gzip
import json
import zipfile

import openpyxl
import pytest
import xlsxwriter

from tagtide.chain.document import MAX_DOCUMENT_BYTES
from tagtide.corpus import Summary, read_corpus, read_labelled, read_unlabelled
from tagtide.errors import CorpusError
from tests.support.corpora import save, table

FORMS = {
    "a.jsonl": lambda texts: "\n".join(json.dumps({"text": text}) for text in texts),
    "a.csv": lambda texts: "text\n" + "".join(f'"{text}"\n' for text in texts),
    "a.txt": "\n".join,
}


def lengths(path):
    summary = Summary()
    return [len(d.text) for d in read_corpus(path, summary=summary)], " ".join(summary.skips())


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("size", [MAX_DOCUMENT_BYTES + 1, 4 * MAX_DOCUMENT_BYTES])
def test_a_document_over_the_limit_is_skipped_by_name(tmp_path, name, size):
    found, skips = lengths(save(tmp_path / name, FORMS[name](["a", "x" * size, "bb"])))
    assert found == [1, 2]
    assert "limit of 8 MiB" in skips


def test_the_limit_is_on_bytes_and_not_on_escapes(tmp_path):
    most = MAX_DOCUMENT_BYTES // 3
    path = save(tmp_path / "a.jsonl", FORMS["a.jsonl"](["油" * most, "油" * (most + 1)]))
    assert lengths(path)[0] == [most]


def test_a_cell_of_many_lines_is_read_up_to_the_limit(tmp_path):
    line = 'a "quoted" word' * 10 + "\n"
    assert lengths(save(tmp_path / "a.csv", table([["text"], [line * 9000]])))[0] == [1_359_000]
    with pytest.raises(CorpusError, match="row 2 is over the limit of 8 MiB"):
        lengths(save(tmp_path / "a.csv", table([["text"], [line * 60_000]])))


def test_a_line_with_no_end_is_given_up_on(tmp_path):
    path = save(tmp_path / "a.gz", gzip.compress(b"a" * 2**20) * 5000)
    with pytest.raises(CorpusError, match="limit of 8 MiB"):
        lengths(path)


def test_absurdly_nested_json(tmp_path):
    deep = '{"text": ' + "[" * 200_000 + "]" * 200_000 + "}"
    found, skips = lengths(save(tmp_path / "a.jsonl", f'{{"text": "a"}}\n{deep}\n'))
    assert found == [1]
    assert "nested past the limit" in skips
    with pytest.raises(CorpusError, match="nested past the limit"):
        lengths(save(tmp_path / "a.json", f"[{deep}]"))


def test_a_file_in_a_folder_over_the_limit(tmp_path):
    save(tmp_path / "x" / "small.txt", "a")
    save(tmp_path / "x" / "large.txt", "a" * (MAX_DOCUMENT_BYTES + 1))
    found, skips = lengths(tmp_path)
    assert found == [1]
    assert "limit of 8 MiB" in skips


def test_a_workbook_that_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("tagtide.corpus.detection.MAX_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", "a" * 2**21)
    with pytest.raises(CorpusError, match="MiB for a workbook"):
        lengths(tmp_path / "a.xlsx")


def test_a_stray_cell_in_a_far_corner_does_not_exhaust_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(CorpusError, match="limit of 20,000,000 cells"):
        lengths(tmp_path / "a.xlsx")


def test_a_workbook_whose_rows_share_one_long_text(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["text", *["x" * 30_000] * 100_000])
    with pytest.raises(CorpusError, match="limit of 400 MiB for a workbook"):
        lengths(tmp_path / "a.xlsx")


@pytest.mark.parametrize("size", [1, 10_000])
def test_the_total_is_limited_only_where_a_corpus_is_held(tmp_path, monkeypatch, size):
    monkeypatch.setattr("tagtide.corpus.reading.MAX_CHARACTERS", 10**6)
    count = 2 * 10**6 // (size + 100)
    path = save(
        tmp_path / "a.gz", gzip.compress(b"label,text\n" + (b"a,%s\n" % (b"x" * size)) * count)
    )
    for hold in (read_labelled, read_unlabelled):
        with pytest.raises(CorpusError, match=r"a\.gz is over the limit of 1 million characters"):
            hold(path)
    assert lengths(path)[0] == [size] * count
