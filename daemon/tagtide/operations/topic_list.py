"""The topics, with how the live model does on each."""

from collections import Counter
from contextlib import suppress
from functools import lru_cache

import msgspec

from tagtide.chain.topics import NONE
from tagtide.errors import ModelFileError
from tagtide.evaluation.topic_scores import (
    Answer,
    LabelScores,
    implied,
    most_confused,
    topic_scores,
)
from tagtide.operations.project import Project
from tagtide.operations.topics import sizes_with_children
from tagtide.redis.server import Server
from tagtide.store.blobs import Blob, read_packed
from tagtide.store.standing import read_standing
from tagtide.store.topics import Topic, read_topics
from tagtide.store.versions import Outcomes, get_version

_CONFUSIONS = 200


class TopicInfo(msgspec.Struct, frozen=True, kw_only=True):
    """Its quality is on held-out labels, which are not a fair sample of the stream."""

    name: str
    labels: int  # its children's included
    keywords: tuple[str, ...]
    description: str
    suggested_keywords: tuple[str, ...]  # from the pool, by the live model
    found_little: bool  # by the teacher, when it has next to no labels
    published: bool  # the live model can give it
    held_out: int
    precision: float | None
    recall: float | None
    confused_with: dict[str, int]  # what its held-out documents were taken for, and how often


def list_topics(project: Project) -> list[TopicInfo]:
    project.catch_up()
    store, standing = project.store, read_standing(project.store)
    live, topics = get_version(store, standing.live), read_topics(store)
    sizes = sizes_with_children(project, topics)
    scores, confused = _quality(store, live and live.outcomes, standing.topics)
    published = implied(frozenset(map(topics.path, live.topic_ids))) | {NONE} if live else ()
    suggested = live.keywords if live else {}

    def info(number: int, size: int) -> TopicInfo:
        name, topic = topics.path(number), topics.records.get(number, Topic(NONE))
        score = scores.get(name) or LabelScores(name, 0, 0, 0, 0)
        return TopicInfo(
            name=name,
            labels=size,
            keywords=topic.keywords,
            description=topic.description,
            suggested_keywords=tuple(
                w for w in suggested.get(number, ()) if w not in topic.keywords
            ),
            found_little=bool(live and number in live.scarce),
            published=name in published,
            held_out=score.documents,
            precision=round(score.precision, 4) if score.documents else None,
            recall=round(score.recall, 4) if score.documents else None,
            confused_with=confused.get(name, {}),
        )

    return [info(*each) for each in sizes.items()]


@lru_cache(maxsize=1)
def _quality(
    store: Server, blob: Blob | None, topics_digest: str
) -> tuple[dict[str, LabelScores], dict[str, dict[str, int]]]:
    """Each topic's scores, and what it was taken for. The digest only keys the cache."""
    topics, answers = read_topics(store), []
    with suppress(ModelFileError):
        for label, answer, times in read_packed(store, blob, Outcomes) if blob else []:
            if said := topics.paths(label):
                given = frozenset(topics.paths(answer))
                answers += [Answer(frozenset(said) - {NONE}, given - {NONE})] * times
    scores = topic_scores(answers, [NONE, *map(topics.path, topics)])
    confused: dict[str, dict[str, int]] = {}
    for each in most_confused(answers, _CONFUSIONS):
        confused.setdefault(each.label, {})[each.predicted] = each.documents
    return {each.label: each for each in scores}, confused


def confused_pairs(listed: list[TopicInfo], count: int = 5) -> list[tuple[str, str, int]]:
    """Pairs of topics, with how many held-out labels of either were taken for the other."""
    pairs: Counter[tuple[str, str]] = Counter()
    for topic in listed:
        for other, times in topic.confused_with.items():
            pairs[min(topic.name, other), max(topic.name, other)] += times
    return [(*pair, times) for pair, times in pairs.most_common(count)]
