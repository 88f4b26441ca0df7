import json
import random

import pytest

from tagtide import Document
from tagtide.errors import DocumentError
from tagtide.transport.entries import Layout

PAGE = "<html><meta charset='big5'><title>央行降息</title><p>中国人民银行今天宣布下调存款利率。</p>"


def fields(**values):
    return [p if isinstance(p, bytes) else p.encode() for pair in values.items() for p in pair]


def test_mapped_fields_are_read_and_others_are_left_alone():
    layout = Layout(text="body", id="key", copied=("url", "absent"))
    entry = fields(key="7", body="降息", text="no", url="u", thumbnail=b"\xff\xd8")
    assert layout.read(entry) == (Document(text="降息", id="7"), {"url": "u"})


def test_json_may_be_nested_and_cut_in_the_middle_of_an_emoji():
    layout = Layout(json="data", title="article.headline", copied=("tags",))
    data = '{"id": 7, "article": {"headline": "降息\\ud83d"}, "text": ["一", "二"], "tags": ["a"]}'
    document, copied = layout.read(fields(data=data))
    assert document == Document(title="降息", text="一\n二", id="7")
    assert json.loads(copied["tags"]) == ["a"]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_pages_encoding_is_detected(encoding):
    assert Layout().read(fields(html=PAGE.encode(encoding)))[0].html == PAGE


@pytest.mark.parametrize(
    ("layout", "entry", "said"),
    [
        (Layout(), fields(id="1"), "no text"),
        (
            Layout(),
            fields(title="央行降息".encode("gbk")),
            "`title` is not valid utf-8.*`encoding`",
        ),
        (Layout(), fields(text="x" * (8 * 2**20 + 1)), "8 MiB"),
        (Layout(json="j"), fields(j="{"), "not valid JSON"),
        (Layout(json="j"), fields(j="[1]"), "not an object"),
        (Layout(json="j"), fields(j='{"text": null}'), "no text"),
        (Layout(json="j"), fields(j='{"text": {}}'), "`text`.* is not text"),
        (Layout(json="j"), fields(j="[" * 101 + "]" * 101), "limit of 100"),
        (Layout(json="j"), fields(j="[" * 10**6), "limit of 100"),
    ],
    ids=range(9),
)
def test_an_unusable_entry_is_refused_with_its_cause(layout, entry, said):
    with pytest.raises(DocumentError, match=said):
        layout.read(entry)


def test_a_document_of_exactly_the_limit_is_read():
    assert len(Layout().read(fields(id="1", text="x" * 8 * 2**20))[0].text) == 8 * 2**20


@pytest.mark.parametrize(
    "layout", [Layout(), Layout(text="正文", encoding="gb18030"), Layout(json="j", title="a.b")]
)
def test_what_is_written_reads_back(layout):
    rng = random.Random(0)
    for _ in range(200):
        text, title, name = ("".join(rng.choices('央a"\0\n🔥', k=rng.randrange(3))) for _ in "abc")
        document = Document(text=text, title=title, id=name, html=rng.choice(["", "<p>é", PAGE]))
        assert layout.read(layout.write(document))[0] == document
