"""Precision, recall and confusion, from each document's label and tag as sets of topics.

A child implies its parent. So a tag is right if the label has it or a child of it, and a label's
topic is found if the tag has it or a child of it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import msgspec

from tagtide.chain.topics import NONE, lineage

Topics = frozenset[str]  # empty for `(none)`, and for an abstention


class Answer(NamedTuple):
    label: Topics
    tag: Topics


class LabelScores(msgspec.Struct, frozen=True):
    label: str
    documents: int
    precision: float
    recall: float
    f1: float


class Level(msgspec.Struct, frozen=True):
    """The scores when every topic is rolled up to this depth of the tree, from 1."""

    depth: int
    micro_f1: float
    macro_f1: float
    labels: list[LabelScores]


class Confusion(msgspec.Struct, frozen=True):
    """Documents that lost the topic `label` to `predicted`, and their share of its own."""

    label: str
    predicted: str
    documents: int
    share: float


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


@lru_cache(maxsize=4096)
def implied(topics: Topics) -> Topics:
    return frozenset(each for topic in topics for each in lineage(topic))


def micro_scores(answers: Sequence[Answer]) -> tuple[float, float, float]:
    """Precision, recall and F1 over all topics together."""
    right = sum(len(tag & implied(label)) for label, tag in answers)
    found = sum(len(label & implied(tag)) for label, tag in answers)
    precision = share(right, sum(len(each.tag) for each in answers))
    recall = share(found, sum(len(each.label) for each in answers))
    return precision, recall, share(2 * precision * recall, precision + recall)


def topic_scores(answers: Sequence[Answer], topics: Iterable[str]) -> list[LabelScores]:
    """A parent's scores take in its children's documents. `(none)` scores the abstentions."""
    whole = [(implied(label) or {NONE}, implied(tag) or {NONE}) for label, tag in answers]
    true = Counter(topic for label, _ in whole for topic in label)
    given = Counter(topic for _, tag in whole for topic in tag)
    right = Counter(topic for label, tag in whole for topic in label & tag)
    counts = ((topic, right[topic], given[topic], true[topic]) for topic in topics)
    return [
        LabelScores(n, t, share(r, g), share(r, t), share(2 * r, g + t)) for n, r, g, t in counts
    ]


def macro_f1(answers: Sequence[Answer]) -> float:
    """Over the topics that labels name, and those that only tags have."""
    named = frozenset().union(*(each.label for each in answers))
    invented = frozenset().union(*(each.tag for each in answers)) - implied(named)
    scores = topic_scores(answers, sorted(named | invented))
    return share(sum(each.f1 for each in scores), len(scores))


def levels(answers: Sequence[Answer]) -> list[Level]:
    """One for each depth above the deepest, so none for a flat list of topics."""
    paths = {topic: lineage(topic) for label, tag in answers for topic in label | tag}
    found = []
    for depth in range(1, max(map(len, paths.values()), default=0)):
        up = {topic: path[:depth][-1] for topic, path in paths.items()}
        rolled = [Answer(*(frozenset(up[t] for t in side) for side in each)) for each in answers]
        scores = topic_scores(rolled, sorted(set(up.values())))
        found.append(Level(depth, micro_scores(rolled)[2], macro_f1(rolled), scores))
    return found


def kappa(answers: Sequence[Answer]) -> float:
    """Cohen's: agreement beyond what the shares of each set of topics would give by chance."""
    true, given = Counter(each.label for each in answers), Counter(each.tag for each in answers)
    chance = sum(count * given[topics] for topics, count in true.items()) / len(answers) ** 2
    return share(sum(label == tag for label, tag in answers) / len(answers) - chance, 1 - chance)


def pairings(answers: Sequence[Answer]) -> Iterator[tuple[str, str]]:
    """Each topic of each label with itself if it was found, or else with what came instead."""
    for label, tag in answers:
        found = label & implied(tag)
        instead = sorted(tag - implied(label)) or [NONE]
        yield from zip(found, found, strict=True)
        yield from product(sorted(label - found) if label else [NONE], instead)


def most_confused(answers: Sequence[Answer], count: int) -> list[Confusion]:
    sizes = Counter(topic for each in answers for topic in each.label or [NONE])
    pairs = Counter(pair for pair in pairings(answers) if pair[1] not in (pair[0], NONE))
    return [Confusion(*pair, n, n / sizes[pair[0]]) for pair, n in pairs.most_common(count)]
