"""The two halves of a fitted chain: documents to term tallies, and counts to scores."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tagtide.chain.arrays import Array, Matrix
from tagtide.chain.batches import Batch, Passages
from tagtide.chain.document import MAX_DOCUMENT_BYTES, Document
from tagtide.chain.registry import registry
from tagtide.chain.spec import Chain
from tagtide.chain.stages import Reader, Stage
from tagtide.chain.state import State
from tagtide.chain.terms.hashing import Tally, tally
from tagtide.chain.terms.text import Spans, Text
from tagtide.errors import DocumentError, PluginError, TagtideError

# Work is done in pieces this large, so that its arrays stay in the processor's cache.
_PIECE_CHARACTERS = 100_000
_PIECE_DOCUMENTS = 2048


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


def pieces(documents: Sequence[Document]) -> Iterator[Sequence[Document]]:
    first = characters = 0
    for last, document in enumerate(documents, 1):
        size = len(document.text) + len(document.title) + len(document.html)
        if size > MAX_DOCUMENT_BYTES // 4:
            _check_size(document)
        characters += size
        if characters >= _PIECE_CHARACTERS or last - first == _PIECE_DOCUMENTS:
            yield documents[first:last]
            first, characters = last, 0
    if first < len(documents) or not documents:
        yield documents[first:]


def _check_size(document: Document) -> None:
    fields = (document.text, document.title, document.html)
    if sum(len(field.encode(errors="replace")) for field in fields) > MAX_DOCUMENT_BYTES:
        name = f"document {document.id}" if document.id else "a document"
        raise DocumentError(f"{name} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB")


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
            kinds = tuple(self.tokenizer.tokenize(text))
            return Terms(tally(kinds, passages.weights, passages.offsets), kinds)


def read(reader: Reader, documents: Sequence[Document]) -> Passages:
    with Blame(reader):
        passages = texts, weights, offsets = reader.read(documents)
        if len(offsets) != len(documents) + 1 or not len(texts) == len(weights) == offsets[-1]:
            raise ValueError("its passages do not match the documents")
        return passages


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
            scores = np.ascontiguousarray(self.classifier.score(weighted), np.float32)
            expected = (weighted.matrix.shape[0], self._label_count)
            if scores.shape != expected:
                raise ValueError(f"it gave scores of shape {scores.shape}, not {expected}")
            if not np.isfinite(scores).all():
                raise ValueError("it gave a score that is not a finite number")
            return scores


def checked_weights(weights: Matrix, counts: Matrix) -> Matrix:
    if type(weights) is not Matrix or weights.data.dtype != np.float32:
        weights = Matrix(weights, dtype=np.float32)
    if weights.shape != counts.shape:
        raise ValueError(f"it gave a matrix of shape {weights.shape}, not {counts.shape}")
    return weights
