"""What a round learns from, and what each example may be used for.

People label what they happen to meet, so the labels are no sample of the stream. The pool and the
audits are, and they say how much each topic and each label counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tagtide.chain.batches import Batch, Examples
from tagtide.chain.document import AUDIT, CORRECTION, Document
from tagtide.chain.fitted import TermFinder
from tagtide.chain.identity import fingerprints
from tagtide.chain.stages import Chain
from tagtide.chain.topics import NONE
from tagtide.compiled.arrays import Array
from tagtide.learning.counting import Counted, count_corpus

SURVEYED = "surveyed"  # as `given`: a pool document that the survey labelled
TAUGHT = "taught"  # likewise: a topic's definition, or a document that a teacher labelled
_FEWEST_CLASSES = 10  # fewer save little work
_ENOUGH_TO_TEST = 30


@dataclass(frozen=True, eq=False)
class Pool:
    """A sample of the stream, in an order in which any prefix is a sample too."""

    given: Sequence[Document]
    counted: Counted
    rows: Array  # of `counted.unlabeled`
    labelled: Array  # the rows of `counted.labelled` that it holds as well

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def counts(self) -> Batch:
        return self.counted.unlabeled.take(self.rows)

    @property
    def documents(self) -> list[Document]:
        return [self.counted.documents[row] for row in self.rows + len(self.counted.labelled)]

    def within(self, work: int) -> "Pool":
        """A uniform sample, if needed, with about `work` term counts × classes."""
        terms = work // max(len(self.counted.labelled.labels), _FEWEST_CLASSES)
        lengths = np.diff(self.counted.unlabeled.matrix.indptr)[self.rows]
        size = int(np.searchsorted(lengths.cumsum(), terms)) + 1
        if size >= len(self):
            return self
        shuffled = np.random.default_rng(0).permutation(self.labelled)
        labelled = shuffled[: len(shuffled) * size // len(self)]
        return replace(self, rows=self.rows[:size], labelled=labelled)


@dataclass(frozen=True, eq=False)
class Syllabus:
    """The arrays have an entry for each example, but for `shares`."""

    chain: Chain
    finder: TermFinder
    examples: Examples
    documents: list[Document]
    given: Array
    surplus: Array  # far more of its topic was labelled than the stream calls for
    shares: Array  # of each class in the stream
    pool: Pool  # today's
    earlier: Pool  # the one that taught the live model
    # With `(none)` learned from the pool: how many strangers pass for each example, on average.
    lookalikes: Array | None = None

    @cached_property
    def gathered(self) -> bool:
        """Whether the examples chose others from the pool, and so are never truly held out."""
        return any(each.given == SURVEYED and each.label != NONE for each in self.documents)

    @cached_property
    def testable(self) -> Array:
        """Corrections are a model's mistakes, so they judge models only if little else can."""
        usable = ~self.surplus & (self.given != TAUGHT)
        fair = usable & (self.given != CORRECTION)
        enough = (fair & (self.given != SURVEYED)).sum() >= _ENOUGH_TO_TEST
        return np.asarray(fair if enough else usable)


def make_syllabus(
    chain: Chain,
    labelled: Sequence[Document],
    pool: Sequence[Document],
    earlier: Sequence[Document],
    seed: int,
) -> Syllabus:
    """Count everything once, over one vocabulary, however much the pools overlap."""
    unlabeled = [*pool, *earlier]
    order = np.argsort(fingerprints(unlabeled), kind="stable")  # so that arrival changes nothing
    counted = count_corpus(chain, labelled, [unlabeled[n] for n in order], seed)
    examples, size = counted.labelled, len(counted.labelled)
    own, rest = np.split(counted.rows, [len(labelled)])
    pooled = rest[order < len(pool)], rest[order >= len(pool)]
    fresh, old = [
        Pool(documents, counted, rows[rows >= size] - size, rows[rows < size])
        for documents, rows in zip((pool, earlier), map(np.unique, pooled), strict=True)
    ]
    documents = counted.documents[:size]
    given = np.array([document.given for document in documents], object)
    given[own[[document.given == AUDIT for document in labelled]]] = AUDIT
    surplus, shares = np.zeros(size, np.bool), examples.targets.mean(axis=0)
    return Syllabus(chain, counted.finder, examples, documents, given, surplus, shares, fresh, old)
