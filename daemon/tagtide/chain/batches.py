"""What stages are given: passages of text, then rows of a matrix, with labels when training."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import vstack

from tagtide.compiled.arrays import Array, Matrix, offsets_of
from tagtide.compiled.kernels import kernel
from tagtide.text.vocabulary import Vocabulary

NEVER_HELD_OUT = -1


class Passages(NamedTuple):
    """Document `d` has passages `offsets[d]:offsets[d + 1]`. A term counts its passage's weight."""

    texts: list[str]
    weights: Array  # float32, above 0
    offsets: Array  # int64

    @classmethod
    def of(cls, documents: Iterable[Iterable[tuple[str, float]]]) -> "Passages":
        given = list(map(list, documents))
        if any(isinstance(pair, str) for pairs in given for pair in pairs):
            raise TypeError("it gave a bare string, not a (text, weight) pair")
        kept = [[(text, weight) for text, weight in pairs if weight > 0] for pairs in given]
        texts = [text for pairs in kept for text, _ in pairs]
        weights = np.array([weight for pairs in kept for _, weight in pairs], np.float32)
        return cls(texts, weights, offsets_of(map(len, kept)))


class JoinedPassages(Sequence[str]):
    """Each document's passages as one string, joined only if a stage asks."""

    def __init__(self, passages: Passages) -> None:
        self._passages = passages

    def __len__(self) -> int:
        return len(self._passages.offsets) - 1

    def __getitem__(self, index: int | slice) -> Any:
        row = range(len(self))[index]
        if isinstance(row, range):
            return [self[each] for each in row]
        texts, _, offsets = self._passages
        return "\n".join(filter(None, texts[offsets[row] : offsets[row + 1]]))


@dataclass
class Batch:
    """Documents to score.

    `matrix` is documents × terms, float32 CSR, its rows' columns in no order. `texts` is what
    the reader gave. A stage changes neither.
    """

    matrix: Matrix
    texts: Sequence[str]

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Array) -> Self:
        return replace(self, matrix=self.matrix[rows], texts=[self.texts[row] for row in rows])


@dataclass
class Examples(Batch):
    """Documents to learn from, no two alike.

    `targets` is documents × labels, float32. A human's label is a row with a single 1, or
    with 1/k for each of k topics; a guessed one may be spread over labels, and sum to less.
    """

    targets: Array
    labels: Sequence[str]
    vocabulary: Vocabulary
    seed: int = 0
    notes: list[str] = field(default_factory=list)
    weighted: bool = False  # whether a weighter has been applied
    several: bool = False  # whether a document may have several labels

    @cached_property
    def classes(self) -> Array:
        """Each document's heaviest label. Of several, it is one drawn by lot."""
        if not self.several:
            return np.asarray(self.targets.argmax(axis=1))
        rows, columns = np.nonzero(memberships(self.targets))
        sizes = np.bincount(rows, minlength=len(self))
        lots = np.random.default_rng(self.seed).integers(sizes)
        return np.asarray(columns[sizes.cumsum() - 1 - lots])

    @cached_property
    def strata(self) -> Array:
        """The label to sample each document by: the rarest of several."""
        if not self.several:
            return self.classes
        return np.asarray((self.targets / self.targets.sum(axis=0).clip(1)).argmax(axis=1))

    @cached_property
    def weights(self) -> Array:
        """How much each document counts."""
        return np.asarray(self.targets.sum(axis=1))

    @cached_property
    def document_frequency(self) -> Array:
        """How many documents hold each term."""
        return _occurrences(self.matrix.indices, self.matrix.data, self.matrix.shape[1])

    @cached_property
    def label_frequency(self) -> Array:
        """Terms × labels: the summed targets of the documents that hold each term."""
        return np.stack([self.frequency_in(label) for label in range(len(self.labels))]).T

    def frequency_in(self, label: int) -> Array:
        """One column of `label_frequency`, without the memory for the rest."""
        matrix, shares = self.matrix, np.ascontiguousarray(self.targets[:, label])
        return _sums_by_term(matrix.indptr, matrix.indices, matrix.data, shares, matrix.shape[1])

    def note(self, message: str) -> None:
        """Add a line to the training summary."""
        self.notes.append(message)

    def take(self, rows: Array) -> Self:
        texts = [self.texts[row] for row in rows]
        return replace(self, matrix=self.matrix[rows], texts=texts, targets=self.targets[rows])

    def with_guesses(self, unlabeled: Batch, guesses: Array) -> Self:
        """These examples, then each unlabeled document that has a guess."""
        rows = np.flatnonzero(guesses.any(axis=1))
        if len(rows) == 0:
            return self
        both = stacked(self, unlabeled.take(rows))
        targets = np.vstack([self.targets, guesses[rows]], dtype=np.float32)
        return replace(self, matrix=both.matrix, texts=both.texts, targets=targets)

    def keep_terms(self, columns: Array) -> Self:
        matrix = keep_columns(self.matrix, columns)
        return replace(self, matrix=matrix, vocabulary=self.vocabulary.take(columns))

    def folds(self, count: int) -> Array:
        """A seeded fold number for each document, with each label spread evenly.

        Every label keeps an example outside any one fold, so a few get `NEVER_HELD_OUT`.
        """
        return sparing_one(deal(self.strata, count, self.seed), self.targets)

    def split(self, folds: int = 5) -> tuple[Self, Self]:
        """Examples to fit, and one part in `folds` to validate on. That part can be empty."""
        held = self.folds(folds) == 0
        return self.take(np.flatnonzero(~held)), self.take(np.flatnonzero(held))


