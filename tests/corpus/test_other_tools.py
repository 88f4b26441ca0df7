"""Files as other tools write them. Those in samples/ are model-written, after public reports."""

import csv
import gzip
import io
import json
import random
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import feather, ipc, parquet

from tagtide.chain.registry import Entry, Origin, registry
from tagtide.corpus import read_corpus
from tagtide.corpus.formats import json_files
from tagtide.errors import CorpusError
from tagtide.text.pages import title_and_main_text
from tests.support.corpora import pairs, read, save, save_workbook, table

SAMPLES = Path(__file__).parent / "samples"
BASE = [tuple(row) for row in csv.reader((SAMPLES / "base.csv").read_text("utf-8").splitlines())][
    1:
]
OBJECTS = [{"label": label, "text": text} for label, text in BASE]
CSV = table([("label", "text"), *BASE])


def packed(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return path


@pytest.mark.parametrize(
    "name",
    [
        *("label-studio.json", "doccano-export.zip", "news.parquet", "pandas-split.json"),
        *("html-table.xls", "review-column.csv"),
    ],
)
def test_a_sample_reads_as_the_plain_table(name):
    assert pairs(SAMPLES / name) == BASE


@pytest.mark.parametrize(
    ("name", "row", "text"),
    [
        ("comma-space.csv", 0, "主队加时绝杀晋级联赛决赛, 记者"),
        ("spark-backslash.csv", 0, '主队"加时",绝杀晋级联赛决赛'),
        ("two-stray-quotes.csv", 1, '"央行下调利率银行股走强'),
    ],
)
def test_quotes_that_break_the_standard(name, row, text):
    labels, texts = zip(*pairs(SAMPLES / name), strict=True)
    assert list(labels) == [label for label, _ in BASE]
    assert texts[row] == text


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("first", [[label for label, _ in BASE], list(map(str, range(12)))])
def test_stray_quotes_swallow_no_rows_whichever_column_comes_first(tmp_path, order, first):
    texts = ['"' * (n == 2) + text + '"' * (n == 8) for n, (_, text) in enumerate(BASE)]
    rows = [("label", "text"), *zip(first, texts, strict=True)]
    path = save(tmp_path / "a.csv", "".join(",".join(row[::order]) + "\n" for row in rows))
    assert [d.text for d in read_corpus(path)] == texts


def test_paragraphs_with_commas_are_not_taken_for_rows(tmp_path):
    rows = [*BASE, ("体育", "One, two\nThree, four\n1,000 more"), ("财经", "a,\nb,\nc,"), *BASE]
    assert pairs(save(tmp_path / "a.csv", table([("label", "text"), *rows]))) == rows


def test_an_escaped_quote_far_down_and_a_backslash_that_escapes_nothing(tmp_path):
    text = CSV + table(BASE * 100) + 'a,"say \\"hi\\", C:\\dir"\n'
    assert pairs(save(tmp_path / "a.csv", text))[-1] == ("a", 'say "hi", C:\\dir')
    rows = [("a", "ends, in \\"), ("b", 'has \\" inside'), ("c", 'said, "so"')]
    assert pairs(save(tmp_path / "a.csv", table([("label", "text"), *rows]))) == rows


def test_several_topics_in_a_cell():
    with pytest.raises(CorpusError, match="--label-separator '#'"):
        read(SAMPLES / "doccano-hash.csv")
    hashed = [d.topics for d in read(SAMPLES / "doccano-hash.csv", label_separator="#")[0]]
    assert hashed[:2] == [("体育", "财经"), ("财经",)]
    assert [d.topics for d in read(SAMPLES / "list-in-cell.csv")[0]] == hashed


def test_one_hot_lists_are_not_trained_on_but_can_be_tagged():
    with pytest.raises(CorpusError, match="one-hot lists"):
        read(SAMPLES / "one-hot.jsonl")
    assert len(list(read_corpus(SAMPLES / "one-hot.jsonl"))) == 12


def test_any_string_can_part_the_columns():
    path = SAMPLES / "toutiao.txt"
    with pytest.raises(CorpusError, match="--delimiter"):
        read(path)
    with pytest.raises(CorpusError, match=r"a label of its own.*--delimiter"):
        read(path, columns=("label", "text"))
    found = pairs(path, delimiter="_!_", columns=("id", "code", "label", "text", "keywords"))
    assert found[0][0] == "news_sports"
    assert [text for _, text in found] == [text for _, text in BASE]


def test_a_tab_ends_a_fasttext_label_that_has_spaces(tmp_path):
    labels = [label for label, _ in pairs(SAMPLES / "fasttext-space-in-label.txt")]
    assert labels == ["World News", "World Cup", "Real Estate"] * 4
    path = save(tmp_path / "a.txt", "__label__Real Estate __label__b\tone\n" * 2)
    assert read(path)[0][0].topics == ("Real Estate", "b")
    path = save(tmp_path / "a.txt", "__label__a Oil up\tone\n__label__a Oil down\ttwo\n")
    assert pairs(path) == [("a", "Oil up\tone"), ("a", "Oil down\ttwo")]


@pytest.mark.parametrize(
    "value",
    [
        {str(n): each for n, each in enumerate(OBJECTS)},
        [list(row) for row in BASE],
        [["label", "text"], *BASE],
        {"schema": {"fields": [{"name": "label"}]}, "data": OBJECTS},
    ],
    ids=["index", "values", "header", "table"],
)
def test_a_data_frame_in_any_orientation(tmp_path, value):
    assert pairs(save(tmp_path / "a.json", json.dumps(value))) == BASE


@pytest.mark.parametrize("text", ['{"体育": ["a"], "财经": ["b"]}', '<?xml version="1.0"?><rss/>'])
def test_an_unknown_shape_is_refused_rather_than_taken_for_one_document(tmp_path, text):
    with pytest.raises(CorpusError, match=r"found: 体育, 财经|is XML"):
        list(read_corpus(save(tmp_path / "a", text)))


def test_field_flags_take_dotted_paths(tmp_path):
    fields = {"text": "data.text", "label": "annotations.0.result.0.value.choices"}
    assert pairs(SAMPLES / "label-studio.json", fields=fields) == BASE
    hits = [{"_source": {"story": text, "tags": [{"slug": label}]}} for label, text in BASE]
    path = save(tmp_path / "a.json", json.dumps({"hits": {"hits": hits}}))
    assert pairs(path, fields={"text": "_source.story", "label": "_source.tags.slug"}) == BASE


def test_label_studio_tasks_that_were_skipped_disputed_or_given_a_path():
    def task(*values, **more):
        annotations = [{"result": [{"value": value}], **more} for value in values]
        return {"id": 7, "data": {"text": "t"}, "annotations": annotations}

    a, b = {"choices": ["a"]}, {"choices": ["b"]}
    tasks = [task(), task(a, was_cancelled=True), task(a, b), task(a, a)]
    documents, summary = read([*tasks, task({"taxonomy": [["a", "x"], ["b"]]})])
    assert [d.topics for d in documents] == [("a",), ("a > x", "b")]
    assert summary.skipped == {"no label": 3}
    assert "disagree" in summary.notes[0]


def test_an_array_too_large_to_hold_is_streamed_with_its_gaps(tmp_path, monkeypatch):
    monkeypatch.setattr("tagtide.corpus.streams.BLOCK_BYTES", 31)
    monkeypatch.setattr(json_files, "MAX_RECORD", 300)
    gaps = [{"text": 'a "b": NaN, c', "label": float("nan")}] * 40
    path = save(tmp_path / "a.json", json.dumps(OBJECTS + gaps))
    expected = [*BASE, *[("", gaps[0]["text"])] * 40]
    assert [(d.label, d.text) for d in read_corpus(path)] == expected


def test_parquet_and_arrow_with_lists_and_gaps(tmp_path):
    frame = pa.table({"text": ["a", None, "c"] * 100, "labels": [["x", "y"], ["x"], None] * 100})
    parquet.write_table(frame, tmp_path / "a.parquet", compression="zstd")
    feather.write_feather(frame, tmp_path / "a.feather")
    with ipc.new_stream(tmp_path / "a.arrow", frame.schema) as writer:
        writer.write_table(frame)
    data = (tmp_path / "a.parquet").read_bytes()
    save(tmp_path / "a.parquet.gz", gzip.compress(data))
    for path in tmp_path.iterdir():
        documents, summary = read(path)
        assert [d.topics for d in documents] == [("x", "y")] * 100
        assert summary.skipped == {"no text": 100, "no label": 100}
    with pytest.raises(CorpusError, match="not a Parquet or Arrow file that can be read"):
        read(save(tmp_path / "a.parquet", data[:-9]))


def test_zips_of_tables_and_of_folders(tmp_path):
    path, book = tmp_path / "a.zip", save_workbook(io.BytesIO(), a=[("label", "text"), *BASE])
    files = {
        "x/ann.csv": CSV,
        "x/bo.xlsx": book.getvalue(),
        "__MACOSX/x/._ann.csv": "",
        "README": "",
    }
    assert pairs(packed(path, files)) == BASE * 2
    for top in ("", "news/"):
        files = {f"{top}{label}/{n}.txt": text for n, (label, text) in enumerate(BASE)}
        assert sorted(pairs(packed(path, files))) == sorted(BASE)
    with pytest.raises(CorpusError, match=r"several parts of a corpus \(test.csv, train.csv\)"):
        read(packed(path, {"train.csv": CSV, "test.csv": CSV}))


def test_a_web_pages_table_with_merged_cells(tmp_path):
    page = """<meta charset=gbk><table><tr><td colspan=3>今日新闻<tr><th>编号<th>类别<th>正文
        <tr><td>1<td rowspan=2>体育<td>球<tr><td>2<td>一<br>二<tr><td>3<td>财经<td>a &amp; b"""
    expected = [("体育", "球"), ("体育", "一\n二"), ("财经", "a & b")]
    assert pairs(save(tmp_path / "a.xls", page)) == expected


def test_a_saved_page_with_a_table_is_still_one_document(tmp_path):
    path = save(tmp_path / "a.html", (SAMPLES / "html-table.xls").read_bytes())
    assert len(list(read_corpus([path, save(tmp_path / "b.html", "<table><td>央行降息")]))) == 2


def test_a_plugins_format_that_fails_names_the_file(tmp_path, monkeypatch):
    def reader(stream):
        yield from map(json.loads, stream)

    monkeypatch.setattr(registry(), "formats", [Entry("format", "wire", reader, Origin("test"))])
    assert pairs(save(tmp_path / "a.wire", json.dumps(OBJECTS[0]))) == BASE[:1]
    with pytest.raises(CorpusError, match=r"a\.wire cannot be read as wire"):
        read(save(tmp_path / "a.wire", "{"))


def test_a_wechat_page_reads_as_it_does_once_its_script_has_run():
    hidden, shown = read_corpus([SAMPLES / "wechat.html", SAMPLES / "wechat-visible.html"])
    assert title_and_main_text(hidden.html) == title_and_main_text(shown.html)


@pytest.mark.parametrize("name", ["doccano-export.zip", "news.parquet", "label-studio.json"])
def test_any_form_can_come_through_a_pipe(name):
    count = "from tagtide.corpus import read_corpus; print(len(list(read_corpus('-'))))"
    data = (SAMPLES / name).read_bytes()
    assert int(subprocess.check_output([sys.executable, "-c", count], input=data)) == len(BASE)


@pytest.mark.parametrize("path", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_a_damaged_file_is_read_or_refused_and_never_a_crash(tmp_path, path):
    rng = random.Random(path.name)
    for _ in range(40):
        data = bytearray(path.read_bytes())
        at = rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 9, 9999])] = rng.choices(
            b'",\n[]{}\0\xff1', k=rng.randrange(3)
        )
        with suppress(CorpusError):
            assert all(d.topics for d in read(save(tmp_path / path.name, bytes(data)))[0])


def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = ("".join(map(cell.format, row)) for row in [("label", "text"), *BASE])
    sheet = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<table:table table:name="news">{sheet}</table:table>',
    }
    assert pairs(packed(tmp_path / "a.ods", files)) == BASE


def test_an_array_on_each_line_is_not_taken_for_many_texts(tmp_path):
    path = save(tmp_path / "a.jsonl", "".join(json.dumps(row) + "\n" for row in BASE))
    with pytest.raises(CorpusError, match="not a JSON object"):
        list(read_corpus(path))


@pytest.mark.parametrize("mark", [";", "\t"])
def test_paragraphs_that_all_start_alike_are_not_taken_for_rows(tmp_path, mark):
    rows = [(f"&nbsp{mark}&nbsp{mark}{text}\n" * 3 + text, label) for label, text in BASE]
    path = save(tmp_path / "a.csv", table([("text", "label"), *rows], mark))
    assert pairs(path) == [row[::-1] for row in rows]
