"""For classifiers that compare a document with every example: a bound on those, and their vote."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from tagtide.chain.batches import Examples
from tagtide.chain.stages import Chain, Classifier
from tagtide.chain.state import State
from tagtide.compiled.arrays import Array
from tagtide.compiled.kernels import helper, kernel
from tagtide.compiled.similarity import blocks

_TIE_BREAK = 1e-5  # of a neighbour's similarity, so that the nearer side wins a tied vote


def at_most(limit: int, examples: Examples, purpose: str) -> Examples:
    """A seeded sample, if there are too many, named in the summary. Every label stays in it."""
    if len(examples) <= limit:
        return examples
    shuffled = np.random.default_rng(examples.seed).permutation(len(examples))
    by_label = shuffled[np.argsort(examples.classes[shuffled], kind="stable")]
    classes = examples.classes[by_label]
    places = np.arange(len(classes)) - np.searchsorted(classes, classes)
    order = np.argsort(places / np.bincount(classes)[classes], kind="stable")
    rows = by_label[order[: max(limit, np.count_nonzero(places == 0))]]
    examples.note(f"{purpose} a sample of {len(rows):,} of the {len(examples):,} documents")
    return examples.take(np.sort(rows))


class NeighbourVote(Classifier):
    """Scores are shares of the vote. The options combine; with none, every vote is equal.

    The voters are the `k` nearest that lie within `radius`, a distance being 1 − similarity.
    If none is that near, the nearest decides; if none has anything in common, the labels' sizes.
    """

    k: Annotated[int, Meta(ge=1, le=1_000_000)] | Literal["sqrt", "all"] = 10
    radius: Annotated[float, Meta(ge=0, le=1)] = 1.0
    by_rank: bool = False
    by_similarity: bool = True
    max_documents: Annotated[int, Meta(ge=2)] = 50_000

    def check(self, chain: Chain) -> None:
        if self.k == "all" and self.radius == 1 and not (self.by_rank or self.by_similarity):
            raise ValueError(
                'k = "all" with equal votes lets the largest label win; '
                "set radius, by_rank or by_similarity"
            )

    def voters(self, examples: Examples) -> Examples:
        return at_most(self.max_documents, examples, "max_documents: neighbours are sought in")

    def load(self, state: State) -> None:
        super().load(state)
        count, sizes = state["targets"].shape[0], state["targets"].sum(axis=0)
        named = {"sqrt": round(count**0.5), "all": count}
        self._k = min(named[self.k] if isinstance(self.k, str) else self.k, count)
        self._priors = sizes / sizes.sum()

    def vote(self, documents: int, similarities: Callable[[slice], Array]) -> Array:
        """`similarities` gives, for some of the documents, theirs to every voter."""
        targets = self.state["targets"]
        votes = np.zeros((documents, targets.shape[1]), np.float32)
        rule = (self._k, np.float32(1 - self.radius), self.by_rank, self.by_similarity)
        for rows in blocks(documents, targets.shape[0]):
            ballots = (targets.indptr, targets.indices, targets.data)
            _vote(similarities(rows), *rule, *ballots, votes[rows])
        votes[~votes.any(axis=1)] = self._priors
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))


@kernel
def _vote(
    similarities: Array, k: int, floor: np.float32, by_rank: bool, by_similarity: bool,
    starts: Array, labels: Array, shares: Array, votes: Array,
) -> None:  # fmt: skip
    nearest = np.empty(2 * k, np.int64)
    for row, found in enumerate(similarities):
        count = _gather(found, k, nearest)
        while count > 1 and found[nearest[count - 1]] < floor:
            count -= 1
        for rank, voter in enumerate(nearest[:count]):
            weight = found[voter] if by_similarity else 1 + _TIE_BREAK * found[voter]
            weight *= count - rank if by_rank else 1
            for at in range(starts[voter], starts[voter + 1]):
                votes[row, labels[at]] += weight * shares[at]


@kernel
def _gather(found: Array, k: int, nearest: Array) -> int:
    """Put the `k` nearest first in `nearest`, in order, and say how many there are."""
    count, bar = 0, np.float32(0)
    for first in range(0, len(found), 64):
        part = found[first : first + 64]
        if _any_above(part, bar):
            for at in range(len(part)):
                if part[at] > bar:
                    nearest[count] = first + at
                    count += 1
                    if count == len(nearest):
                        _sort(found, nearest)
                        count, bar = k, found[nearest[k - 1]]
    _sort(found, nearest[:count])
    return min(count, k)


@kernel
def _sort(found: Array, voters: Array) -> None:
    voters[:] = voters[np.argsort(-found[voters], kind="mergesort")]


@helper
def _any_above(values: Array, bar: np.float32) -> bool:
    # No early exit, so that the loop becomes a few vector instructions.
    above = False
    for at in range(len(values)):
        above |= values[at] > bar
    return above
