"""Chooses the documents whose labels would help a model most."""

from collections.abc import Sequence

import numpy as np

from tagtide.chain.document import Document
from tagtide.chain.model import Model


def most_useful(model: Model, pool: Sequence[Document], count: int) -> list[Document]:
    """Up to `count` of the pool's documents, the most useful first."""
    shares = np.sort(model.predict(pool).probabilities, axis=1)
    return [pool[row] for row in np.argsort(shares[:, -1] - shares[:, -2])[:count]]
