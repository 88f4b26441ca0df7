"""Topics in a tree: a parent is published where the model is sure of it alone."""

import random

import numpy as np
import pytest

import tagtide
from tagtide import Model
from tagtide.chain.topics import PATH, lineage, without_ancestors
from tagtide.chain.tree import Tree
from tagtide.learning.precision import with_precision
from tests.support.several import BALLS, topics_in, tree_news

VAGUE = {
    BALLS: "联赛，球员，球迷，冠军，教练，决赛，今天，记者",
    "财经": "资金，投资，经济，今天，记者，表示",
}


@pytest.fixture(scope="module", params=[False, True], ids=["one", "several"])
def several(request):
    return request.param


@pytest.fixture(scope="module")
def tree(several):
    return tagtide.train(tree_news(1500, 1, several=several), precision=0.97)


@pytest.mark.parametrize("seed", range(20))
def test_the_deepest_likely_nodes_are_chosen(seed):
    rng = random.Random(seed)
    topics = sorted({PATH.join(rng.choices("abc", k=rng.randint(1, 3))) for _ in range(10)})
    chances = np.random.default_rng(seed).dirichlet([0.3] * len(topics), 1).astype("f4")
    tree, bar = Tree.of(topics), rng.uniform(0.1, 0.9)
    nodes, totals = [*topics, *tree.ancestors], {}
    for node in nodes:
        under = [p for topic, p in zip(topics, chances[0], strict=True) if node in lineage(topic)]
        totals[node] = min(sum(under), 1)
    likely = [node for node in sorted(nodes, key=totals.get, reverse=True) if totals[node] >= bar]
    firsts, needed = np.array([len(nodes) + 1], "i4"), np.full(len(nodes), bar)
    _, numbers, scores = tree.deepest(chances, firsts, 0.0, needed)
    assert [nodes[n] for n in numbers] == list(without_ancestors(tuple(likely)))
    assert scores.tolist() == pytest.approx([totals[nodes[n]] for n in numbers], abs=1e-5)


def test_a_precision_holds_and_parents_publish_more(tree, several):
    test = tree_news(1500, 2, several=several)
    found = tagtide.evaluate(Model.from_bytes(tree.to_bytes()), test)
    flat = tree.renamed([name.replace(PATH, "/") for name in tree.labels])
    assert found.precision > 0.96 > tagtide.evaluate(tree.with_cut(0), test).precision
    assert found.coverage_share > np.mean([bool(tag.label) for tag in flat.tag(test)]) + 0.03
    for tag in tree.tag(test):
        assert len(without_ancestors(tuple(topics_in(tag)))) == len(tag.labels)


def test_a_parent_is_published_only_under_a_cut():
    model = tagtide.train(tree_news(1500, 1))
    cut = with_precision(model, 0.97)
    vague = tree_news(200, 3, vague=1)
    tags = cut.tag(vague)
    assert {BALLS, "财经"} < {tag.label for tag in tags}
    assert np.mean([t.label in lineage(d.label) for t, d in zip(tags, vague, strict=True)]) > 0.85
    assert all(tag.score > 0.9 and not tag.reason for tag in tags if tag.label in VAGUE)
    assert {tag.label for tag in model.tag(vague)} <= set(model.labels)
    assert cut.explain(VAGUE["财经"])
    assert {tag.reason for tag in model.with_cut(2).tag(VAGUE.values())} == {"unsure"}

    moved = cut.renamed([name.replace("财经 > ", "新闻 > 经济 > ") for name in cut.labels])
    assert moved.tag(VAGUE["财经"])[0].label == "新闻 > 经济"


def test_a_label_may_stop_at_a_parent(several):
    vague = [d for d in tree_news(150, 3, vague=1) if d.label.startswith("财经")]
    clear = tree_news(400, 1, vague=0, several=several)
    model = tagtide.train(clear + [each.with_topics(["财经"]) for each in vague])
    tags = model.tag([VAGUE["财经"], VAGUE["财经"] + "，股票，涨停，股民"])
    assert [tag.label for tag in tags] == ["财经", "财经 > 股票"]
    assert [len(tag.labels) for tag in tags] == [several, several]
