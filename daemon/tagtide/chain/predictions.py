"""What a model says of documents: a `Tag` for each, or a batch's results as arrays."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from tagtide.compiled.arrays import Array

NO_TEXT, NO_KNOWN_TERM, LOW_SCORE, NO_TOPIC, UNSURE = -1, -2, -3, -4, -5
_REASONS = {
    NO_TEXT: "no words in the document",
    NO_KNOWN_TERM: "no term that the model knows",
    LOW_SCORE: "below the minimum score",
    NO_TOPIC: "none of the topics",
    UNSURE: "unsure",
}
_REASON_BY_CODE = np.array(["", *reversed(_REASONS.values())], object)  # codes count from the end

T = TypeVar("T")
Ranked = tuple[tuple[str, float], ...]


class Tag(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """One document's result. On abstaining, `label` is empty and `reason` says why."""

    label: str
    score: float
    reason: str = ""
    top: Ranked = ()
    guess: str = ""  # the likeliest topic, when unsure
    labels: Ranked = ()  # all that apply, where a document may have several


class Chosen(NamedTuple):
    """Every document's topics, likeliest first, where a document may have several."""

    sizes: Array  # how many of `numbers` and `scores` each document has
    numbers: Array
    scores: Array
    none: Array  # each document's probability of fitting no topic

    def by_document(self, items: tuple[T, ...]) -> list[tuple[T, ...]]:
        """`items` has one for each of `numbers`."""
        return [items[start:end] for start, end in pairwise([0, *self.sizes.cumsum().tolist()])]


class Predictions(NamedTuple):
    """A batch's results as arrays, a row a document. A column that no row has is None."""

    best: Array  # the topic's number, or a negative code for why there is none
    scores: Array  # the probability of the likeliest topic; 0 with nothing to judge by
    probabilities: Array  # documents × topics
    unknown_share: Array  # of the document's distinct terms
    ancestors: tuple[str, ...] = ()  # numbered on from the topics
    chosen: Chosen | None = None

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        if len(parts) == 1:
            return parts[0]
        best, scores, shares, unknown, ancestors, chosen = zip(*parts, strict=True)
        rows = [np.concatenate(each) for each in (best, scores, shares, unknown)]
        several = chosen[0] and Chosen(*map(np.concatenate, zip(*chosen, strict=True)))
        return cls._make([*rows, ancestors[0], several])

    def led_by(self, sizes: Array, numbers: Array, scores: Array) -> "Predictions":
        """With the first of these topics as the answer of each document that has some."""
        rows, starts = sizes > 0, (sizes.cumsum() - sizes)[sizes > 0]
        self.best[rows], self.scores[rows] = numbers[starts], scores[starts]
        return self

    def of_none(self) -> Array:
        """Each document's probability of fitting no topic."""
        return self.chosen.none if self.chosen else (1 - self.probabilities.sum(axis=1)).clip(0)

    def margins(self) -> Array:
        """How far each answer is from being another, from 0 to 1."""
        shares = np.sort(np.column_stack([self.probabilities, self.of_none()]), axis=1)
        if self.chosen:
            others = np.abs(2 * shares[:, :-1] - 1).min(axis=1, initial=1)
            return np.asarray(np.minimum(shares[:, -1], others))
        return np.asarray(shares[:, -1] - shares[:, -2])

    def reason(self, row: int) -> str:
        return _REASONS.get(int(self.best[row]), "")

    def names(self, labels: Sequence[str]) -> list[str]:
        """Each document's topic, or an empty one."""
        return _named(self.best, [*labels, *self.ancestors])

    def reasons(self) -> list[str] | None:
        if self.best.min(initial=0) == 0:
            return None
        reasons: list[str] = _REASON_BY_CODE[np.minimum(self.best, 0)].tolist()
        return reasons

    def guesses(self, labels: Sequence[str]) -> list[str] | None:
        if not (unsure := self.best == UNSURE).any():
            return None
        return _named(np.where(unsure, self.probabilities.argmax(axis=1), UNSURE), labels)

    def several(self, labels: Sequence[str]) -> list[Ranked] | None:
        if not self.chosen:
            return None
        names = self.chosen_names(labels)
        return self.chosen.by_document(tuple(zip(names, self.chosen.scores.tolist(), strict=True)))

    def chosen_names(self, labels: Sequence[str]) -> list[str]:
        return _named(self.chosen.numbers, [*labels, *self.ancestors]) if self.chosen else []

    def tags(self, labels: Sequence[str], top: int = 0) -> list[Tag]:
        names, scores = self.names(labels), self.scores.tolist()
        if top <= 0 and all(names) and not self.chosen:
            return list(map(Tag, names, scores))
        blank = [""] * len(names)
        empty: list[Ranked] = [()] * len(names)
        ranked = [self._ranked(row, labels, top) for row in range(len(names))] if top > 0 else empty
        reasons, guesses = self.reasons() or blank, self.guesses(labels) or blank
        return list(
            map(Tag, names, scores, reasons, ranked, guesses, self.several(labels) or empty)
        )

    def _ranked(self, row: int, labels: Sequence[str], top: int) -> Ranked:
        if self.scores[row] == 0:
            return ()
        shares = self.probabilities[row]
        return tuple((labels[n], float(shares[n])) for n in (-shares).argsort(kind="stable")[:top])


def _named(numbers: Array, labels: Sequence[str]) -> list[str]:
    names: list[str] = np.array([*labels, *[""] * len(_REASONS)], object)[numbers].tolist()
    return names
