"""The ways in which a round could train a model: a recipe, and a pool for it to teach."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from tagtide.chain.batches import stacked
from tagtide.chain.options import stage
from tagtide.chain.registry import registry
from tagtide.chain.stages import KINDS, Recipe, Teacher, UpdatableClassifier
from tagtide.compiled.arrays import Array
from tagtide.learning.consulting import GUIDED
from tagtide.learning.evening import matched
from tagtide.learning.fitting import Fit, fit
from tagtide.learning.several import with_names
from tagtide.learning.syllabus import Pool, Syllabus
from tagtide.learning.teaching import guess

HUMAN_ONLY = "human-only"
TEACHER = f"{Teacher.kind} "  # and then the teacher's name

# A fit's cost grows with term counts × classes, so a pool past these bounds is sampled. They
# come to about 3,000 articles of ten topics to judge a recipe by, and four times that to teach.
JUDGING_WORK = 40_000_000
TEACHING_WORK = 4 * JUDGING_WORK


@dataclass(frozen=True, eq=False)
class Candidate:
    syllabus: Syllabus
    name: str
    pool: Pool
    hints: Array | None = None  # a teacher's, for every unlabeled document of the round

    def recipe(self) -> Recipe | None:
        """The chain's own recipe keeps its options; any other has its defaults."""
        own, name = self.syllabus.chain.recipe, self.name if self.hints is None else GUIDED
        if own and registry().name_of(own) == name:
            return own
        return None if name == HUMAN_ONLY else cast(Recipe, stage(KINDS[Recipe.kind], name))

    def learn(self, chosen: Array | None = None) -> Fit:
        """From the examples that this mask marks, or from all."""
        syllabus, pool = self.syllabus, self.pool
        chain, surplus, whole = syllabus.chain, syllabus.surplus, syllabus.examples
        examples = even = whole if chosen is None else whole.take(np.flatnonzero(chosen))
        unlabeled = pool.counts
        if surplus.any():
            even = whole.take(np.flatnonzero(~surplus if chosen is None else chosen & ~surplus))
            # Without these, the pool would have too little of their topic.
            unlabeled = stacked(unlabeled, whole.take(pool.labelled[surplus[pool.labelled]]))
        guesses = np.zeros((len(unlabeled), len(whole.labels)), np.float32)
        if (recipe := self.recipe()) and len(pool):
            hints = self.hints
            if hints is not None:
                hints = np.pad(hints[pool.rows], ((0, len(unlabeled) - len(pool)), (0, 0)))
            lesson, guesses = guess(chain, recipe, even, unlabeled, hints)
            examples = replace(examples, notes=lesson.labelled.notes)
        if whole.several and not isinstance(chain.classifier, UpdatableClassifier):
            examples = with_names(examples, syllabus.finder)
            even = with_names(even, syllabus.finder) if surplus.any() else examples
        fitted = fit(chain, examples.with_guesses(unlabeled, guesses[: len(pool)]))
        if not surplus.any() or not len(pool):
            return fitted
        reference = fit(chain, even.with_guesses(unlabeled, guesses))
        return matched(fitted, reference, pool.within(JUDGING_WORK).counts)

    def for_judging(self) -> "Candidate":
        return replace(self, pool=self.pool.within(JUDGING_WORK))


def recipe_names() -> list[str]:
    return sorted(
        {entry.name for entry in registry().stages if entry.kind == Recipe.kind} - {GUIDED}
    )
