"""The `encoder` teacher: it knows what a topic's name means, and the chain knows the stream.

Documents start with the nearest name. Then the chain spreads those beliefs over the pool, a ridge
regression on the vectors learns what the chain made of them, and so on in turn.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Brief, Teacher, TopicRow, stage, track
from tagtide_embeddings import encoder

_TURNS = 4
_ALPHA = 10.0
_NAMES_SAY = 0.3  # against 1 for the regression
_SHARPNESS = 3.0
_SURE = 0.7
_CHARACTERS_A_TOKEN = 2
_LEAST_COST = 50  # characters, as a short text takes about as long as one of these
_AT_ONCE = 512
_FEWEST_TO_LEARN = 200


class EncoderTeacher(Teacher):
    """Goes by what the topics' names mean, to a pretrained sentence encoder."""

    model: str = encoder.USUAL
    folder: Path | None = None
    max_tokens: Annotated[int, Meta(ge=8, le=512)] = 128
    budget: Annotated[int, Meta(ge=1)] = 400_000  # characters of the pool that it has vectors for

    def advise(self, brief: Brief) -> Array:
        lengths = np.clip(
            list(map(len, brief.pool.texts)),
            _LEAST_COST,
            max(_CHARACTERS_A_TOKEN * self.max_tokens, _LEAST_COST),
        )
        size = min(int(np.searchsorted(np.cumsum(lengths), self.budget)) + 1, len(lengths))
        prompts = list(map(_prompt, brief.topics))
        keys = [f"topic {_digest(prompt).hex()}" for prompt in prompts]
        vectors = self._vectors(
            brief, [*keys, *brief.keys[:size]], [*prompts, *brief.pool.texts[:size]]
        )
        names, documents = np.split(vectors, [len(keys)])
        if size >= _FEWEST_TO_LEARN:
            centre = documents.mean(axis=0)
            documents = _unit(documents - centre)
            names = _unit(names - (names.mean(axis=0) if len(names) > 1 else centre))
        return _taking_turns(brief, documents, _standardized(documents @ names.T))

    def _vectors(self, brief: Brief, keys: Sequence[str], texts: Sequence[str]) -> Array:
        """Kept a byte a number, after a stamp that tells this encoder's from another's."""
        stamp, memory = _digest(f"{self.folder or self.model} {self.max_tokens}"), brief.memory
        missing = [row for row, key in enumerate(keys) if not memory.get(key).startswith(stamp)]
        encode = cache(self._encoder)
        for first in track(range(0, len(missing), _AT_ONCE), "Encoding the pool"):
            rows = missing[first : first + _AT_ONCE]
            found = encode()([texts[row] for row in rows])
            small = np.round(127 * found / np.abs(found).max(axis=1, keepdims=True).clip(1e-9))
            kept = zip(rows, small.astype(np.int8), strict=True)
            memory.keep({keys[row]: stamp + vector.tobytes() for row, vector in kept})
        stored = [np.frombuffer(memory.get(key), np.int8, offset=len(stamp)) for key in keys]
        return _unit(np.array(stored, np.float32))

    def _encoder(self) -> Callable[[Sequence[str]], Array]:
        if not self.folder:
            encoder.fetch_encoder(self.model)
        return encoder.load_encoder(self.folder or self.model, self.max_tokens)


def _taking_turns(brief: Brief, vectors: Array, by_names: Array) -> Array:
    by_keywords, scores = stage(Teacher, "keywords").advise(brief), by_names
    for _ in range(_TURNS if len(vectors) >= _FEWEST_TO_LEARN and len(brief.topics) > 1 else 0):
        refined = brief.refine(_beliefs(scores, by_keywords))[: len(vectors), :-1]
        scores = _standardized(_held_out_ridge(vectors, refined)) + _NAMES_SAY * by_names
    return _beliefs(scores, by_keywords)


def _beliefs(scores: Array, by_keywords: Array) -> Array:
    """Each document's likeliest topic, by its lead. What is off the list stays so."""
    beliefs = by_keywords.copy()
    encoded = beliefs[: len(scores), :-1]
    if scores.shape[1] == 1:
        encoded[scores[:, 0] > 2] = _SURE
    else:
        odds = np.exp(_SHARPNESS * (scores + encoded - scores.max(axis=1, keepdims=True)))
        second, first = np.sort(odds, axis=1)[:, -2:].T
        encoded[:] = 0
        leads = (first - second) / odds.sum(axis=1)
        encoded[np.arange(len(odds)), odds.argmax(axis=1)] = _SURE * leads
    beliefs[:, :-1] *= beliefs[:, -1:] == 0
    return beliefs


def _held_out_ridge(vectors: Array, guesses: Array) -> Array:
    """Each document's scores, by the regression that all the others would give."""
    weights = guesses.sum(axis=1, keepdims=True) + np.float32(0.01)
    targets = guesses / weights - guesses.sum(axis=0) / weights.sum()
    spread = vectors.T @ (vectors * weights) + _ALPHA * np.eye(vectors.shape[1], dtype=np.float32)
    solved = vectors @ np.linalg.inv(spread)
    leverage = (solved * vectors).sum(axis=1, keepdims=True) * weights
    fitted = solved @ (vectors.T @ (targets * weights))
    return np.asarray((fitted - leverage * targets) / (1 - leverage))


def _prompt(topic: TopicRow) -> str:
    """An encoder places "sport news" nearer to a story than "sport"."""
    name = topic.name.replace(" > ", " ")
    news = f"{name} news" if name.isascii() else f"{name}新闻"
    return " ".join(filter(None, (news, *topic.keywords, topic.description)))


def _standardized(scores: Array) -> Array:
    centred = scores - scores.mean(axis=1, keepdims=True) * (scores.shape[1] > 1)
    return np.asarray(centred / max(centred.std(), 1e-9))


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9))


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()[:6]
