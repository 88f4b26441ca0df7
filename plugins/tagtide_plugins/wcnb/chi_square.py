"""χ² selection on document counts, equations 5 and 6."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Examples, Selector


def chi_square(examples: Examples) -> Array:
    """Each term's highest N(ad − bc)² / ((a+b)(c+d)(a+c)(b+d)) over the labels."""
    sizes = examples.targets.sum(axis=0, dtype=np.float64)
    total, holders = sizes.sum(), examples.label_frequency.sum(axis=1, dtype=np.float64)
    highest = np.zeros(len(holders))
    for inside, size in zip(examples.label_frequency.T, sizes, strict=True):
        # With a + b = holders and a + c = size, ad − bc = a·N − holders·size.
        margins = holders * (total - holders) * size * (total - size)
        excess = (inside * total - holders * size) ** 2
        highest = np.maximum(highest, total * excess / np.where(margins > 1e-3, margins, np.inf))
    return highest


class ChiSquare(Selector):
    """The `limit` terms that are most tied to some label: the paper's z. 0 keeps all."""

    limit: Annotated[int, Meta(ge=0)] = 2000

    def select(self, examples: Examples) -> Array:
        return np.argsort(-chi_square(examples), kind="stable")[: self.limit or None]
