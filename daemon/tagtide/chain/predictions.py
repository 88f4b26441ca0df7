"""What a model says of documents: a `Tag` for each, or a batch's results as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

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

Ranked = tuple[tuple[str, float], ...]


class Tag(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """One document's result. On abstaining, `label` is empty and `reason` says why."""

    label: str
    score: float
    reason: str = ""
    top: Ranked = ()
    guess: str = ""  # the likeliest topic, when unsure
    labels: Ranked = ()  # all that apply, where a document may have several


class Predictions(NamedTuple):
    """A batch's results as arrays, a row a document. A column that no row has is None."""

    best: Array  # the topic's number, or a negative code for why there is none
    scores: Array  # the probability of the likeliest topic; 0 with nothing to judge by
    probabilities: Array  # documents × topics; what a row lacks of 1 is for none of the topics
    unknown_share: Array  # of the document's distinct terms

    def reason(self, row: int) -> str:
        return _REASONS.get(int(self.best[row]), "")

    def names(self, labels: Sequence[str]) -> list[str]:
        """Each document's topic, or an empty one."""
        return _named(self.best, labels)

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
        return None

    def tags(self, labels: Sequence[str], top: int = 0) -> list[Tag]:
        names, scores = self.names(labels), self.scores.tolist()
        if top <= 0 and all(names):
            return list(map(Tag, names, scores))
        blank = [""] * len(names)
        ranked = [self._ranked(row, labels, top) for row in range(len(names))]
        reasons, guesses = self.reasons() or blank, self.guesses(labels) or blank
        return list(map(Tag, names, scores, reasons, ranked, guesses))

    def _ranked(self, row: int, labels: Sequence[str], top: int) -> Ranked:
        if top <= 0 or self.scores[row] == 0:
            return ()
        shares = self.probabilities[row]
        return tuple((labels[n], float(shares[n])) for n in (-shares).argsort(kind="stable")[:top])


def _named(numbers: Array, labels: Sequence[str]) -> list[str]:
    names: list[str] = np.array([*labels, *[""] * len(_REASONS)], object)[numbers].tolist()
    return names