def memberships(targets: Array) -> Array:
    """Which classes each example has. Where copies of a text disagree, most votes win."""
    return np.asarray(targets >= targets.max(axis=1, keepdims=True))


def deal(classes: Array, count: int, seed: int) -> Array:
    """A fold number for each row, with each class spread evenly."""
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    folds = np.empty(len(classes), np.int64)
    folds[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes)) % count
    return folds


def sparing_one(folds: Array, targets: Array) -> Array:
    """`folds`, changed so that no label has all its examples in one."""
    for column in targets.T:
        holders = np.flatnonzero(column)
        if len(holders) and np.ptp(folds[holders]) == 0:
            folds[holders[0]] = NEVER_HELD_OUT
    return folds


def stacked(first: Batch, second: Batch) -> Batch:
    matrix = vstack([first.matrix, second.matrix], format="csr")
    return Batch(matrix, [*first.texts, *second.texts])


def keep_columns(matrix: Matrix, columns: Array) -> Matrix:
    """`matrix[:, columns]`, for distinct columns, in one pass."""
    renumbered = np.full(matrix.shape[1], -1, np.int32)
    renumbered[columns] = np.arange(len(columns))
    parts = _renumber(matrix.indptr, matrix.indices, matrix.data, renumbered)
    return Matrix(parts, shape=(matrix.shape[0], len(columns)))


@kernel
def _renumber(
    rows: Array, columns: Array, values: Array, renumbered: Array
) -> tuple[Array, Array, Array]:
    new_rows = np.zeros_like(rows)
    new_columns, new_values = np.empty_like(columns), np.empty_like(values)
    size = np.uintp(0)
    for row in range(len(rows) - 1):
        for at in range(np.uintp(rows[row]), np.uintp(rows[row + 1])):
            column = renumbered[np.uint32(columns[at])]
            new_columns[size], new_values[size] = column, values[at]
            size += np.uintp(column >= 0)
        new_rows[row + 1] = size
    return new_values[:size], new_columns[:size], new_rows


@kernel
def _occurrences(columns: Array, values: Array, width: int) -> Array:
    counts = np.zeros(width, np.int32)
    for at in range(len(columns)):
        counts[np.uint32(columns[at])] += values[at] != 0
    return counts


@kernel
def _sums_by_term(rows: Array, columns: Array, values: Array, shares: Array, width: int) -> Array:
    sums = np.zeros(width, np.float32)
    for row in np.flatnonzero(shares):
        for at in range(np.uintp(rows[row]), np.uintp(rows[row + 1])):
            sums[np.uint32(columns[at])] += shares[row] * (values[at] != 0)
    return sums
