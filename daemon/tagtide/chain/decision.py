"""The last stage: from a classifier's scores to what is published.

A classifier scores *classes*: the topics that it learned, and `(none)` if it learned that. Each
class is published as one of the model's topics, or as none.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from typing import ClassVar, NamedTuple

import numpy as np

from tagtide.chain.calibration import Calibration
from tagtide.chain.predictions import (
    LOW_SCORE,
    NO_KNOWN_TERM,
    NO_TEXT,
    NO_TOPIC,
    UNSURE,
    Predictions,
)
from tagtide.chain.state import State
from tagtide.compiled.arrays import Array, Matrix
from tagtide.compiled.kernels import kernel


class Familiarity(NamedTuple):
    """A document is foreign if under `floor` of its terms are among the model's `common` first."""

    common: int = 0
    floor: float = 0.0


class Evidence(NamedTuple):
    """What a batch's terms say before any score does."""

    verdicts: Array  # 0 where there is enough to judge by, or else the reason to abstain
    unknown_share: Array


class Outlets(NamedTuple):
    """The topic that each class is published as. The number `topics` stands for none."""

    numbers: Array
    topics: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Decision(ABC):
    """What every kind of decision has. A kind adds its own way to read scores."""

    kind: ClassVar[str]
    familiarity: Familiarity = Familiarity()  # noqa: RUF009 (immutable)
    cut: float = 0.0  # below this score, the model is unsure
    none_share: float = 0.0  # of the stream that it was fitted for
    # Its answers on held-out labels, a row each: the score, and whether published and right.
    sample: Array = field(default_factory=lambda: np.zeros((0, 3), np.float32))

    def evidence(self, found: Array, known: Matrix, reads_text: bool) -> Evidence:
        """`found` has the row offsets of all terms, and `known` holds the model's own."""
        rows, columns = known.indptr, known.indices
        return Evidence(*_evidence(found, rows, columns, reads_text, *self.familiarity))

    @abstractmethod
    def decide(
        self, scores: Array, evidence: Evidence, outlets: Outlets, min_score: float
    ) -> Predictions: ...

    def state(self) -> State:
        return {"kind": self.kind} | {each.name: getattr(self, each.name) for each in fields(self)}

    @staticmethod
    def from_state(state: State) -> "Decision":
        kind = {each.kind: each for each in Decision.__subclasses__()}[state["kind"]]
        types: State = {each.name: each.type for each in fields(kind) if each.name in state}
        # A file gives a named tuple back as a list.
        tuples = {name: types[name](*state[name]) for name in types if type(state[name]) is list}
        return kind(**{name: state[name] for name in types} | tuples)


@dataclass(frozen=True, kw_only=True, eq=False)
class OneTopic(Decision):
    """The classes compete, and the likeliest wins."""

    kind: ClassVar[str] = "one topic"
    calibration: Calibration = Calibration()  # noqa: RUF009 (immutable)

    def decide(
        self, scores: Array, evidence: Evidence, outlets: Outlets, min_score: float
    ) -> Predictions:
        odds = self.calibration.odds(scores)
        chosen = _likeliest(odds, evidence.verdicts, *outlets, min_score, self.cut)
        return Predictions(*chosen, evidence.unknown_share)


@kernel
def _evidence(
    found: Array, rows: Array, columns: Array, reads_text: bool, common: int, floor: float
) -> tuple[Array, Array]:
    verdicts = np.zeros(len(rows) - 1, np.int32)
    unknown_share = np.zeros(len(verdicts), np.float32)
    for row in range(len(verdicts)):
        terms, known = found[row + 1] - found[row], rows[row + 1] - rows[row]
        unknown_share[row] = (terms - known) / max(terms, 1)
        if terms == 0:
            verdicts[row] = NO_TEXT
        elif known == 0 and not reads_text:
            verdicts[row] = NO_KNOWN_TERM
        elif not reads_text:
            lacking = int(floor * terms)
            for at in range(np.uintp(rows[row]), np.uintp(rows[row + 1])):
                if lacking == 0:
                    break
                lacking -= columns[at] < common
            verdicts[row] = NO_TOPIC if lacking else 0
    return verdicts, unknown_share


@kernel
def _likeliest(
    odds: Array, verdicts: Array, outlets: Array, topics: int, min_score: float, cut: float
) -> tuple[Array, Array, Array]:
    best, scores = verdicts.copy(), np.zeros(len(odds), np.float32)
    shares, merged = np.zeros((len(odds), topics), np.float32), np.empty(topics + 1, np.float32)
    for row in range(len(odds)):
        if best[row] < 0:
            shares[row, :] = 0 if best[row] == NO_TOPIC else 1 / max(topics, 1)
            continue
        total, merged[:] = np.float32(0), 0
        for column in range(len(outlets)):
            total += odds[row, column]
            merged[np.uint32(outlets[column])] += odds[row, column]
        for topic in range(topics):
            shares[row, topic] = merged[topic] / total
            if shares[row, topic] > scores[row]:
                best[row], scores[row] = topic, shares[row, topic]
        if merged[topics] / total > scores[row]:
            best[row] = NO_TOPIC
        elif scores[row] < min_score:
            best[row] = LOW_SCORE
        elif scores[row] < cut:
            best[row] = UNSURE
    return best, scores, shares
