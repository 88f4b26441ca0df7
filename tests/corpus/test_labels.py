"""Several topics, paths, how a label was given, and topic lists."""

import json

import numpy as np
import pytest

from tagtide import Document
from tagtide.corpus import ReadOptions, TopicRow, read_labelled, read_topics
from tagtide.corpus.labels import label_key
from tagtide.corpus.writing import write_corpus
from tagtide.errors import CorpusError
from tests.support.corpora import read, save, save_workbook, table


def topics(tmp_path, cells, **options):
    path = save(tmp_path / "a.csv", table([("text", "label"), *(("t", cell) for cell in cells)]))
    return [d.topics for d in read(path, **options)[0]]


@pytest.mark.parametrize(
    "cell",
    [
        "['体育', '财经']",
        '["体育","财经"]',
        "['体育' '财经']",
        "('体育', '财经')",
        "[体育, 财经]",
        "{体育,财经}",
        'c("体育", "财经")',
        '{"choices": ["体育", "财经"]}',
        '{"体育": 1.0, "科技": 0.0, "财经": true}',
        '[{"label": "体育", "score": 0.9}, {"label": "财经", "score": 0.8}]',
    ],
)
def test_a_list_printed_into_a_cell_is_several_topics(tmp_path, cell):
    assert topics(tmp_path, [cell, "[]", "['科技']"]) == [("体育", "财经"), ("科技",)]


@pytest.mark.parametrize("mark", [*",，;；|#、/+& ", ", "])
def test_a_cell_that_may_be_several_topics_is_refused_until_a_flag_says(tmp_path, mark):
    cells = ["体育", "国际", f"体育{mark}国际"]
    with pytest.raises(CorpusError) as refusal:
        topics(tmp_path, cells)
    assert f"--label-separator '{mark[0]}'" in str(refusal.value)
    assert topics(tmp_path, cells, label_separator=mark[0])[2] == ("体育", "国际")
    assert topics(tmp_path, cells, path_separator=mark)[2] == ("体育 > 国际",)
    assert topics(tmp_path, cells, label_separator="")[2] == (cells[2],)


@pytest.mark.parametrize("cells", [["体育,国际", "财经"], ["art, film", "art, books"]])
def test_a_list_is_suspected_though_its_topics_never_stand_alone(tmp_path, cells):
    with pytest.raises(CorpusError, match="--label-separator ','"):
        topics(tmp_path, cells)


def test_names_with_punctuation_stay_whole(tmp_path):
    names = [
        "财经/交易 > 上市",
        "财经/交易 > 出售/收购",
        "Arts, Culture",
        "C#",
        "C",
        "[图]文",
        "a>b",
    ]
    names += ["World", "World News", "农、林、牧"]
    assert topics(tmp_path, names) == [(name,) for name in names]


def test_paths_are_tidied_and_a_parent_has_one_spelling(tmp_path):
    cells = ["财经  >\u3000股票", "財經 ＞ 基金", '["财经", "财经 > 股票"]', "（None）"]
    expected = ["财经 > 股票", "财经 > 基金", "财经 > 股票", "(none)"]
    assert topics(tmp_path, cells) == [(name,) for name in expected]
    assert topics(tmp_path, ["/a/b/|c"], label_separator="|", path_separator="/") == [
        ("a > b", "c")
    ]


def test_traditional_and_simplified_are_one_topic():
    assert label_key("娛樂 > 電影") == label_key("娱乐 > 电影") != label_key("娱乐 > 电视")


def test_labels_gives_way_to_a_label_that_was_changed():
    rows = [{"text": "t", "label": label, "labels": ["a", "b"]} for label in ("a", "", "c")]
    assert [d.topics for d in read_labelled(rows)] == [("a", "b"), ("a", "b"), ("c",)]


@pytest.mark.parametrize(
    "lists", [[[1, 0, 0], [0, 1, 0]], [[1.0, 0.0], [0.0, 1.0]], ["[1. 0.]", "[0 1]"]]
)
def test_one_hot_lists_are_refused(lists):
    with pytest.raises(CorpusError, match="one-hot"):
        read_labelled([("t", each) for each in lists])


def test_one_example_for_each_topic_is_a_corpus_but_one_id_for_each_is_not():
    assert len(read_labelled([("t", name) for name in "abcdefghijkl"])) == 12
    with pytest.raises(CorpusError, match="a label of its own"):
        read_labelled([("t", n) for n in range(12)])


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.tsv", "a.xlsx"])
def test_an_export_restores_all_that_people_gave(tmp_path, name):
    documents = [
        Document("a", label="体育", given="correction", given_at=1.8e9 + 0.25, source="17-0"),
        Document("b", given="audit").with_topics(["体育", "财经 > 股票"]),
        *(Document("c", label=label) for label in ("(none)", "国际", "体育,国际", "['x']")),
    ]
    write_corpus(tmp_path / name, documents)
    assert read_labelled(tmp_path / name) == documents


def test_a_users_own_columns_are_not_taken_for_an_exports():
    row = {"text": "a", "label": "x", "source": "新华社", "given": "Ann", "given_at": "Monday"}
    assert read_labelled([row | {"audit": False}]) == [Document("a", label="x")]
    assert read_labelled([row | {"audit": True}])[0].given == "audit"


def test_a_topic_list_in_any_table(tmp_path):
    rows = [("体育", "比赛; 冠军；", "赛事"), ("财经/股票", "", ""), ("體育", "联赛、冠军", "")]
    expected = [TopicRow("体育", ("比赛", "冠军", "联赛"), "赛事"), TopicRow("财经 > 股票")]
    english, chinese = ("Name", "keywords", "description"), ("名稱", "关键词", "描述")
    for path in (
        save(tmp_path / "a.csv", table([english, *rows])),
        save_workbook(tmp_path / "a.xlsx", topics=[chinese, *rows]),
        save(tmp_path / "a.json", json.dumps([dict(zip(english, r, strict=True)) for r in rows])),
    ):
        assert read_topics(path, ReadOptions(path_separator="/")) == expected
    assert read_topics(save(tmp_path / "a.txt", "a\n\nb\n")) == [TopicRow("a"), TopicRow("b")]


@pytest.mark.parametrize(
    ("text", "message"),
    [("x,y\na,b\n", "no column called name"), ("name,keywords\n,b\n", "row 2"), ("", "no topic")],
)
def test_a_topic_list_without_names_says_so(tmp_path, text, message):
    with pytest.raises(CorpusError, match=message):
        read_topics(save(tmp_path / "a.csv", text))


def test_a_data_frames_arrays_are_lists_and_a_month_is_no_entry_id():
    rows = [{"text": "a", "labels": np.array(["x", "y"]), "source": "2026-12"}]
    assert read_labelled(rows) == [Document("a").with_topics("xy")]


def test_a_topic_list_takes_the_flags_of_a_corpus(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", old=[["name"], ["a"]], new=[["desk"], ["b"]])
    assert read_topics(path, ReadOptions(sheet="new", fields={"label": "desk"})) == [TopicRow("b")]
