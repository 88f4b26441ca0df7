"""Seeded news with far more words than a few labels can show, so that a pool has much to teach."""

import random
from itertools import product

from tagtide import Document

_WORDS = ["".join(letters) + "k" for letters in product("bdfgmnpt", "aiou", "bdfgmnpt", "aiou")]
_OWN = {name: _WORDS[n::8] for n, name in enumerate(["arts", "cars", "food", "golf", "jobs"])}
_SHARED = _WORDS[7::8]
USUAL = ("arts", "cars", "food", "golf")


def stories(per_topic, seed, topics=USUAL):
    rng = random.Random(seed)
    return [
        Document(" ".join(rng.sample(_OWN[topic], 4) + rng.sample(_SHARED, 2)), label=topic)
        for _ in range(per_topic)
        for topic in topics
    ]


def accuracy(model, documents):
    tags = model.tag(documents)
    return sum(t.label == d.label for t, d in zip(tags, documents, strict=True)) / len(documents)


def listed(topics=USUAL):
    """Five keywords for each, of the 128 words that its stories use."""
    return {topic: _OWN[topic][:5] for topic in topics}


def unlabeled(documents):
    return [document.with_topics(()) for document in documents]
