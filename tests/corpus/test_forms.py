"""One corpus reads the same in every form, encoding and compression."""

import bz2
import gzip
import json
import lzma
import random

import pytest

from tagtide.corpus import read_corpus, streams
from tagtide.errors import CorpusError
from tests.support.corpora import HEADER, pairs, read, rows_of, save, save_workbook, table
from tests.support.news import make_news

NEWS = make_news(8)
ROWS = rows_of(NEWS)
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
JSON_LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in OBJECTS)
CSV = table([HEADER, *ROWS])
TEXTS = {
    "jsonl": JSON_LINES,
    "json": json.dumps(OBJECTS),
    "indented.json": json.dumps(OBJECTS, indent=2, ensure_ascii=False),
    "flush.json": json.dumps(OBJECTS, indent=0),
    "envelope.json": json.dumps({"total": 32, "data": OBJECTS}),
    "indented-envelope.json": json.dumps({"data": OBJECTS}, indent=1),
    "nested-envelope.json": json.dumps({"code": 0, "data": {"page": 1, "list": OBJECTS}}),
    "feed.json": json.dumps({"title": "News", "description": "Today's", "items": OBJECTS}),
    "pandas.json": json.dumps({k: dict(enumerate(o[k] for o in OBJECTS)) for k in HEADER}),
    "columns.json": json.dumps({key: [each[key] for each in OBJECTS] for key in HEADER}),
    "null-text.jsonl": "".join(
        json.dumps({**each, "text": None, "content": each["text"]}) + "\n" for each in OBJECTS
    ),
    "markdown.txt": "".join(f"|{'|'.join(row)}|\n" for row in [HEADER, ["---"] * 3, *ROWS]),
    "jq.json": "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
    "fenced.json": f"```json\n{json.dumps(OBJECTS, indent=2)}\n```\n",
    "commented.jsonl": f"// exported today\n{JSON_LINES}\n\n",
    "csv": CSV,
    "mac.csv": table([HEADER, *ROWS], lineterminator="\r"),
    "semicolons.csv": table([HEADER, *ROWS], ";"),
    "bars.csv": table([HEADER, *ROWS], "|"),
    "wide-commas.csv": table([HEADER, *ROWS], "，"),
    "tsv": table([HEADER, *ROWS], "\t"),
    "titled.csv": f"新闻语料\n导出于周一,,\n\n{CSV}\n,,\n \n",
    "titled-text.csv": f"Text\n{CSV}",
    "sep.csv": "sep=;\n" + table([HEADER, *ROWS], ";"),
    "joined.csv": table([HEADER, *ROWS[:5]]) + "\ufeff" + table([HEADER, *ROWS[5:]]),
    "padded.csv": table([(*row, "", "") for row in [HEADER, *ROWS]]),
}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("named", [True, False], ids=["by-name", "by-contents"])
def test_each_form_gives_the_same_documents(tmp_path, name, named):
    documents, summary = read(save(tmp_path / (f"news.{name}" if named else "news"), TEXTS[name]))
    assert documents == NEWS
    assert summary.remarks() == []


@pytest.mark.parametrize(
    "header",
    [
        ("ID", "Label", "Text"),
        ("编号", "类别", "正文"),
        ("序号", "标签", "内容"),
        (" id ", "分类（必填）", "ＣＯＮＴＥＮＴ"),
        ("# id", "Category", "Article_Text"),
    ],
)
def test_columns_go_by_their_usual_names(tmp_path, header):
    assert read(save(tmp_path / "a.csv", table([header, *ROWS])))[0] == NEWS
    assert read(save_workbook(tmp_path / "a.xlsx", news=[header, *ROWS]))[0] == NEWS
    assert read([dict(zip(header, row, strict=True)) for row in ROWS])[0] == NEWS


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8-sig", "utf-16", "utf-16-be"])
def test_the_encoding_is_detected(tmp_path, encoding):
    text = "\ufeff" * (encoding == "utf-16-be") + CSV
    assert read(save(tmp_path / "news.csv", text, encoding))[0] == NEWS


