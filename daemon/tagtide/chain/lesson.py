"""What a recipe is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from tagtide.chain.batches import Batch, Examples
from tagtide.compiled.arrays import Array


@dataclass
class Lesson:
    """Human-labelled and unlabeled documents, as raw counts over one vocabulary.

    `student` trains the chain's selector, weighter and classifier on some examples, and returns
    a function from raw counts to scores. `hints` are a teacher's beliefs about `unlabeled`.
    """

    labelled: Examples
    unlabeled: Batch
    student: Callable[[Examples], Callable[[Batch], Array]]
    hints: Array | None = None

    @cached_property
    def first_scores(self) -> Array:
        """Unlabeled documents × labels, as the chain scores them from the human labels alone."""
        return self.student(self.labelled)(self.unlabeled)

    def with_guesses(self, guesses: Array) -> Examples:
        """The labelled examples, then each unlabeled document that has a guess."""
        return self.labelled.with_guesses(self.unlabeled, guesses)
