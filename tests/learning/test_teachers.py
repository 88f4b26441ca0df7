"""Learning from a topic list."""

import json

import numpy as np
import pytest

import tagtide
from tagtide import Document, TagtideError
from tagtide.chain.options import stage
from tagtide.chain.spec import load_chain
from tagtide.corpus import TopicRow
from tagtide.learning.consulting import Tuition
from tagtide.learning.grouping import find_groups
from tagtide.learning.rounds import Incumbent, run_round
from tagtide.plugin import Teacher
from tests.support.news import write_jsonl
from tests.support.packages import lend_stages
from tests.support.topics import USUAL, accuracy, listed, stories, unlabeled

POOL, TEST = unlabeled(stories(400, seed=1)), stories(100, seed=2)


class Liar(Teacher):
    """Gives each document the topic after the one that its keywords point to."""

    fails: bool = False

    def advise(self, brief):
        if self.fails:
            raise OSError("no line")
        beliefs = stage(Teacher, "keywords").advise(brief)
        return 2 * np.column_stack([np.roll(beliefs[:, :-1], 1, axis=1), beliefs[:, -1]])


@pytest.fixture(autouse=True)
def _own_teacher(monkeypatch):
    lend_stages(monkeypatch, liar=Liar)


def rows(keywords):
    return {name: TopicRow(name, tuple(words)) for name, words in keywords.items()}


def taught(labelled=(), pool=POOL, incumbent=None, teacher="keywords", **options):
    tuition = Tuition(stage(Teacher, teacher, **options), rows(listed()), lenient=True)
    chain = load_chain("default")
    return run_round(chain, labelled, pool, incumbent, declared=USUAL, tuition=tuition)


def test_the_pool_teaches_far_more_than_the_keywords_say():
    assert accuracy(tagtide.train(topics=listed()), TEST) < 0.4
    assert accuracy(tagtide.train(topics=listed(), unlabeled=POOL), TEST) > 0.95


def test_a_description_serves_in_place_of_keywords():
    topics = [TopicRow(name, (), f"news of {' '.join(words)}") for name, words in listed().items()]
    assert accuracy(tagtide.train(topics=topics, unlabeled=POOL), TEST) > 0.9


@pytest.mark.parametrize("topics", [["golf"], ["golf", "cars"]])
def test_what_a_short_list_leaves_out_fits_none_of_the_topics(topics):
    every = (*USUAL, "jobs")
    model = tagtide.train(topics=listed(topics), unlabeled=unlabeled(stories(500, 1, every)))
    test = stories(100, 2, every)
    right = [
        t.label == d.label * (d.label in topics) for t, d in zip(model.tag(test), test, strict=True)
    ]
    assert np.mean(right) > 0.9


def test_it_suggests_keywords_and_names_the_topic_that_it_found_little_of():
    notes = tagtide.train(topics=listed((*USUAL, "jobs")), unlabeled=POOL).notes
    assert "it found little of jobs; add keywords, or labels" in notes
    (line,) = [note for note in notes if note.startswith("suggested keywords for golf")]
    golf = {word for each in stories(400, 1, ["golf"]) for word in each.text.split()}
    assert set(line.partition(": ")[2].split("; ")) <= golf - set(listed()["golf"])


def test_a_parent_is_reached_through_its_children():
    topics = {"fun": [], "fun > golf": listed()["golf"], "cars": listed()["cars"]}
    assert tagtide.train(topics=topics).labels == ["cars", "fun > golf"]


def test_human_labels_overrule_a_teacher_that_lies():
    assert accuracy(taught(teacher="liar").model, TEST) < 0.1
    labelled = stories(10, seed=3)
    without = accuracy(tagtide.train(labelled, unlabeled=POOL), TEST)
    assert accuracy(taught(labelled, teacher="liar").model, TEST) > without - 0.02


def test_a_topic_with_no_labels_joins_those_that_have_many():
    labelled = stories(60, 3, USUAL[:3])
    assert accuracy(taught(labelled).model, TEST) > 0.9


def test_a_teacher_is_not_asked_once_every_topic_is_well_labelled():
    assert taught(stories(200, seed=3), POOL[:50], teacher="liar", fails=True).findings is None


def test_only_peoples_labels_are_held_out():
    assert (taught().held_out, taught().verdicts) == (None, {})
    with pytest.raises(TagtideError, match="0 held-out labels"):
        tagtide.train(topics=listed(), unlabeled=POOL, precision=0.9)


@pytest.mark.parametrize("labels", [["(none)"], ["golf"], ["golf", "cars"]])
def test_one_odd_label_does_not_upset_it(labels):
    outcome = taught([Document("nothing like the rest").with_topics(labels)])
    assert accuracy(outcome.model, TEST) > 0.95


def test_the_model_stays_without_news_and_when_the_stream_turns_to_one_topic():
    first = taught()
    live = Incumbent(first.recipe, first.pool, up_to_date=True)
    assert taught(incumbent=live).model is None
    assert taught(pool=unlabeled(stories(1600, 4, ["golf"])), incumbent=live).model is None
    assert taught(pool=unlabeled(stories(400, 4)), incumbent=live).model


def test_a_teacher_that_fails_stops_train_and_gives_way_to_the_keywords_in_a_project():
    with pytest.raises(TagtideError, match="the teacher 'liar' failed: OSError: no line"):
        tagtide.train(topics=listed(), unlabeled=POOL, teacher=Liar(fails=True))
    outcome = taught(teacher="liar", fails=True)
    assert outcome.recipe == "teacher keywords"
    assert "no line" in outcome.findings.trouble


def test_no_model_holds_its_teacher():
    model = tagtide.train(topics=listed(), unlabeled=POOL, options={"teacher": "liar"})
    assert "recipe: teacher liar" in " ".join(model.notes)
    assert tagtide.Model.from_bytes(model.to_bytes()).chain.teacher is None


@pytest.mark.parametrize("name", ["nb", "incremental-nb", "wcnb", "centroid", "knn"])
def test_other_chains_learn_from_a_teacher_too(name):
    assert accuracy(tagtide.train(topics=listed(), unlabeled=POOL, chain=name), TEST) > 0.85


def test_a_topic_left_off_the_list_is_the_first_group_suggested():
    pool = [Document(each.text, id=each.label) for each in stories(400, 1, (*USUAL, "jobs"))]
    model = tagtide.train(topics=listed(), unlabeled=pool)
    first = find_groups(model, list(rows(listed()).values()), [], pool)[0]
    assert {each.id for each in first.examples} == {"jobs"}
    assert set(first.terms) <= {w for each in pool if each.id == "jobs" for w in each.text.split()}


def test_the_command_needs_no_corpus(cli, tmp_path):
    topics, output = tmp_path / "topics.csv", tmp_path / "news.model"
    topics.write_text(
        "name,keywords\n" + "".join(f"{n},{';'.join(w)}\n" for n, w in listed().items())
    )
    pool = write_jsonl(tmp_path / "pool.jsonl", POOL)
    done = cli("train", "--topics", topics, "--unlabeled", pool, "-o", output, "--json")
    assert json.loads(done.stdout)["documents"] == 0
    assert accuracy(tagtide.load(output), TEST) > 0.95
    assert "--topics" in cli("train", "-o", output, ok=False).stderr
    wrong = cli("train", "--topics", topics, "--teacher", "keyword", "-o", output, ok=False)
    assert "did you mean 'keywords'" in wrong.stderr


def test_a_lone_topic_that_no_document_mentions_is_refused():
    with pytest.raises(TagtideError, match="too little of the unlabeled news"):
        tagtide.train(topics=listed(["jobs"]), unlabeled=POOL)