def test_big5_is_detected(tmp_path):
    rows = [
        ("財經", "央行今天宣布調降利率，市場認為對經濟有幫助"),
        ("體育", "中華隊在比賽中獲得勝利"),
    ]
    assert pairs(save(tmp_path / "a.csv", table([("類別", "內容"), *rows]), "big5")) == rows


@pytest.mark.parametrize("odd", ["café", "it’s", "油", "互联网 👨\u200d🎨 ✅", "🔥"])
def test_utf8_with_one_odd_character_is_not_taken_for_a_code_page(tmp_path, odd):
    assert pairs(save(tmp_path / "a.csv", f"label,text\na,{odd}\n")) == [("a", odd)]


def test_chinese_far_into_an_english_file_decides_its_encoding(tmp_path):
    english = [("x", "en", "plain words " * 20)] * 3000
    path = save(tmp_path / "a.csv", table([HEADER, *english, *ROWS]), "gb18030")
    assert read(path)[0][3000:] == NEWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_may_have_a_byte_order_mark(tmp_path, encoding):
    assert read(save(tmp_path / "news", JSON_LINES, encoding))[0] == NEWS


def test_json_in_another_encoding_needs_it_named(tmp_path):
    path = save(tmp_path / "news.jsonl", JSON_LINES, "gbk")
    with pytest.raises(CorpusError, match=r"not valid utf-8.*--encoding"):
        read(path)
    assert read(path, encoding="gb2312")[0] == NEWS


def test_a_few_damaged_bytes_are_counted_and_read_past(tmp_path):
    data = CSV.encode("gbk").replace(b"\r\nn20", b"\xff\r\nn20")
    documents, summary = read(save(tmp_path / "news.csv", data))
    assert [d.text.rstrip("\ufffd") for d in documents] == [d.text for d in NEWS]
    assert "1 damaged character in 1 file" in summary.lines()[1]


@pytest.mark.parametrize("compressor", [gzip, lzma, bz2])
def test_compression_is_undone_and_a_cut_file_is_refused(tmp_path, compressor):
    data = compressor.compress(CSV.encode("gb18030"))
    assert read(save(tmp_path / "news", data))[0] == NEWS
    with pytest.raises(CorpusError, match="cut short or damaged"):
        read(save(tmp_path / "news", data[:-20]))


@pytest.mark.parametrize(
    "line", ["__label__{} {}", "__label__{}\t{}", "{1} __label__{0}", "__label__{},{}"]
)
def test_fasttext_lines(tmp_path, line):
    text = "".join(line.format(d.label, d.text) + "\n\n" for d in NEWS)
    assert pairs(save(tmp_path / "news.txt", text)) == [(d.label, d.text) for d in NEWS]


@pytest.mark.parametrize("seed", range(12))
def test_any_text_survives_wherever_the_blocks_are_cut(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(streams, "BLOCK_BYTES", rng.randint(60, 300))
    parts = [*'央行𠮷a,;\t"\n\r\\{}[]\x00\u2028\x85 ', "\r\n", '"},{"', '""']
    rows = [
        (str(n), "x", "降" + "".join(rng.choices(parts, k=rng.randint(0, 90)))) for n in range(60)
    ]
    objects = [dict(zip(HEADER, row, strict=True)) | {"more": [{}, {}]} for row in rows]
    for name, text in {
        "a.csv": table([HEADER, *rows]),
        "a.tsv": table([HEADER, *rows], "\t"),
        "a.json": json.dumps(objects, ensure_ascii=False, indent=rng.choice([None, 1])),
        "a.jsonl": "\r\n".join(json.dumps(each, ensure_ascii=False) for each in objects),
    }.items():
        assert rows_of(read_corpus(save(tmp_path / name, text))) == rows, name
