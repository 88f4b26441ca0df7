"""The four weighters of equations 10 to 15, reconstructed from the paper's prose."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Examples, Matrix, State, Weighter, unit_rows, with_values


class TfIef(Weighter):
    """tf · IEF at unit length, with IEF = exp(−df/N).

    As in the paper, a document to be tagged keeps its plain counts, unless `weigh_queries`.
    """

    power: ClassVar[float] = 1.0
    weigh_queries: bool = False

    def fit(self, examples: Examples) -> State:
        return {"factors": self.factors(examples).astype(np.float32)}

    def factors(self, examples: Examples) -> Array:
        return np.asarray(np.exp(-examples.document_frequency / len(examples)) ** self.power)

    def weigh_examples(self, examples: Examples) -> Matrix:
        return self._weighted(examples.matrix)

    def weigh(self, counts: Matrix) -> Matrix:
        return self._weighted(counts) if self.weigh_queries else counts

    def _weighted(self, counts: Matrix) -> Matrix:
        factors = self.state["factors"].take(counts.indices)
        return unit_rows(with_values(counts, counts.data * factors))


class TfRief(TfIef):
    """tf · RIEF at unit length, with RIEF = √IEF."""

    power: ClassVar[float] = 0.5


class TfIecf(TfIef):
    """tf · IEF · (within_offset + I) · B at unit length.

    With c the label that has the most documents holding the term, I = df(c)/N(c) and B = df(c)/df.
    """

    within_offset: Annotated[float, Meta(ge=0, le=1000)] = 1.0

    def factors(self, examples: Examples) -> Array:
        frequency = examples.label_frequency
        most = frequency.max(axis=1)
        within = most / examples.targets.sum(axis=0)[frequency.argmax(axis=1)].clip(1e-9)
        between = most / frequency.sum(axis=1).clip(1e-9)
        return np.asarray(super().factors(examples) * (self.within_offset + within) * between)


class TfRiecf(TfIecf):
    """tf · RIEF · (within_offset + I) · B at unit length."""

    power: ClassVar[float] = 0.5
