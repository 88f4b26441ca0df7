"""Learning where a document may have several topics."""

import random

import numpy as np
import pytest

import tagtide
from tagtide import Document, Model
from tagtide.chain.spec import load_chain
from tagtide.learning.review import most_useful
from tagtide.learning.rounds import HUMAN_ONLY, run_round
from tagtide.learning.suspects import rank_suspects
from tagtide.learning.updating import Changes
from tagtide.plugin import Classifier
from tests.support.news import TOPICS, make_news
from tests.support.several import mixed_news, share_exact, topics_in
from tests.support.topics import USUAL, stories

TRAIN, TEST = mixed_news(300, 1), mixed_news(300, 2)
BOTH = "足球联赛冠军球员进球，央行利率股票基金银行"
CHAINS = ["nb", "wcnb", "knn", "graph-knn", "bp-knn", "sa-svm", "incremental-nb"]


@pytest.fixture(scope="module")
def several():
    return tagtide.train(TRAIN)


def unlabelled(documents):
    return [each.with_topics(()) for each in documents]


def paired(news):
    """A quarter of the stories become two joined."""
    random.Random(0).shuffle(news)
    pairs = zip(news[::5], news[1::5], strict=False)
    joined = [
        Document(f"{a.text} {b.text}").with_topics(sorted({a.label, b.label})) for a, b in pairs
    ]
    return [*joined, *news[2::5], *news[3::5], *news[4::5]]


def test_each_topic_has_a_probability_of_its_own(several):
    (tag,) = several.tag(BOTH, top=3)
    assert topics_in(tag) == {"体育", "财经"}
    assert (tag.label, tag.score) == tag.labels[0]
    assert tag.top[:2] == tag.labels
    assert tag.labels[0][1] >= tag.labels[1][1] > 0.8 > 0.1 > tag.top[2][1]
    assert share_exact(several, TEST) > 0.97


def test_a_saved_model_and_any_batch_size_give_the_same_tags(several):
    many = [*TEST, Document()] * 8  # more than one piece
    tags = Model.from_bytes(several.to_bytes()).tag(many)
    assert tags == several.tag(many)
    assert tags[-301:] == [several.tag(each)[0] for each in many[:301]]
    assert (tags[-1].labels, tags[-1].reason) == ((), "no words in the document")
    assert several.tag([]) == []


def test_a_few_pairs_are_enough():
    pairs = [("足球联赛", ["体育"]), ("央行利率", "财经"), ("芯片手机", "科技")]
    model = tagtide.train([*pairs, ("足球俱乐部的股票", ["体育", "财经"])])
    tags = model.tag(["足球俱乐部的股票", "芯片"])
    assert list(map(topics_in, tags)) == [{"体育", "财经"}, {"科技"}]


def test_a_slip_does_not_switch_a_project_over_and_a_habit_does():
    news, doubles = make_news(150), mixed_news(3, 1, share=1)
    slipped = tagtide.train(news + doubles[:1])
    assert slipped.tag(BOTH)[0].labels == ()
    assert "documents with several topics: 1, too few" in slipped.notes[0]
    switched, test = tagtide.train(news[3:] + doubles), make_news(100, seed=5)
    assert switched.several
    assert share_exact(switched, test) > 0.99


@pytest.mark.parametrize("chain", CHAINS)
def test_every_chain_gives_several(chain):
    model = tagtide.train(TRAIN[:150], chain=chain)
    assert share_exact(model, TEST) > 0.85  # one topic each would be right on 0.65


def test_a_topic_that_never_comes_first_or_alone_is_learned():
    news = [d.with_topics([*d.topics, "要闻"]) if "体育" in d.topics else d for d in TRAIN]
    model = tagtide.train(news, unlabeled=unlabelled(TEST))
    assert topics_in(model.tag("足球联赛冠军球员进球")[0]) == {"体育", "要闻"}


class Means(Classifier):
    """As a wrapper of a library would be: it knows one label a document, and those that it met."""

    def fit(self, examples):
        rows, classes = examples.matrix.toarray(), examples.classes
        return {"means": np.array([rows[classes == n].mean(axis=0) for n in np.unique(classes)])}

    def score(self, batch):
        return batch.matrix @ self.state["means"].T


def test_a_classifier_that_knows_one_label_a_document_gives_several(install):
    install(means=Means)
    options, odd = {"classifier": "means"}, Document("卫星").with_topics(["科技", "x", "y", "z"])
    news = [d.with_topics([*d.topics, "要闻"]) if "体育" in d.topics else d for d in TRAIN]
    (tag,) = tagtide.train([*news, odd], options=options).tag(BOTH)
    assert topics_in(tag) == {"体育", "财经", "要闻"}
    assert "z" in tagtide.train([*make_news(60), odd], options=options).labels


def test_a_minimum_score_holds_for_every_topic(several):
    plain = several.tag(TEST)
    least = float(np.median([tag.score for tag in plain]))
    for before, after in zip(plain, several.tag(TEST, min_score=least), strict=True):
        assert after.labels == tuple(each for each in before.labels if each[1] >= least)
        assert after.reason == ("" if after.labels else "below the minimum score")


