"""The last stage: from a classifier's scores to what is published.

A classifier scores *classes*: the topics that it learned, and `(none)` if it learned that. Each
class is published as one of the model's topics, or as none.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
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
from tagtide.chain.topics import NONE
from tagtide.chain.tree import Tree
from tagtide.compiled.arrays import Array, Matrix
from tagtide.compiled.kernels import kernel

_FEW_TERMS = 4  # too few to tell a language by
_DOUBT_ALLOWED = 3  # times the precision's, for one tag, as most of those above it are far surer


class Familiarity(NamedTuple):
    """A document is foreign if everyday terms occur less than `floor` times a distinct term."""

    everyday: Array = np.zeros(1, np.uint8)  # 1 for each such column; the last stands for the rest
    floor: float = 0.0


class Evidence(NamedTuple):
    """What a batch's terms say before any score does."""

    verdicts: Array  # 0 where there is enough to judge by, or else the reason to abstain
    unknown_share: Array


class Outlets(NamedTuple):
    """The topic that each class is published as. The number `topics` stands for none."""

    numbers: Array
    topics: int
    tree: Tree

    @classmethod
    def of(cls, names: Sequence[str], topics: Sequence[str]) -> "Outlets":
        numbers = {name: number for number, name in enumerate([*topics, NONE])}
        return cls(
            np.array([numbers[name] for name in names], np.int32), len(topics), Tree.of(topics)
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Decision(ABC):
    """What every kind of decision has. A kind adds its own way to read scores."""

    kind: ClassVar[str]
    familiarity: Familiarity = Familiarity()  # noqa: RUF009 (immutable)
    offsets: Array | None = None  # added to the classes' scores
    cut: float = 0.0  # below this score, the model is unsure
    precision: float = 0.0  # that the cut was chosen for
    none_share: float = 0.0  # of the stream that it was fitted for
    # Its answers on held-out labels, a row each: the score, and whether published and right.
    sample: Array = field(default_factory=lambda: np.zeros((0, 3), np.float32))

    @property
    def bar(self) -> float:
        """What a parent or a further topic must score. The cut was measured on neither."""
        return max(self.cut, 1 - _DOUBT_ALLOWED * (1 - self.precision))

    def evidence(self, found: Array, known: Matrix, reads_text: bool) -> Evidence:
        """`found` has the row offsets of all terms, and `known` counts the model's own."""
        arrays = (known.indptr, known.indices, known.data)
        return Evidence(*_evidence(found, arrays, reads_text, *self.familiarity))

    def shifted(self, scores: Array) -> Array:
        return scores if self.offsets is None else scores + self.offsets

    @abstractmethod
    def decide(
        self, scores: Array, evidence: Evidence, outlets: Outlets, min_score: float
    ) -> Predictions: ...

    def state(self) -> State:
        return {"kind": self.kind} | {each.name: getattr(self, each.name) for each in fields(self)}

    @staticmethod
    def from_state(state: State, kinds: Sequence[type["Decision"]]) -> "Decision":
        kind = {each.kind: each for each in kinds}[state["kind"]]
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
        odds = self.calibration.odds(self.shifted(scores))
        numbers, topics, tree = outlets
        chosen = _likeliest(odds, evidence.verdicts, numbers, topics, min_score, self.cut)
        found = Predictions(*chosen, evidence.unknown_share, tree.ancestors)
        if not (self.cut and tree.has_children.any()):
            return found
        unsure = np.isin(found.best, (UNSURE, LOW_SCORE)) & (found.scores < self.cut)
        firsts = np.where(unsure, len(tree.parents) + 1, -1).astype(np.int32)  # no node is favoured
        needed = np.where(tree.has_children, max(self.bar, min_score), np.inf)
        return found.led_by(*tree.deepest(found.probabilities, firsts, 0.0, needed))


@kernel
def _evidence(
    found: Array, matrix: tuple[Array, ...], reads_text: bool, everyday: Array, floor: float
) -> tuple[Array, Array]:
    rows, columns, counts = matrix
    verdicts = np.zeros(len(rows) - 1, np.int32)
    unknown_share = np.zeros(len(verdicts), np.float32)
    for row in range(len(verdicts)):
        terms, known = found[row + 1] - found[row], rows[row + 1] - rows[row]
        unknown_share[row] = (terms - known) / max(terms, 1)
        if terms == 0:
            verdicts[row] = NO_TEXT
        elif known == 0 and not reads_text:
            verdicts[row] = NO_KNOWN_TERM
        elif floor > 0:
            lacking, last = floor * (terms - _FEW_TERMS), np.uint32(len(everyday) - 1)
            for at in range(np.uintp(rows[row]), np.uintp(rows[row + 1])):
                lacking -= counts[at] * everyday[min(np.uint32(columns[at]), last)]
                if lacking <= 0:
                    break
            verdicts[row] = NO_TOPIC if lacking > 0 else 0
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
