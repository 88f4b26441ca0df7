import random
from html.parser import HTMLParser

import numpy as np
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import tagtide
from tagtide import Document
from tagtide.chain.topics import NONE
from tagtide.errors import CorpusError
from tagtide.evaluation.topic_scores import (
    Answer,
    Confusion,
    levels,
    macro_f1,
    micro_scores,
    most_confused,
)
from tagtide.learning.report import render_report
from tests.support.news import TOPICS, make_news


def hard_news(seed):
    """With wrong labels, a label that the model lacks, and texts that it abstains on."""
    rng = random.Random(seed)
    documents = make_news(25, seed + 1, words=4)
    labels = [*TOPICS, "天气"]
    noisy = [(d.text, rng.choice(labels) if rng.random() < 0.3 else d.label) for d in documents]
    return [*noisy, ("qzxvkj", "体育"), ("。。。", "天气")]


@pytest.mark.parametrize(("seed", "min_score"), [(0, 0), (1, 0), (2, 0.9)])
def test_scores_agree_with_scikit_learn(model, seed, min_score):
    corpus = hard_news(seed)
    texts, truth = zip(*corpus, strict=True)
    given = [tag.label for tag in model.tag(texts, min_score=min_score)]
    found = tagtide.evaluate(model, corpus, min_score)
    labels = [each.label for each in found.labels]
    assert (found.documents, found.abstained) == (len(corpus), given.count(""))
    assert found.unknown_labels == ["天气"]
    assert found.accuracy == pytest.approx(metrics.accuracy_score(truth, given))
    assert found.kappa == pytest.approx(metrics.cohen_kappa_score(truth, given))
    scores = metrics.precision_recall_fscore_support(truth, given, labels=labels, zero_division=0)
    ours = [(each.precision, each.recall, each.f1, each.documents) for each in found.labels]
    np.testing.assert_allclose(ours, np.transpose(scores))
    assert found.macro_f1 == pytest.approx(scores[2].mean())
    micro = metrics.precision_recall_fscore_support(truth, given, labels=labels, average="micro")
    assert (found.precision, found.recall, found.micro_f1) == pytest.approx(micro[:3])
    assert found.coverage_share == pytest.approx(np.mean([bool(each) for each in given]))
    matrix = metrics.confusion_matrix(truth, given, labels=[*labels, ""])
    assert found.confusion == np.delete(matrix[:-1], len(model.labels), axis=1).tolist()


def test_calibration_coverage_and_mistakes_agree_with_the_tags(model):
    corpus = hard_news(3)
    found = tagtide.evaluate(model, corpus)
    tags = model.tag([text for text, _ in corpus])
    judged = [(t.score, t.label == row[1]) for t, row in zip(tags, corpus, strict=True) if t.label]
    gaps = [sum(s - r for s, r in judged if min(int(s * 10), 9) == n) for n in range(10)]
    assert found.calibration_error == pytest.approx(sum(map(abs, gaps)) / len(judged))
    for cut in found.coverage[::10]:
        at_cut = tagtide.evaluate(model, corpus, cut.min_score)
        assert cut.coverage == pytest.approx(1 - at_cut.abstained / len(corpus))
        assert cut.accuracy * cut.coverage == pytest.approx(at_cut.accuracy)
    wrong = sorted((score for score, right in judged if not right), reverse=True)
    assert [mistake.score for mistake in found.mistakes] == wrong[:25]


def test_abstaining_is_right_only_on_none(model):
    corpus = [("。", NONE), ("！", NONE), ("？", "体育"), ("足球联赛", NONE), ("足球", "体育")]
    found = tagtide.evaluate(model, corpus)
    assert (found.accuracy, found.precision, found.coverage_share) == pytest.approx((0.6, 0.5, 0.4))
    assert (found.macro_f1, found.unknown_labels) == (0.5, [])
    assert (found.labels[-1].label, found.confusion[-1][-1]) == (NONE, 2)
    assert [(each.label, each.predicted) for each in found.mistakes] == [(NONE, "体育")]
    assert tagtide.evaluate(model, corpus[:2]).accuracy == 1
    assert NONE in Page(render_report(found, "none")).text


