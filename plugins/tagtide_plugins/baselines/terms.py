"""Terms chosen and weighted by how many documents hold them."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import (
    Array,
    Examples,
    Matrix,
    Selector,
    State,
    Weighter,
    top_of_rows,
    unit_rows,
    with_values,
)


class DocumentFrequency(Selector):
    """The terms that enough documents hold."""

    minimum: Annotated[int, Meta(ge=1)] = 2

    def select(self, examples: Examples) -> Array:
        common = examples.document_frequency >= self.minimum
        classes = examples.classes
        held = np.bincount(classes, examples.matrix @ common.astype(np.float32))
        # A label left with no term of its own could never be given.
        bare = np.flatnonzero(((held == 0) | (np.bincount(classes) < self.minimum))[classes])
        if len(bare):
            common[examples.matrix[bare].indices] = True
            examples.note(f"df: documents that keep rare terms, for a label's sake: {len(bare):,}")
        return np.flatnonzero(common)


class TfIdf(Weighter):
    """tf · log(N/df + offset), optionally for a document's top terms alone, at unit length."""

    offset: Annotated[float, Meta(gt=0, le=1000)] = 0.01
    sublinear: bool = False
    top_terms: Annotated[int, Meta(ge=0, le=1_000_000)] = 0

    def fit(self, examples: Examples) -> State:
        rarity = len(examples) / examples.document_frequency.clip(1)
        return {"idf": np.log(rarity + self.offset).astype(np.float32)}

    def weigh(self, counts: Matrix) -> Matrix:
        tf = counts.data
        if self.sublinear:
            # A passage's weight can make a count less than 1, where 1 + log would turn negative.
            tf = np.minimum(tf, 1 + np.log(np.maximum(tf, 1)))
        weights = with_values(counts, tf * self.state["idf"].take(counts.indices))
        return unit_rows(top_of_rows(weights, self.top_terms) if self.top_terms else weights)
