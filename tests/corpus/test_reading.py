"""Labels, skipped rows, folders, and Python's own sources."""

import gzip
import json
import os
import sys

import pytest

import tagtide
from tagtide import Document
from tagtide.corpus import ReadOptions, Summary, read_corpus, read_labelled
from tagtide.corpus.decoding import decode_page
from tagtide.corpus.labels import label_key
from tagtide.errors import CorpusError
from tests.support.corpora import pairs, read, save
from tests.support.news import make_news, write_jsonl

NEWS = make_news(3)


def lines(*records):
    return "".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in records)


def test_labels_that_differ_in_space_width_or_case_take_the_commonest_spelling():
    documents, summary = read(
        [("t", label) for label in ("it", "IT", " ＩＴ\u3000", "IT\u200b", "IT")]
    )
    assert {d.label for d in documents} == {"IT"}
    assert "'it' as 'IT'" in summary.notes[0]


def test_a_column_of_ids_is_not_taken_for_labels():
    with pytest.raises(CorpusError, match=r"a label of its own.*--label-field"):
        read([("t", f"id-{n}") for n in range(600)])


def test_numbers_are_labels():
    documents = read_labelled([("t", label) for label in (0, 0.0, "0", "0.0", "０", 1.5, -1)])
    assert [d.label for d in documents] == ["0"] * 5 + ["1.5", "-1"]
    assert label_key("1.10") != label_key("1.1")


def test_rows_with_no_label_or_no_text_are_counted_with_their_place(tmp_path):
    text = lines(
        {"text": "a", "label": "x"},
        "",
        {"text": "b"},
        {"text": "c", "label": None},
        '{"text": "d", "label": NaN}',
        {"text": "e", "label": "#N/A"},
        {"text": " \u3000", "label": "x"},
    )
    documents, summary = read(save(tmp_path / "a.jsonl", text))
    assert [d.text for d in documents] == ["a"]
    assert summary.skipped == {"no label": 4, "no text": 1}
    assert summary.first_skipped["no label"].endswith("a.jsonl, line 3")


def test_skipping_is_never_silent_from_python():
    with pytest.warns(UserWarning, match="Skipped 1: no label"):
        read_labelled([("a", "x"), ("b", None)])


def test_what_scrapers_write_is_read(tmp_path):
    text = lines(
        {"text": ["one", "two"], "label": ["x"], "id": 12345678901234567890},
        {"content": "cut \ud83d", "category": "y"},
        '{"text": "raw\ttab", "label": "z",},',
        {"text": "both", "label": ["x", "y"]},
    )
    documents, _ = read(save(tmp_path / "a.jsonl", text))
    assert [d.text for d in documents] == ["one\ntwo", "cut \ufffd", "raw\ttab", "both"]
    assert [d.label for d in documents] == ["x", "y", "z", "x"]
    assert documents[0].id == "12345678901234567890"
    assert documents[3].topics == ("x", "y")


def test_a_broken_line_spoils_no_other(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", NEWS)
    save(path, '{"text": "cut\n' + path.read_text("utf-8") + "42\n")
    summary = Summary()
    assert list(read_corpus(path, summary=summary)) == NEWS
    assert summary.skipped == {"not valid JSON": 1, "not a JSON object": 1}
    assert summary.first_skipped["not a JSON object"].endswith("line 14")


def test_a_mostly_broken_file_is_not_trained_on(tmp_path):
    path = save(tmp_path / "a.jsonl", lines({"text": "a", "label": "x"}, "{broken", "{broken"))
    with pytest.raises(CorpusError, match=r"too much.*not valid JSON.*line 2"):
        read(path)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.csv", "", r"no document with both a text and a label in .*a\.csv"),
        ("a.csv", "label,text\n", "no document with both"),
        ("a.json", '[{"text": "a", "label": "x"}, {"text": "b', "record 2 is not valid JSON"),
        ("a.json", '[{"text": "a", "label": "x"},', "cut short"),
        ("a.jsonl", lines({"words": "a"}, {"words": "b"}), "found: words.*--text-field"),
        ("a.jsonl", lines({"text": "a", "kind": "b"}), "found: text, kind.*--label-field"),
        ("a.pdf", "%PDF-1.7", "not a corpus"),
    ],
)
def test_a_file_with_nothing_to_learn_says_why(tmp_path, name, contents, message):
    with pytest.raises(CorpusError, match=message):
        read(save(tmp_path / name, contents))


