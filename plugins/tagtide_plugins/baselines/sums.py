"""Naive Bayes and the TFIDF centroid classifier. Both learn sums alone, so both update exactly."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from tagtide.plugin import (
    Array,
    Batch,
    Examples,
    Matrix,
    State,
    UpdatableClassifier,
    unit_rows,
    with_values,
)

_ROUNDING = 1e-7  # what may be left of a sum whose examples were all taken back


def label_sums(matrix: Matrix, targets: Array) -> Matrix:
    """Labels × terms: the rows of each label, added up in double precision."""
    return Matrix(Matrix(targets.T, dtype=np.float64) @ matrix)


def _added(earlier: Array, more: Array) -> Array:
    total = np.pad(earlier, (0, len(more) - len(earlier))) + more
    return np.where(total > _ROUNDING, total, 0)


class _SumOfExamples(UpdatableClassifier):
    """Learns `sums` (labels × terms) and `sizes` (documents a label)."""

    def fit(self, examples: Examples) -> State:
        return self.update({"sums": Matrix((0, 0)), "sizes": np.zeros(0)}, examples)

    def update(self, state: State, examples: Examples) -> State:
        more, sums = label_sums(examples.matrix, examples.targets), state["sums"].copy()
        more.sort_indices()
        sums.resize(more.shape)
        sums += more
        sums.data[sums.data <= _ROUNDING] = 0
        sums.eliminate_zeros()
        sizes = _added(state["sizes"], examples.targets.sum(axis=0, dtype=np.float64))
        return {"sums": sums, "sizes": sizes}

    def _table(self, values: Array) -> Array:
        """Terms × labels, with `values` in the places of the sums."""
        return with_values(self.state["sums"], values).T.toarray(order="C")

    def _emptied_labels_last(self, scores: Array) -> Array:
        live = self.state["sizes"] > 0
        if live.any() and not live.all():
            others = scores[:, live]
            scores[:, ~live] = (others.min(axis=1) - np.ptp(others, axis=1) - 1)[:, None]
        return scores


class NaiveBayes(_SumOfExamples):
    """Multinomial naive Bayes: log P(c) + Σ tf · log((n(t, c) + α) / (n(c) + α·V))."""

    alpha: Annotated[float, Meta(ge=1e-9, le=1e9)] = 0.1

    def load(self, state: State) -> None:
        super().load(state)
        sums, sizes = state["sums"], state["sizes"].clip(_ROUNDING)
        self._seen = np.zeros(sums.shape[1], np.float32)
        self._seen[sums.indices] = 1
        terms = max(np.count_nonzero(self._seen), 1)
        # Split as log(1 + n(t, c)/α) − log(V + n(c)/α), which is zero wherever the sums are.
        self._gains = self._table(np.log1p(sums.data / self.alpha))
        self._costs = np.log(terms + sums.sum(axis=1) / self.alpha)
        self._priors = np.log(sizes / sizes.sum())

    def score(self, batch: Batch) -> Array:
        costs = np.outer(batch.matrix @ self._seen, self._costs)
        return self._emptied_labels_last(batch.matrix @ self._gains - costs + self._priors)


class Centroid(_SumOfExamples):
    """The cosine to the sum of each label's documents, with w = tf · log(N/df + 1).

    Every document's vector changes with df, but Σ tf · idf = idf · Σ tf. So the state holds
    Σ tf and df, and idf is applied on loading: the centroids stay exact through any update.
    """

    idf: bool | Literal["auto"] = "auto"  # only for plain counts: a weighter brings its own

    def update(self, state: State, examples: Examples) -> State:
        held = with_values(examples.matrix, examples.matrix.data != 0)
        frequency = examples.targets.sum(axis=1, dtype=np.float64) @ held
        frequency = _added(state.get("frequency", np.zeros(0)), frequency)
        weighted = state.get("weighted", examples.weighted)
        return {**super().update(state, examples), "frequency": frequency, "weighted": weighted}

    def load(self, state: State) -> None:
        super().load(state)
        sums, frequency = state["sums"], state["frequency"]
        self._idf = (frequency > 0).astype(np.float32)
        if not state["weighted"] if self.idf == "auto" else self.idf:
            self._idf *= np.log1p(state["sizes"].sum() / frequency.clip(_ROUNDING))
        self._centroids = self._table(self._vectors(sums).data)

    def score(self, batch: Batch) -> Array:
        return self._emptied_labels_last(self._vectors(batch.matrix) @ self._centroids)

    def _vectors(self, counts: Matrix) -> Matrix:
        return unit_rows(with_values(counts, counts.data * self._idf.take(counts.indices)))
