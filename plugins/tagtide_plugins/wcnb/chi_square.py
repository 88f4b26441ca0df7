"""χ² selection on document counts, equations 5 and 6."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Examples, Selector, with_values

_PAPERS_LIMIT = 2000
_FEWEST_TERMS, _COVERED = 3, 0.95  # for this share of the examples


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
    """The `limit` terms that are most tied to some label: the paper's z. 0 keeps all.

    "auto" is the paper's 2,000, or as many more as short documents need to keep a few terms each.
    """

    limit: Annotated[int, Meta(ge=0)] | Literal["auto"] = "auto"

    def select(self, examples: Examples) -> Array:
        ranked = np.argsort(-chi_square(examples), kind="stable")
        return ranked[: _enough(examples, ranked) if self.limit == "auto" else self.limit or None]


def _enough(examples: Examples, ranked: Array) -> int:
    held = with_values(examples.matrix, np.ones(examples.matrix.nnz))
    wanted = np.diff(held.indptr).clip(max=_FEWEST_TERMS)
    kept, limit = np.zeros(len(ranked), np.float32), _PAPERS_LIMIT
    while True:
        kept[ranked[:limit]] = 1
        if np.mean(held @ kept >= wanted) >= _COVERED:
            return limit
        limit += limit // 4
