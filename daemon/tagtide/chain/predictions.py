"""From a classifier's scores to labels with probabilities."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from tagtide.compiled.arrays import Array
from tagtide.compiled.kernels import kernel

NO_TEXT, NO_KNOWN_TERM, UNSURE = -1, -2, -3
_REASONS = {
    NO_TEXT: "no words in the document",
    NO_KNOWN_TERM: "no term that the model knows",
    UNSURE: "below the minimum score",
}
_FLAT = 1e-12


class Calibration(NamedTuple):
    """probabilities = softmax(scores · sharpness / spread ** damping).

    `spread` is the standard deviation of a document's scores. Damping it suits classifiers
    such as naive Bayes, whose scores grow with a document's length. The winner never changes.
    """

    sharpness: float = 1.0
    damping: float = 0.0

    def probabilities(self, scores: Array) -> Array:
        shares = _logits(scores, self.sharpness, self.damping)
        _normalize(np.exp(shares, out=shares))  # numpy's exp takes many values a step
        return shares


class Tag(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """One document's result. On abstaining, `label` is empty and `reason` says why."""

    label: str
    score: float
    reason: str = ""
    top: tuple[tuple[str, float], ...] = ()


class Predictions(NamedTuple):
    """A batch's results as arrays, a row a document."""

    best: Array  # the label's number, or a negative code for why there is none
    scores: Array  # the probability of the likeliest label; 0 with nothing to judge by
    probabilities: Array  # documents × labels
    unknown_share: Array  # of the document's distinct terms

    def reason(self, row: int) -> str:
        return _REASONS.get(int(self.best[row]), "")

    def names(self, labels: Sequence[str]) -> list[str]:
        """Each document's label, or an empty one."""
        by_number = np.array([*labels, *[""] * len(_REASONS)], object)  # reasons count from the end
        names: list[str] = by_number[self.best].tolist()
        return names

    def tags(self, labels: Sequence[str], top: int = 0) -> list[Tag]:
        names = self.names(labels)
        tags = list(map(Tag, names, self.scores.tolist()))
        if top > 0 or not all(names):
            for row, name in enumerate(names):
                if top > 0 or not name:
                    ranked = self._ranked(row, labels, top)
                    tags[row] = Tag(tags[row].label, tags[row].score, self.reason(row), ranked)
        return tags

    def _ranked(self, row: int, labels: Sequence[str], top: int) -> tuple[tuple[str, float], ...]:
        if top <= 0 or self.scores[row] == 0:
            return ()
        shares = self.probabilities[row]
        return tuple((labels[n], float(shares[n])) for n in (-shares).argsort(kind="stable")[:top])


@kernel
def _logits(scores: Array, sharpness: float, damping: float) -> Array:
    documents, labels = scores.shape
    logits = np.empty((documents, labels), np.float32)
    for row in range(documents):
        highest, mean, squares = scores[row, 0], 0.0, 0.0
        for label in range(labels):
            highest = max(highest, scores[row, label])
            mean += scores[row, label]
        mean /= labels
        for label in range(labels):
            squares += (scores[row, label] - mean) ** 2
        scale = np.float32(sharpness / (np.sqrt(squares / labels) + _FLAT) ** damping)
        for label in range(labels):
            logits[row, label] = (scores[row, label] - highest) * scale
    return logits


@kernel
def _normalize(shares: Array) -> None:
    for row in range(len(shares)):
        total = np.float32(0)
        for label in range(shares.shape[1]):
            total += shares[row, label]
        for label in range(shares.shape[1]):
            shares[row, label] /= total


@kernel
def decide(
    shares: Array, found: Array, known: Array, reads_text: bool, min_score: float
) -> tuple[Array, Array, Array, Array]:
    """The fields of `Predictions`. `found` and `known` are row offsets of all and known terms."""
    best = np.zeros(len(shares), np.int32)
    scores = np.zeros(len(shares), np.float32)
    unknown_share = np.zeros(len(shares), np.float32)
    for row in range(len(shares)):
        terms, known_terms = found[row + 1] - found[row], known[row + 1] - known[row]
        unknown_share[row] = (terms - known_terms) / max(terms, 1)
        if terms == 0 or (known_terms == 0 and not reads_text):
            best[row] = NO_KNOWN_TERM if terms else NO_TEXT
            for label in range(shares.shape[1]):
                shares[row, label] = 1 / shares.shape[1]
            continue
        for label in range(shares.shape[1]):
            if shares[row, label] > scores[row]:
                best[row], scores[row] = label, shares[row, label]
        if scores[row] < min_score:
            best[row] = UNSURE
    return best, scores, shares, unknown_share
