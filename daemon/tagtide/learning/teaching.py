"""Has a recipe guess labels for a pool, so that a chain can learn from it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tagtide.chain.batches import Batch, Examples
from tagtide.chain.fitted import Blame
from tagtide.chain.lesson import Lesson
from tagtide.chain.stages import Chain, Recipe
from tagtide.compiled.arrays import Array
from tagtide.learning.fitting import fit

_ROUNDING = 1e-3


def guess(
    chain: Chain, recipe: Recipe, labelled: Examples, pool: Batch, hints: Array | None = None
) -> tuple[Lesson, Array]:
    """The lesson that `recipe` was given, and its guesses: pool × labels."""

    def student(examples: Examples) -> Callable[[Batch], Array]:
        return fit(chain, examples).score

    lesson = Lesson(replace(labelled, notes=list(labelled.notes)), pool, student, hints)
    with Blame(recipe):
        return lesson, check_guesses(recipe.teach(lesson), (len(pool), len(labelled.labels)))


def check_guesses(given: Array, shape: tuple[int, ...]) -> Array:
    guesses = np.asarray(given, np.float32)
    if guesses.shape != shape:
        raise ValueError(f"it gave guesses of shape {guesses.shape}, not {shape}")
    if not ((guesses >= 0).all() and (guesses.sum(axis=1) <= 1 + _ROUNDING).all()):
        raise ValueError("a document's guesses must be 0 or more, and sum to at most 1")
    return guesses
