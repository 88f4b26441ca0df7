"""Complement naive Bayes (Rennie et al. 2003), equations 16 to 19."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Batch, Classifier, Examples, State


class ComplementNb(Classifier):
    """Learns each label from the documents outside it. The label that fits those worst wins."""

    alpha: Annotated[float, Meta(ge=1e-9, le=1e9)] = 1.0
    normalize: bool = True

    def fit(self, examples: Examples) -> State:
        outside = examples.weights[:, None] - examples.targets
        weights = examples.matrix.T @ outside + np.float32(self.alpha)
        weights /= weights.sum(axis=0, dtype=np.float64)
        np.log(weights, out=weights)
        # Scaled to a mean size of 1 and centred: the order is the same, and float32 can hold it.
        if self.normalize:
            weights /= np.abs(weights).mean(axis=0, dtype=np.float64).clip(1e-9)
        return {"weights": weights.mean(axis=1, keepdims=True) - weights}

    def score(self, batch: Batch) -> Array:
        return np.asarray(batch.matrix @ self.state["weights"])