def test_a_missing_file_is_named_before_any_is_read(tmp_path):
    good = write_jsonl(tmp_path / "a.jsonl", NEWS)
    with pytest.raises(CorpusError, match=r"b\.jsonl: no such file"):
        next(read_corpus([good, tmp_path / "b.jsonl"]))
    with pytest.raises(CorpusError, match=r"typo\.csv: no such file"):
        read_labelled(["typo.csv"])


@pytest.mark.parametrize("options", [{"encoding": "klingon"}, {"encoding": "hex"}, {"format": "x"}])
def test_an_unknown_encoding_or_format_is_refused(options):
    with pytest.raises(CorpusError, match="is called"):
        ReadOptions(**options)


def test_python_sources(tmp_path):
    mixed = [Document("a", label="x"), {"正文": "b", "label": "y"}, ("c", "z"), ["d", 4]]
    assert pairs(iter(mixed)) == [("x", "a"), ("y", "b"), ("z", "c"), ("4", "d")]
    assert list(read_corpus(["央行降准", "b"])) == [Document("央行降准"), Document("b")]
    path = str(write_jsonl(tmp_path / "a.jsonl", NEWS))
    assert read_labelled([path, path]) == NEWS * 2
    with pytest.raises(CorpusError, match="holds a int"):
        read_labelled([1])


def test_a_folder_for_each_label(tmp_path):
    sport, money = NEWS[0].text * 3, NEWS[1].text * 3
    save(tmp_path / "体育" / "1.txt", sport, "gbk")
    save(tmp_path / "体育" / "2026" / "2.txt.gz", gzip.compress(sport.encode()))
    save(tmp_path / "财经" / "3.TXT", money.encode("gbk") + b"\xb0")
    save(tmp_path / "财经" / "4.html", f"<p>{money}", "gbk")
    for litter in ("体育/.DS_Store", "财经/Thumbs.db", "__MACOSX/财经/x", ".git/HEAD"):
        save(tmp_path / litter, b"\x00\x01litter")
    save(tmp_path / "财经" / "photo.png", b"\x89PNG")
    save(tmp_path / "README", "about")
    (tmp_path / "财经" / "back").symlink_to(tmp_path)
    documents, summary = read(tmp_path)
    assert documents == [
        Document(sport, id="体育/1.txt", label="体育"),
        Document(sport, id="体育/2026/2.txt.gz", label="体育"),
        Document(money + "\ufffd", id="财经/3.TXT", label="财经"),
        Document(html=f"<p>{money}", id="财经/4.html", label="财经"),
    ]
    assert summary.skipped == {"no label": 1, "not a text file": 1}
    assert summary.damaged_characters == 1


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows only UTF-8 in names")
def test_a_folder_name_left_in_gbk_by_unpacking(tmp_path):
    save(tmp_path / os.fsdecode("体育新闻".encode("gbk")) / "1.txt", "football")
    assert pairs(tmp_path) == [("体育新闻", "football")]


def test_a_folder_of_corpus_files_says_to_name_them(tmp_path):
    write_jsonl(tmp_path / "train.jsonl", NEWS)
    with pytest.raises(CorpusError, match="name it on the command line"):
        read(tmp_path)


@pytest.mark.parametrize("claim", ["", "<meta charset=utf-8>", "<meta charset=iso-8859-1>"])
def test_a_page_is_decoded_whatever_it_claims(claim):
    page = f"<html><head>{claim}</head><body><p>{NEWS[0].text}</p></body></html>"
    assert decode_page(page.encode("gbk")) == page


def test_duplicates_and_conflicts_are_counted(news):
    twice, conflicting = news[0], Document(news[1].text, label=news[2].label)
    notes = " ".join(tagtide.train([*news, twice, conflicting]).notes)
    assert "duplicate" in notes
    assert "more than one label" in notes


def test_a_label_with_one_example_is_learned(news):
    model = tagtide.train([*news, ("暴雨台风预警", "天气")])
    assert model.tag("暴雨台风预警")[0].label == "天气"


def test_one_label_alone_is_refused(news):
    with pytest.raises(CorpusError, match="label"):
        tagtide.train([d for d in news if d.label == "体育"])


def test_a_folder_of_train_and_test_parts_is_not_trained_on_their_names(tmp_path):
    for part in ("train/财经", "train/体育", "test/财经"):
        (tmp_path / part).mkdir(parents=True)
        (tmp_path / part / "1.txt").write_text(f"{part}新闻", "utf-8")
    with pytest.raises(CorpusError, match=r"\(test, train\) are parts of a corpus"):
        tagtide.train(tmp_path)
    assert set(tagtide.train(tmp_path / "train").labels) == {"财经", "体育"}
