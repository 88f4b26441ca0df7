"""What a model's answers on audits, and its scores on the pool, say of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from tagtide.chain.document import Document
from tagtide.chain.topics import NONE, lineage
from tagtide.corpus.labels import label_key

if TYPE_CHECKING:
    from tagtide.chain.predictions import Predictions

Floats = NDArray[np.float64]

_POINTS = 200


class Verdict(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One answer of a model with no cut, on a labelled document that it did not learn from."""

    score: float  # the probability of the answer
    published: bool  # the answer is a topic
    right: bool
    answer: tuple[str, ...] = ()  # the topics that it gave


class Profile(msgspec.Struct, frozen=True):
    """A model's scores on the pool, at evenly spaced ranks, so each stands for an equal share."""

    documents: int
    published: list[float]
    abstained: list[float]


def judge(
    predictions: "Predictions", labels: Sequence[str], documents: Sequence[Document]
) -> list[Verdict]:
    """A topic is right if the label has it or a child of it. Abstaining is right on `(none)`."""
    verdicts, scores = [], _sureness(predictions).tolist()
    for tag, score, document in zip(predictions.tags(labels), scores, documents, strict=True):
        answer = tuple(topic for topic, _ in tag.labels or [(tag.label, score)] if topic)
        right = label_key(tag.label or NONE) in _implied(document)
        verdicts.append(Verdict(score, bool(answer), right, answer))
    return verdicts


def _implied(document: Document) -> set[str]:
    return {label_key(each) for topic in document.topics for each in lineage(topic)}


def profile(predictions: "Predictions") -> Profile:
    """Sum up the predictions of a model with no cut, on a fair sample of the stream."""
    published, size = predictions.best >= 0, len(predictions.best)
    points = min(size, _POINTS)
    ranks = ((np.arange(points) + 0.5) * size / max(points, 1)).astype(np.int64)
    scores = _sureness(predictions)
    rows = np.lexsort((scores, published))[ranks]
    scores, published = scores[rows], published[rows]
    return Profile(size, scores[published].tolist(), scores[~published].tolist())


def _sureness(predictions: "Predictions") -> Floats:
    return np.where(predictions.best >= 0, predictions.scores, predictions.of_none())


def columns(verdicts: Sequence[Verdict]) -> tuple[Floats, NDArray[np.bool], Floats]:
    """Their `score`, `published` and `right`, as arrays."""
    table = np.array([(v.score, v.published, v.right) for v in verdicts], float).reshape(-1, 3)
    return table[:, 0], table[:, 1] > 0, table[:, 2]
