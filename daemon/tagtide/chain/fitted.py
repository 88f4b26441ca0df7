"""The two halves of a fitted chain: documents to term tallies, and counts to scores."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tagtide.chain.batches import Batch, Passages
from tagtide.chain.document import MAX_DOCUMENT_BYTES, Document, check_size
from tagtide.chain.registry import registry
from tagtide.chain.stages import Chain, Classifier, Reader, Stage, Tokenizer, Weighter
from tagtide.chain.state import State, as_saved
from tagtide.compiled.arrays import Array, Matrix
from tagtide.errors import PluginError, TagtideError
from tagtide.text.hashing import Tally, tally
from tagtide.text.spans import Spans, Text

# Work is done in pieces this large, so that its arrays stay in the processor's cache.
_PIECE_CHARACTERS = 100_000
_PIECE_DOCUMENTS = 2048
_MOST_KINDS = 256
_SPAN_TYPES = tuple(map(np.dtype, (np.uint32, np.uint32, np.uint32, np.int64)))


class Blame:
    """Names the stage in whatever goes wrong inside the block."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, TagtideError | MemoryError):
            stage = f"the {self._stage.kind} {registry().name_of(self._stage)!r}"
            raise PluginError(f"{stage} failed: {type(error).__name__}: {error}") from error


def learned(stage: Reader | Tokenizer | Weighter | Classifier, data: Any) -> State:
    """What `stage` learns from `data`, as a model file would give it back."""
    with Blame(stage):
        # On a copy, so that whatever is left out of the state is missed now and not after saving.
        state: object = copy.copy(stage).fit(data)
        if not isinstance(state, dict):
            raise TypeError("`fit` must return a dict of all that it learned")
        return as_saved(state)


def pieces(documents: Sequence[Document]) -> Iterator[Sequence[Document]]:
    for start in range(0, max(len(documents), 1), _PIECE_DOCUMENTS):
        group = documents[start : start + _PIECE_DOCUMENTS]
        sizes = [len(d.text) + len(d.title) + len(d.html) for d in group]
        if sum(sizes) <= _PIECE_CHARACTERS:
            yield group
            continue
        first = characters = 0
        for last, size in enumerate(sizes, 1):
            if size > MAX_DOCUMENT_BYTES // 4:
                large = group[last - 1]
                check_size(large.text, large.title, large.html, id=large.id)
            characters += size
            if characters >= _PIECE_CHARACTERS or last == len(group):
                yield group[first:last]
                first, characters = last, 0


class Terms(NamedTuple):
    tally: Tally
    kinds: tuple[Spans, ...]


class TermFinder:
    """A loaded reader and tokenizer."""

    def __init__(self, chain: Chain, states: State) -> None:
        self.states = states
        with Blame(chain.reader):
            self.reader = chain.reader.loaded(states["reader"])
        with Blame(chain.tokenizer):
            self.tokenizer = chain.tokenizer.loaded(states["tokenizer"])

    def find(self, passages: Passages) -> Terms:
        with Blame(self.tokenizer):
            text = Text.of(passages.texts, self.tokenizer.normalize)
            kinds = tuple(map(_conformed, self.tokenizer.tokenize(text)))
            if not 0 < len(kinds) <= _MOST_KINDS:
                raise ValueError(f"it gave {len(kinds)} kinds of term, not 1 to {_MOST_KINDS}")
            return Terms(tally(kinds, passages.weights, passages.offsets), kinds)


def _conformed(spans: Spans) -> Spans:
    if not isinstance(spans, Spans):
        raise TypeError("`tokenize` must return a list of Spans")
    return Spans._make(map(np.ascontiguousarray, spans, _SPAN_TYPES))


def read(reader: Reader, documents: Sequence[Document]) -> Passages:
    with Blame(reader):
        texts, weights, offsets = reader.read(documents)
        if len(offsets) != len(documents) + 1 or not len(texts) == len(weights) == offsets[-1]:
            raise ValueError("its passages do not match the documents")
        return Passages(texts, np.asarray(weights, np.float32), np.asarray(offsets, np.int64))


class Scorer:
    """A loaded weighter and classifier."""

    def __init__(self, chain: Chain, states: State, label_count: int) -> None:
        self.states = states
        self._label_count = label_count
        self.weighter = chain.weighter
        if chain.weighter:
            with Blame(chain.weighter):
                self.weighter = chain.weighter.loaded(states["weighter"])
        with Blame(chain.classifier):
            self.classifier = chain.classifier.loaded(states["classifier"])

    def weigh(self, counts: Matrix) -> Matrix:
        if self.weighter is None:
            return counts
        with Blame(self.weighter):
            return checked_weights(self.weighter.weigh(counts), counts)

    def score(self, weighted: Batch) -> Array:
        with Blame(self.classifier):
            given: Any = self.classifier.score(weighted)
            dense = given.toarray() if hasattr(given, "toarray") else given
            scores = np.ascontiguousarray(dense, np.float32)
            expected = (weighted.matrix.shape[0], self._label_count)
            if scores.shape != expected:
                raise ValueError(f"it gave scores of shape {scores.shape}, not {expected}")
            if not np.isfinite(scores).all():
                raise ValueError("it gave a score that is not a finite number")
            return scores


def checked_weights(weights: Matrix, counts: Matrix) -> Matrix:
    if type(weights) is not Matrix or weights.data.dtype != np.float32:
        weights = Matrix(weights).astype(np.float32)
    if weights.shape != counts.shape:
        raise ValueError(f"it gave a matrix of shape {weights.shape}, not {counts.shape}")
    return weights
