"""Finds groups of like documents that no topic accounts for.

A model that has learned from the pool is sure of nearly everything, so its doubt will not show
them. The whole pool is clustered instead, and a cluster stands apart if it has few *anchors*:
documents that a person gave a topic, or that mention a topic's keywords.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagtide.chain.batches import keep_columns
from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.chain.predictions import NO_TOPIC
from tagtide.chain.topics import TopicRow
from tagtide.compiled.arrays import Array, Matrix, with_values
from tagtide.compiled.rows import unit_rows
from tagtide.learning.counting import count_documents
from tagtide.learning.key_terms import key_terms
from tagtide.progress import track
from tagtide.text.mentions import count_mentions
from tagtide.text.vocabulary import Vocabulary

_REPETITION = 5  # how much likeness to an earlier group counts against one
_FEWEST_CLUSTERS, _MOST_CLUSTERS = 20, 60
_SMALLEST, _USUAL_SIZE = 10, 50  # documents in a group
_STEPS, _MOVING = 40, 0.75  # if all moved at once, many would swap for ever
_HEADLINE_TERMS, _ARTICLE = 50, 10  # headlines to an article, for what is common in it
_COMMON = 0.02  # of the headlines: such terms are of style, and not of a subject
_APART = 0.5  # of the anchors that a topic's own cluster has
_MOST_LABELS = 3000
_TERMS, _EXAMPLES = 8, 5


class Group(NamedTuple):
    size: int
    share: float  # of the pool
    terms: list[str]
    examples: list[Document]  # the most typical
    nearest: str  # the topic that most of them get now, if any


def find_groups(
    model: Model, topics: Sequence[TopicRow], labelled: Sequence[Document], pool: Sequence[Document]
) -> list[Group]:
    """The one that stands furthest apart first. `pool` has no labels."""
    if len(pool) < 2 * _SMALLEST:
        return []
    documents = [*pool, *labelled[:: len(labelled) // _MOST_LABELS + 1]]
    batch, vocabulary = count_documents(model.finder, documents, Vocabulary.empty())
    weights, tags = _weighted(batch.matrix), model.predict(documents).best
    anchors = _anchors(topics, documents, batch.texts)
    count = int(np.clip(2 * len(model.labels) + 4, _FEWEST_CLUSTERS, _MOST_CLUSTERS))
    clusters, typicality, sums = _clustered(weights, min(count, len(pool) // _USUAL_SIZE + 2))
    members = clusters[:, None] == np.arange(len(sums))
    claims = _claims(members, anchors, tags == NO_TOPIC)
    members, tags = members[: len(pool)], tags[: len(pool)]
    apart = np.flatnonzero((claims < _APART) & (members.sum(axis=0) >= _SMALLEST))
    order = _varied(apart.tolist(), claims / (members.sum(axis=0) + 1), sums)
    terms = key_terms(batch.matrix[: len(pool)], vocabulary, members[:, order], _TERMS)

    def group(cluster: int, words: list[str]) -> Group:
        rows = np.flatnonzero(members[:, cluster])
        typical = rows[np.argsort(-typicality[rows], kind="stable")[:_EXAMPLES]]
        commonest = np.bincount(tags[rows].clip(-1) + 1).argmax()
        share, examples = round(len(rows) / len(pool), 4), [pool[row] for row in typical]
        return Group(len(rows), share, words, examples, ["", *model.labels][commonest])

    return [group(cluster, words) for cluster, words in zip(order, terms, strict=True) if words]


def _weighted(counts: Matrix) -> Matrix:
    size, frequency = counts.shape[0], np.bincount(counts.indices, minlength=counts.shape[1])
    length = np.clip(counts.nnz / size / _HEADLINE_TERMS, 1, _ARTICLE)
    most = max(_COMMON * size * length, _USUAL_SIZE)
    columns = np.flatnonzero((frequency > 2) & (frequency < most))
    counts, frequency = keep_columns(counts, columns), frequency[columns]
    rarity = np.log(size / frequency, dtype=np.float32)[counts.indices]
    return unit_rows(with_values(counts, np.log1p(counts.data) * rarity))


def _anchors(
    topics: Sequence[TopicRow], documents: Sequence[Document], texts: Sequence[str]
) -> Array:
    """Documents × topics."""
    words = [(number, word) for number, topic in enumerate(topics) for word in topic.words]
    owners = _marks(
        [(row, number) for row, (number, _) in enumerate(words)], len(words), len(topics)
    )
    mentions = (count_mentions(texts, [word for _, word in words]) @ owners).toarray() ** 3
    mentions = mentions / mentions.sum(axis=1, keepdims=True).clip(1)
    numbers = {topic.name: number for number, topic in enumerate(topics)}
    pairs = [(row, numbers[t]) for row, d in enumerate(documents) for t in d.topics if t in numbers]
    labels = _marks(pairs, len(documents), len(topics)).toarray()
    # A bare name is a poor guide, where there are labels to go by.
    has_keywords = np.array([bool(topic.keywords) for topic in topics])
    by_words = has_keywords | (labels.sum(axis=0) < _SMALLEST)
    return np.asarray(mentions * by_words + labels)


def _marks(places: Sequence[tuple[int, int]] | Array, height: int, width: int) -> Matrix:
    rows, columns = np.array(places, np.int32).reshape(-1, 2).T
    return Matrix((np.ones(len(rows), np.float32), (rows, columns)), shape=(height, width))


def _clustered(weights: Matrix, count: int) -> tuple[Array, Array, Array]:
    """k-means on the square roots of summed weights, where no document counts for itself."""
    random, rows = np.random.default_rng(0), np.arange(weights.shape[0])
    clusters = random.integers(count, size=len(rows))
    for _ in track(range(_STEPS), "Grouping the pool"):
        sums = (_marks(np.column_stack([clusters, rows]), count, len(rows)) @ weights).toarray()
        scores = weights @ np.sqrt(sums).T
        others = sums[clusters.repeat(np.diff(weights.indptr)), weights.indices] - weights.data
        without_itself = with_values(weights, weights.data * np.sqrt(others.clip(0)))
        scores[rows, clusters] = without_itself.sum(axis=1)
        scores /= np.sqrt(sums.sum(axis=1)) + 1e-9
        clusters = np.where(random.random(len(rows)) < _MOVING, scores.argmax(axis=1), clusters)
    return clusters, scores[rows, clusters], sums


def _varied(clusters: list[int], claims: Array, sums: Array) -> list[int]:
    """The largest and least claimed first, but one that resembles an earlier one waits."""
    profiles = np.sqrt(sums / (sums.sum(axis=1, keepdims=True) + 1e-9))
    profiles -= profiles.mean(axis=0)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-9
    order, likeness = [], np.zeros(len(claims))
    while clusters:
        order.append(min(clusters, key=lambda n: claims[n] * (1 + _REPETITION * likeness[n])))
        clusters.remove(order[-1])
        likeness = np.maximum(likeness, profiles @ profiles[order[-1]])
    return order


def _claims(members: Array, anchors: Array, fit_none: Array) -> Array:
    """For each cluster, its anchors of the topic with the best claim, against what is usual."""
    sizes = members.sum(axis=0) + _SMALLEST
    inside = members.T.astype(np.float32) @ anchors
    claims = ((inside + 0.5) / (anchors.sum(axis=0) + _SMALLEST) ** 0.75).max(axis=1) / sizes
    usual = np.median(claims[np.unique(inside.argmax(axis=0))])
    return np.asarray(claims / usual * (1 - 0.8 * members[fit_none].sum(axis=0) / sizes))
