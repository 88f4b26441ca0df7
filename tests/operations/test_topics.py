"""Keeping topics, and undoing."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tagtide import Document, TagtideError
from tagtide.chain.model import Model
from tagtide.corpus import TopicRow
from tagtide.operations import history, labelling, topics
from tagtide.operations.labels import find_labels
from tagtide.operations.models import model_file
from tagtide.operations.topic_list import confused_pairs, list_topics
from tagtide.store.labels import read_labels
from tests.support.live import human_labels, project_of, retrain_here, store_corrections
from tests.support.news import make_news

LABELS = {
    "一": "体育",
    "二": "体育 > 足球",
    "三": "财经 > 股票",
    "四": "财经 > 其他",
    "五": "体育 > 其他",
}


@pytest.fixture
def project(server):
    project = project_of(server)
    labelling.learn(project, [Document(text, label=label) for text, label in LABELS.items()])
    return project


def sizes(project):
    return {topic.name: topic.labels for topic in list_topics(project)}


def undo(project):
    return history.undo(project, history.last_change(project).id)


def test_a_parent_counts_its_childrens_labels(project):
    assert list(sizes(project).items()) == [
        ("体育", 3),
        ("体育 > 其他", 1),
        ("体育 > 足球", 1),
        ("财经", 2),
        ("财经 > 其他", 1),
        ("财经 > 股票", 1),
    ]


def test_children_move_with_their_parent_and_old_names_still_lead_to_them(server, project):
    topics.rename(project, "财经", "国内 > 经济")
    topics.rename(project, "国内 > 经济 > 股票", "股市")
    store_corrections(server, [Document("六", label="財經 > 其他")])
    store_corrections(server, [Document("七", label="国内 > 经济 > 股票")])
    labels = human_labels(server)
    assert [labels[text] for text in "三四六七"] == ["股市", *["国内 > 经济 > 其他"] * 2, "股市"]


def test_a_rename_may_change_only_the_spelling_and_frees_the_old_name(server, project):
    topics.rename(project, "体育", "Sport")
    topics.rename(project, "sport", "SPORT")
    topics.declare(project, [TopicRow("体育", (), "")], "add")
    store_corrections(server, [Document("六", label="体育")])
    assert [human_labels(server)[text] for text in "一六"] == ["SPORT", "体育"]


def test_a_merge_joins_children_of_the_same_name(server, project):
    topics.merge(project, "财经", "体育")
    assert sizes(project) == {"体育": 5, "体育 > 其他": 2, "体育 > 股票": 1, "体育 > 足球": 1}


def test_the_labels_of_a_removed_topic_stop_at_its_parent_or_go(server, project):
    topics.remove(project, "体育 > 足球")
    topics.remove(project, "财经")
    assert human_labels(server) == {"一": "体育", "二": "体育", "五": "体育 > 其他"}


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        (topics.rename, ("体育", "财经"), "merge the two"),
        (topics.rename, ("体育", "(none)"), "merge the two"),
        (topics.rename, ("体育", "体育 > 足球 > 体育"), "under itself"),
        (topics.rename, ("天气", "气象"), "no topic 天气"),
        (topics.merge, ("体育", "体育 > 足球"), "into itself"),
        (topics.merge, ("体育", "天气"), "no topic 天气"),
        (topics.remove, ("(none)",), "no topic"),
    ],
)
def test_a_change_that_makes_no_sense_changes_nothing(server, project, change, arguments, cause):
    with pytest.raises(TagtideError, match=cause):
        change(project, *arguments)
    assert (human_labels(server), len(history.changes(project))) == (LABELS, 1)


@pytest.mark.parametrize("seed", range(6))
def test_any_run_of_changes_is_undone_step_by_step(server, project, seed):
    rng, states = random.Random(seed), []

    def path():
        return " > ".join(rng.choices(["体育", "财经", "其他", "甲"], k=rng.choice([1, 1, 2])))

    def state():
        held = read_labels(server).documents.values()
        return {each.text: (each.topics, each.given) for each in held}, sizes(project)

    def known():
        return rng.choice([*sizes(project), "甲"])

    changes = [
        lambda: topics.rename(project, known(), path()),
        lambda: topics.merge(project, known(), rng.choice([known(), known(), "(none)"])),
        lambda: topics.remove(project, known()),
        lambda: topics.declare(project, [TopicRow(path(), ("词",), "")], "add"),
        lambda: labelling.unlabel(project, [each.key for each in find_labels(project).labels[:2]]),
        *[
            lambda: labelling.learn(
                project, [Document(t, label=path()) for t in rng.sample("一二三四五六七", 3)]
            )
        ]
        * 2,
    ]
    while len(states) < 15:
        before, last = state(), history.last_change(project).id
        with suppress(TagtideError):
            rng.choice(changes)()
        states += [before] * (history.last_change(project).id != last)
    for before in reversed(states):
        assert undo(project) == 0
        assert state() == before


def test_undoing_a_wrong_file_keeps_what_people_did_since(server, project):
    labelling.learn(project, [Document(text, label="错") for text in "一二六"])
    store_corrections(server, [Document("二", label="财经")])
    assert undo(project) == 1
    assert human_labels(server) == LABELS | {"二": "财经"}
    assert "错" not in sizes(project)


def test_changes_and_labels_at_once_lose_nothing(server, project):
    def rename():
        for turn in range(40):
            topics.rename(project, f"体育{turn or ''}", f"体育{turn + 1}")

    def label():
        for turn in range(80):
            store_corrections(server, [Document(f"文{turn}", label="体育")])

    with ThreadPoolExecutor(2) as threads:
        for done in [threads.submit(rename), threads.submit(label)]:
            done.result()
    assert sizes(project)["体育40"] == 83


def test_topics_name_what_the_model_confuses_and_its_file_has_todays_names(server):
    project, news = project_of(server), make_news(30)
    twins = [d.with_topics(["运动"]) for d in make_news(30, seed=1) if d.label == "体育"]
    labelling.learn(project, news + twins)
    retrain_here(server)
    topics.rename(project, "运动", "竞技")
    listed = {topic.name: topic for topic in list_topics(project)}
    assert confused_pairs(list(listed.values()))[0][:2] == ("体育", "竞技")
    assert listed["竞技"].recall < 0.8 < listed["财经"].recall
    assert "竞技" in Model.from_bytes(model_file(project)[1]).labels


def test_parents_with_many_children_of_the_same_names_merge(server):
    project, towns = project_of(server), [f"县{number}" for number in range(600)]
    names = [f"{parent} > {town}" for parent in "甲乙" for town in towns]
    labelling.learn(project, [Document(name, label=name) for name in names])
    topics.merge(project, "甲", "乙")
    assert sizes(project) == {"乙": 1200} | {f"乙 > {town}": 2 for town in towns}


def test_no_path_gets_too_long_for_feedback_and_rounds_to_name(project, server):
    topics.declare(project, [TopicRow("长" * 198)], "add")
    for change in (topics.merge, topics.rename):
        with pytest.raises(TagtideError, match="limit of 200"):
            change(project, "体育", "长" * (198 if change is topics.merge else 199))
    topics.rename(project, "体育", "球" * 190)
    for label in ("体育 > " + "新" * 20, "体育 > 足球"):
        server.client.xadd("{news}:feedback", {"text": label, "label": label})
    project.catch_up()
    assert (project.unusable_feedback, sizes(project)["球" * 190 + " > 足球"]) == (1, 2)


def test_a_path_ends_at_none(project, server):
    store_corrections(server, [Document("六", label="(none) > 甲")])
    store_corrections(server, [Document("七", label="体育 > （None）")])
    assert human_labels(server) == LABELS | {"六": "(none)", "七": "体育"}


def test_feedback_names_a_topic_in_brackets_and_makes_none_of_nested_data(project, server):
    topics.declare(project, [TopicRow("[广告]")], "add")
    cells = {"六": "[广告]", "七": '["体育", null]', "八": '[["甲"], {"乙": "丙"}]'}
    for text, cell in cells.items():
        server.client.xadd("{news}:feedback", {"text": text, "label": cell})
    project.catch_up()
    assert human_labels(server) == LABELS | {"六": "[广告]", "七": "体育"}
    assert project.unusable_feedback == 1


def test_an_old_name_leads_to_the_new_topic_again_once_adding_it_back_is_undone(project, server):
    topics.rename(project, "体育", "运动")
    topics.declare(
        project, [TopicRow("体育 > 足球"), TopicRow("体育 > 篮球")], "import last year's"
    )
    undo(project)
    for text, label in {"六": "体育", "七": "体育 > 足球"}.items():
        store_corrections(server, [Document(text, label=label)])
    assert (sizes(project)["运动"], sizes(project)["运动 > 足球"]) == (5, 2)
    assert not any(name.startswith("体育") for name in sizes(project))
