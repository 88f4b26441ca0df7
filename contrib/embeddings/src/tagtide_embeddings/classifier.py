"""Ridge regression from a frozen encoder's vectors to the labels."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Batch, ChainError, Classifier, Examples, State
from tagtide_embeddings import encoder
from tagtide_embeddings.cache import CachedEncoder

# The vector of this text tells one encoder from another. Saved models depend on its spelling.
_PROBE = "央行今天宣布 the final score was 3:2"
_SAME_ENCODER = 0.999  # cosine


class Embeddings(Classifier):
    """A linear model on sentence embeddings from a pretrained encoder."""

    model: str = encoder.USUAL
    folder: Path | None = None
    max_tokens: Annotated[int, Meta(ge=8, le=512)] = 128
    alpha: Annotated[float, Meta(ge=1e-6, le=1e6)] = 3.0

    @property
    def reads_text(self) -> bool:
        return True

    def fit(self, examples: Examples) -> State:
        if not self.folder:
            _fetch_once(self.model)  # only in training: a model file may name anything
        embed = self._encoder()
        embed.make_room(len(examples))
        vectors, counts = embed(examples.texts).astype(np.float64), examples.weights
        centre = np.average(vectors, axis=0, weights=counts)
        shares = examples.targets.sum(axis=0) / counts.sum()
        vectors -= centre
        spread = vectors.T @ (vectors * counts[:, None]) + self.alpha * np.eye(len(centre))
        weights = np.linalg.solve(spread, vectors.T @ examples.targets)
        return {
            "weights": weights.astype(np.float32),
            "bias": (shares - centre @ weights).astype(np.float32),
            "probe": embed([_PROBE])[0],
        }

    def load(self, state: State) -> None:
        self._embed, self._weights, self._bias = self._encoder(), state["weights"], state["bias"]
        found, trained_with = self._embed([_PROBE])[0], state["probe"]
        if found.shape != trained_with.shape or found @ trained_with < _SAME_ENCODER:
            raise ChainError(
                f"the encoder {self.folder or self.model} is not the one that this model was "
                "trained with; put that one back, or train again"
            )

    def score(self, batch: Batch) -> Array:
        return np.asarray(self._embed(batch.texts) @ self._weights + self._bias)

    def _encoder(self) -> CachedEncoder:
        return _shared_encoder(self.folder or self.model, self.max_tokens)


@cache
def _fetch_once(name: str) -> None:
    encoder.fetch_encoder(name)


@lru_cache(maxsize=2)
def _shared_encoder(source: Path | str, max_tokens: int) -> CachedEncoder:
    return CachedEncoder(encoder.load_encoder(source, max_tokens))
