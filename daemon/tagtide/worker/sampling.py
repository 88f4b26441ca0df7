"""Feeds the pool and the drift figures from what a worker has tagged, in its spare time."""

import random
import time
from collections import Counter
from itertools import chain
from typing import NamedTuple

from tagtide.chain.document import Document
from tagtide.redis.server import Server
from tagtide.runtime.hooks import WorkerHook
from tagtide.store.pool import Bounds, add_to_pool
from tagtide.store.traffic import WINDOW, Sums, add_traffic
from tagtide.transport.delivery import Receipt, Tagged

_BUSY_SHARE = 0.03  # of a busy worker's time goes to writing
_SHORTEST_GAP_SECONDS = 0.2
_IDLE_SECONDS = 0.5
_WRITE_DOCUMENTS = 1000
_WRITE_BYTES = 1 << 20
_OLDEST, _NEWEST = 0, -1


class _Part(NamedTuple):
    documents: list[Document]
    size: int  # of their entries, in bytes


class PoolKeeper(WorkerHook):
    """Holds up to a pool's worth back while busy, so a stream that fits the pool is kept whole."""

    def __init__(self, store: Server, bounds: Bounds) -> None:
        self._store, self._bounds = store, bounds
        self._waiting: list[_Part] = []
        self._documents = self._bytes = 0
        self._busy_at = self._write_at = 0.0

    def committed(self, tagged: Tagged, receipt: Receipt) -> None:
        size = sum(map(len, chain.from_iterable(tagged.batch.fields)))
        self._hold(_Part(_with_words(tagged), size))
        self._busy_at = time.monotonic()
        if self._busy_at >= self._write_at:
            self._write(_NEWEST)
            spent = time.monotonic() - self._busy_at
            self._write_at = self._busy_at + max(spent / _BUSY_SHARE, _SHORTEST_GAP_SECONDS)

    def tick(self) -> None:
        if time.monotonic() - self._busy_at >= _IDLE_SECONDS:
            self.close()

    def close(self) -> None:
        while self._waiting:
            self._write(_OLDEST)

    def _hold(self, part: _Part) -> None:
        while self._waiting and (
            self._documents >= self._bounds.documents or self._bytes >= self._bounds.bytes
        ):
            self._take(random.randrange(len(self._waiting)))
        self._waiting.append(part)
        self._documents += len(part.documents)
        self._bytes += part.size

    def _write(self, end: int) -> None:
        documents: list[Document] = []
        size = 0
        while self._waiting and len(documents) < _WRITE_DOCUMENTS and size < _WRITE_BYTES:
            part = self._take(end)
            documents += part.documents
            size += part.size
        if documents:
            add_to_pool(self._store, documents, self._bounds)

    def _take(self, index: int) -> _Part:
        part = self._waiting.pop(index)
        self._documents -= len(part.documents)
        self._bytes -= part.size
        return part


def _with_words(tagged: Tagged) -> list[Document]:
    """A document of unknown words alone is worth keeping: it may be of a new topic."""
    documents = tagged.batch.documents
    if tagged.scores.all():
        return documents
    worth = (tagged.scores > 0) | (tagged.unknown_share > 0)
    return [document for document, kept in zip(documents, worth.tolist(), strict=True) if kept]


class TrafficCounter(WorkerHook):
    """Sends the last full window apart from the rest, so that "recent" is so at any speed."""

    def __init__(self, store: Server) -> None:
        self._store, self._model = store, ""
        self._older, self._full, self._filling = Sums(), Sums(), Sums()

    def committed(self, tagged: Tagged, receipt: Receipt) -> None:
        if tagged.model != self._model:
            self.tick()
            self._model = tagged.model
        scores, unknown = float(tagged.scores.sum()), float(tagged.unknown_share.sum())
        self._filling.absorb(Sums(len(tagged.labels), scores, unknown, Counter(tagged.likeliest)))
        if self._filling.documents >= WINDOW:
            self._older.absorb(self._full)
            self._full, self._filling = self._filling, Sums()

    def tick(self) -> None:
        waiting = self._older, self._full, self._filling
        self._older, self._full, self._filling = Sums(), Sums(), Sums()
        for sums in waiting:
            if sums.documents:
                add_traffic(self._store, self._model, sums)

    def close(self) -> None:
        self.tick()