def test_merging_and_removing_topics_leaves_the_others(several):
    names = {"体育": "甲", "财经": "甲", "科技": "", "健康": "健康"}
    renamed = several.renamed([names[each] for each in several.labels])
    for before, after in zip(several.tag(TEST), renamed.tag(TEST), strict=True):
        assert topics_in(after) == {names[each] for each in topics_in(before)} - {""}
        assert len(after.labels) == len(topics_in(after))
        assert after.reason == ("" if after.labels else "none of the topics")
    assert several.renamed([""] * 4).tag(BOTH)[0].reason == "none of the topics"


def test_an_explanation_has_terms_of_each_topic(several):
    terms = {term for term, _ in several.explain(BOTH, terms=12)}
    assert all(any(term in TOPICS[topic] for term in terms) for topic in ("体育", "财经"))


def test_news_of_no_topic_is_found_in_the_pool_or_learned_from_labels(install):
    install(alone=True)
    labelled, test = paired(stories(200, 1)), paired(stories(60, 2))
    others = stories(400, 3, ["jobs"])
    pool = unlabelled(paired(stories(150, 4)) + others[:300])
    nones = [each.with_topics(["(none)"]) for each in others[:100]]
    for model in (tagtide.train(labelled, unlabeled=pool), tagtide.train(labelled + nones)):
        assert model.labels == list(USUAL)
        assert np.mean([t.reason == "none of the topics" for t in model.tag(others[300:])]) > 0.8
        assert share_exact(model, test) > 0.8  # one topic each would be right on 0.8 at most


def test_a_pool_of_known_topics_is_not_taken_for_none():
    model = tagtide.train(TRAIN, unlabeled=unlabelled(mixed_news(600, 3)))
    assert model.decision.none_share == 0
    assert share_exact(model, TEST) > 0.97


def test_the_gate_lets_a_recipe_through_that_helps():
    chain, labelled, test = load_chain("default"), paired(stories(14, 1)), paired(stories(80, 3))
    taught = run_round(chain, labelled, unlabelled(paired(stories(200, 2))))
    assert taught.recipe != HUMAN_ONLY
    assert share_exact(taught.model, test) > share_exact(run_round(chain, labelled).model, test)


def test_a_teacher_adds_a_topic_that_no_label_has():
    labelled, listed = (
        mixed_news(150, 1, ["体育", "财经", "科技"]),
        {"健康": ["医院", "医生", "疫苗"]},
    )
    model = tagtide.train(labelled, topics=listed, unlabeled=unlabelled(mixed_news(400, 3)))
    tags = model.tag([BOTH, "医院，患者，药物，手术，今天，记者"])
    assert list(map(topics_in, tags)) == [{"体育", "财经"}, {"健康"}]


def test_a_flood_of_one_topic_does_not_spread_it():
    flood = mixed_news(1500, 7, ["体育"], share=0)
    model = tagtide.train(TRAIN[:100] + flood, unlabeled=unlabelled(mixed_news(400, 3)))
    assert share_exact(model, TEST) > 0.95


def test_a_near_copy_under_other_topics_is_kept():
    story = "".join(each.text for each in make_news(3) if each.label == "体育")
    copies = [Document(story + ending) for ending in ("", "。完", "。股票")]
    labels = [["体育"], ["体育"], ["体育", "财经"]]
    model = tagtide.train(TRAIN[:20] + list(map(Document.with_topics, copies, labels)))
    assert "near copies, learned once: 1" in model.notes
    assert not any("more than one label" in note for note in model.notes)


def test_a_mistyped_second_topic_is_withheld_and_the_first_is_learned():
    typo = TRAIN[0].with_topics([TRAIN[0].label, "体盲"])
    outcome = run_round(load_chain("default"), [typo, *TRAIN[1:]])
    assert (outcome.withheld, sorted(outcome.model.labels)) == (["体盲"], sorted(TOPICS))
    assert len(outcome.verdicts) == len(TRAIN)
    assert {len(each.answer) for each in outcome.verdicts.values()} == {1, 2}


def test_an_update_equals_training_from_scratch():
    chain, old = load_chain("incremental-nb"), mixed_news(80, 1, ["财经", "科技", "健康"])
    added = [old[0].with_topics(["体育", "健康"]), *mixed_news(40, 2)]
    changes = Changes(run_round(chain, old).counts, added, old[:1])
    updated, scratch = (run_round(chain, old[1:] + added, changes=c).model for c in (changes, None))
    assert updated.labels != scratch.labels
    shares = updated.predict(TEST).probabilities[:, np.argsort(updated.labels)]
    np.testing.assert_allclose(shares, scratch.predict(TEST).probabilities, atol=1e-3)


def test_a_missing_topic_and_one_too_many_are_suspected():
    news = list(TRAIN)
    double, single = (next(n for n, d in enumerate(news) if len(d.topics) == k) for k in (2, 1))
    news[double] = TRAIN[double].with_topics(TRAIN[double].topics[:1])
    news[single] = TRAIN[single].with_topics(
        [min(TOPICS.keys() - {TRAIN[single].label}), TRAIN[single].label]
    )
    found = {each.row: each.suggested for each in rank_suspects(load_chain("default"), news)[:2]}
    assert found == {double: TRAIN[double].topics[1], single: TRAIN[single].label}


def test_two_clear_topics_are_no_reason_for_review(several):
    clear, unclear = unlabelled(mixed_news(30, 5, share=1)), Document("今天记者表示目前北京消息")
    assert most_useful(several, [*clear, unclear], 1) == [unclear]
