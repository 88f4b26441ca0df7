"""Seeded, synthetic news with several topics a story, and with topics in a tree."""

import random

from tagtide import Document
from tests.support.news import COMMON, TOPICS

BALLS = "体育 > 球类"
_CHILDREN = {
    f"{BALLS} > 足球": "足球 进球 点球 门将",
    f"{BALLS} > 篮球": "篮球 扣篮 篮板 三分",
    "体育 > 游泳": "游泳 泳池 蛙泳 蝶泳",
    "财经 > 股票": "股票 涨停 股市 股民",
    "财经 > 银行": "银行 贷款 存款 利率",
}
_PARENTS = {
    BALLS: "联赛 球员 球迷 主场",
    "体育": "冠军 教练 决赛 裁判",
    "财经": "资金 投资 经济 金融",
}


def _words(rng, own, count):
    return [rng.choice(own.split()) for _ in range(count)]


def _story(rng, words, topics):
    words = words + _words(rng, COMMON, 6)
    return Document("，".join(rng.sample(words, len(words)))).with_topics(topics)


def mixed_news(count, seed, topics=tuple(TOPICS), share=0.35):
    """About `share` of the stories have two topics."""
    rng, stories = random.Random(seed), []
    for _ in range(count):
        own = rng.sample(topics, 1 + (rng.random() < share))
        stories.append(_story(rng, [w for t in own for w in _words(rng, TOPICS[t], 5)], own))
    return stories


def tree_news(count, seed, vague=0.3, several=False):
    """In a share `vague` of the stories, the words tell the parent and not the child."""
    rng, stories = random.Random(seed), []
    for _ in range(count):
        own, words = rng.sample(list(_CHILDREN), 1 + (several and rng.random() < 0.3)), []
        for topic in own:
            words += _words(rng, _CHILDREN[topic], 0 if rng.random() < vague else 3)
            for parent, theirs in _PARENTS.items():
                words += _words(rng, theirs, 3 * topic.startswith(parent))
        stories.append(_story(rng, words, own))
    return stories


def topics_in(tag):
    return {topic for topic, _ in tag.labels}


def share_exact(model, documents):
    tags = model.tag(documents)
    return sum(topics_in(t) == set(d.topics) for t, d in zip(tags, documents, strict=True)) / len(
        tags
    )
