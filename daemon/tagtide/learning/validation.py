"""Cross-validation: scores for human-labelled documents from models that never saw them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tagtide.chain.batches import NEVER_HELD_OUT, deal, memberships, sparing_one
from tagtide.chain.document import AUDIT
from tagtide.compiled.arrays import Array
from tagtide.errors import TagtideError
from tagtide.learning.fitting import Fit
from tagtide.learning.syllabus import Syllabus
from tagtide.progress import track, watched_by

FOLDS = 5
ENOUGH_HELD_OUT = 1500  # past this, more folds would only cost time
_ENOUGH_FOR_SEVERAL = 10_000  # as each topic's probability is fitted; recipes would be too slow

Learner = Callable[[Array], Fit]  # from a mask of the examples to learn


class HeldOut(NamedTuple):
    """Documents × labels, twice: what a model said, and what the humans did."""

    scores: Array
    targets: Array
    several: bool = False  # if so, a document has a 1 for each of its topics

    @property
    def right(self) -> Array:
        return np.asarray(self.targets[np.arange(len(self.targets)), self.scores.argmax(axis=1)])


class CrossValidation:
    """Holds out the same documents for every learner, so that they can be compared in pairs."""

    def __init__(self, syllabus: Syllabus, enough: int) -> None:
        self._examples, audits = syllabus.examples, syllabus.given == AUDIT
        testable = np.flatnonzero(syllabus.testable)
        if self._examples.several and not len(syllabus.pool):
            enough = max(enough, _ENOUGH_FOR_SEVERAL)
        needed = min(FOLDS, -(-max(enough, int(audits.sum())) * FOLDS // max(len(testable), 1)))
        folds = np.full(len(audits), NEVER_HELD_OUT)
        folds[testable] = deal(self._examples.strata[testable], FOLDS, self._examples.seed)
        folds[audits] %= needed  # every audit gets a verdict
        self._folds = sparing_one(folds, self._examples.targets)
        self._usable = [fold for fold in range(needed) if (self._folds == fold).any()]

    @property
    def rows(self) -> Array:
        """The examples that are held out, in the order of their scores."""
        return np.concatenate([self._folds[:0], *map(self._rows_of, self._usable)])

    def _rows_of(self, fold: int) -> Array:
        return np.flatnonzero(self._folds == fold)

    def baseline(self, learn: Learner) -> HeldOut:
        """As `run`, but a fold on which `learn` fails is dropped, for later learners too.

        Part of a tiny corpus can be too little for a stage that the whole suits.
        """
        parts = []
        for fold in track(list(self._usable), "Cross-validating"):
            try:
                parts.append(self._hold_out(fold, learn))
            except TagtideError:
                self._usable.remove(fold)
        return self._joined(parts)

    def run(self, learn: Learner, description: str) -> HeldOut:
        parts = []
        for fold in track(self._usable, description):
            # A recipe fits many times a fold, and a bar for each fit would only flicker.
            with watched_by(lambda items, description, total: items):
                parts.append(self._hold_out(fold, learn))
        return self._joined(parts)

    def _hold_out(self, fold: int, learn: Learner) -> HeldOut:
        held = self._examples.take(self._rows_of(fold))
        fitted = learn(self._folds != fold)
        return HeldOut(fitted.score(held), held.targets)

    def _joined(self, parts: list[HeldOut]) -> HeldOut:
        nothing = self._examples.targets[:0]
        scores = np.vstack([nothing, *(part.scores for part in parts)])
        targets = np.vstack([nothing, *(part.targets for part in parts)])
        if self._examples.several:
            return HeldOut(scores, memberships(targets).astype(np.float32), several=True)
        return HeldOut(scores, targets)