@pytest.mark.parametrize("seed", range(3))
def test_sets_of_topics_and_their_parents_agree_with_scikit_learn(seed):
    rng = random.Random(seed)
    leaves = [f"{parent} > {child}" for parent in "abc" for child in "xyz"]
    truth = [rng.sample(leaves[1:], rng.randrange(4)) for _ in range(200)]
    given = [each[rng.randrange(2) :] + rng.sample(leaves, rng.randrange(2)) for each in truth]
    answers = [Answer(frozenset(a), frozenset(b)) for a, b in zip(truth, given, strict=True)]

    def expected(name, average):
        sets = [[{name(topic) for topic in each} for each in side] for side in (truth, given)]
        encode = MultiLabelBinarizer().fit(sets[0] + sets[1]).transform
        return metrics.precision_recall_fscore_support(
            *map(encode, sets), average=average, zero_division=0
        )[:3]

    assert micro_scores(answers) == pytest.approx(expected(str, "micro"))
    assert macro_f1(answers) == pytest.approx(expected(str, "macro")[2])
    (level,) = levels(answers)
    assert level.micro_f1 == pytest.approx(expected(lambda topic: topic[0], "micro")[2])
    assert level.macro_f1 == pytest.approx(expected(lambda topic: topic[0], "macro")[2])
    assert [each.recall for each in level.labels] == pytest.approx(
        expected(lambda t: t[0], None)[1]
    )


def test_a_parent_is_a_right_tag_that_does_not_find_the_child():
    child, parent = frozenset(["a > x"]), frozenset(["a"])
    answers = [Answer(child, child), Answer(child, parent)]
    assert micro_scores(answers)[:2] == (1, 0.5)
    assert macro_f1(answers) == pytest.approx(2 / 3)
    assert micro_scores([Answer(parent, child)])[:2] == (0, 1)


def test_a_confusion_pairs_a_missed_topic_with_a_wrong_one():
    pairs = [("ab", "ac"), ("b", "c"), ("b", ""), ("b", "bd"), ("c", "a")]
    answers = [Answer(*map(frozenset, each)) for each in pairs]
    assert most_confused(answers, 9) == [Confusion("b", "c", 2, 0.5), Confusion("c", "a", 1, 1)]


def test_a_tree_is_rolled_up_in_the_scores_and_the_report():
    model = tagtide.train([("goal", "Sport > Soccer"), ("dunk", "Sport > NBA"), ("bank", "Money")])
    corpus = [
        Document("goal", label="sport > Tennis"),
        Document("dunk", label="SPORT"),
        Document("bank").with_topics(["Money", "Sport > NBA"]),
    ]
    found = tagtide.evaluate(model, corpus)
    assert found.unknown_labels == ["Sport > Tennis"]
    assert (found.accuracy, found.precision, found.recall) == pytest.approx((0, 1 / 3, 2 / 4))
    (level,) = found.levels
    assert [(each.label, each.f1) for each in level.labels] == [("Money", 1), ("Sport", 0.8)]
    assert "level 1" in Page(render_report(found, "tree")).text


def test_labels_match_the_models_up_to_space_width_and_case():
    model = tagtide.train([("chip phone", "IT"), ("bank rate", "Money")])
    assert tagtide.evaluate(model, [("chip", " ｉｔ"), ("bank", "MONEY ")]).accuracy == 1


def test_a_corpus_with_none_of_the_models_labels_is_refused(model):
    with pytest.raises(CorpusError, match=r"labels \(0, 1\) are not the model's"):
        tagtide.evaluate(model, [("足球", 0), ("央行", 1)])


def test_a_page_past_a_limit_counts_as_one_abstention(model, news):
    found = tagtide.evaluate(model, [*news[:3], Document(html="<div>" * 999, label="体育")])
    assert (found.accuracy, found.abstained) == (0.75, 1)
    assert "nested" in found.refusals[0]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_shows_markup_as_text(model, news):
    markup = '<script src="x">$title</script><img onerror="x">'
    corpus = [*news, Document(f"足球{markup}\x1b\u202e", id=markup, label=markup)]
    page = Page(render_report(tagtide.evaluate(model, corpus), markup))
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert f"足球{markup}\\x1b\\u202e" in page.text
    assert "svg" in page.tags
    assert f"{len(news) / len(corpus):.1%}" in page.text


@pytest.mark.parametrize("text", ["qzxvkj", "足球"])
def test_the_report_of_one_document(model, text):
    report = render_report(tagtide.evaluate(model, [(text, "体育")]), "one")
    assert "None." in report
    assert "nan" not in Page(report).text.split()
