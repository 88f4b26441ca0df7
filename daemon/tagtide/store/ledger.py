"""The one way to change labels and topics: work on what is stored, and commit if it still is."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

import msgspec

from tagtide.chain.document import Document
from tagtide.redis.server import Server
from tagtide.store.journal import note_changes
from tagtide.store.records import (
    BEGINNING,
    HISTORY,
    LABELS,
    STANDING,
    TEXTS,
    Label,
    decode,
    values_of,
)
from tagtide.store.standing import read_standing
from tagtide.store.topics import Topic, read_topics, write_topics
from tagtide.store.transaction import Transaction
from tagtide.store.writing import claim_format, write_label
from tagtide.transport.entries import ordinal
from tagtide.transport.inspection import server_time

T = TypeVar("T")

CHANGES_KEPT = 20


class Change(msgspec.Struct, kw_only=True):
    """Something that can be undone, in any number of commits."""

    what: str
    id: str = ""  # a position, given at its first commit
    at: float = 0.0
    labels: int = 0  # how many it changed
    topics: dict[int, Topic] = {}  # as they were


class Earlier(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """What one change did to one label."""

    before: Label | None
    after: Label | None
    document: Document | None = None  # if it was taken away


def list_changes(store: Server) -> list[Change]:
    """Newest first."""
    changes = [decode(each, Change) for each in store.call("HVALS", store.keys.named(HISTORY))]
    return sorted(changes, key=lambda change: ordinal(change.id), reverse=True)


def earlier_key(change: Change) -> str:
    return f"{HISTORY}:{change.id}"


def edit(store: Server, work: Callable[["Ledger"], T], change: Change | None = None) -> T:
    """Do `work` again until no other process has come between. `change` records it for undoing."""
    while True:
        ledger = Ledger(store)
        result = work(ledger)
        if ledger.commit(change):
            return result


class Ledger:
    def __init__(self, store: Server) -> None:
        self.store, self.standing = store, read_standing(store)
        self.topics, self.now = read_topics(store), server_time(store)
        self.transaction = Transaction(store)
        self._topics_before = dict(self.topics.records)
        self._labels: dict[int, Label | None] = {}
        self._earlier: dict[int, Earlier] = {}
        self._position = self.standing.labels

    def fetch(self, keys: Sequence[int]) -> None:
        for key, data in zip(keys, values_of(self.store, LABELS, keys), strict=True):
            self._labels.setdefault(key, decode(data, Label) if data else None)

    def __getitem__(self, key: int) -> Label | None:
        return self._labels[key]

    def advance(self) -> str:
        """The next position. It follows the clock, so none is used again after data is lost."""
        milliseconds, count = ordinal(self._position)
        self._position = "{}-{}".format(*max((milliseconds, count + 1), (int(self.now * 1000), 0)))
        return self._position

    def put(self, key: int, label: Label | None, document: Document | None) -> None:
        """None takes the label away. One with no position gets the next."""
        position, before = self.advance(), self[key]
        if label and label.position == BEGINNING:
            label = msgspec.structs.replace(label, position=position)
        self._labels[key] = write_label(self.transaction, key, before, label, document, position)
        first = self._earlier[key].before if key in self._earlier else before
        self._earlier[key] = Earlier(first, self[key], None if label else document)

    def lacks_text(self, key: int) -> bool:
        """Whether the label's document was deleted from the server by hand."""
        texts = self.store.keys.named(TEXTS)
        return self._texts_are_missing and not self.store.call("HEXISTS", texts, key)

    @cached_property
    def _texts_are_missing(self) -> bool:
        labels, texts = (self.store.call("HLEN", self.store.keys.named(k)) for k in (LABELS, TEXTS))
        return bool(texts < labels)

    def commit(self, change: Change | None) -> bool:
        writes, standing = self.transaction, self.standing
        writes.expect(STANDING, "format", standing.format)
        writes.expect(STANDING, "topics", standing.topics)
        writes.expect(STANDING, "labels", "" if standing.labels == BEGINNING else standing.labels)
        retopiced = self.topics.records != self._topics_before
        recorded = change and (self._earlier or retopiced) and self._record(change)
        if retopiced:
            write_topics(writes, self.topics)
        if self._position != standing.labels:
            writes.do("HSET", STANDING, "labels", self._position)
            note_changes(writes, standing.labels, self._position, self._earlier)
        if not standing.format and (retopiced or self._position != standing.labels):
            claim_format(writes)
        if not writes.commit():
            return False
        if change and recorded:
            change.id, change.at = recorded.id, recorded.at
            change.labels, change.topics = recorded.labels, recorded.topics
        return True

    def _record(self, change: Change) -> Change:
        now = self.topics.records
        before = {n: self._topics_before.get(n) or self.topics.unmade(n) for n in now}
        topics = {number: topic for number, topic in before.items() if topic != now[number]}
        record = msgspec.structs.replace(
            change, labels=change.labels + len(self._earlier), topics=topics | change.topics
        )
        if not record.id:
            kept = list_changes(self.store)
            newest = ordinal(kept[0].id)[0] if kept else 0
            record.id, record.at = f"{max(int(self.now * 1000), newest + 1)}-0", self.now
            for old in kept[CHANGES_KEPT - 1 :]:
                self.transaction.do("HDEL", HISTORY, old.id).do("DEL", earlier_key(old))
        for key, earlier in self._earlier.items():
            self.transaction.do("HSETNX", earlier_key(record), key, msgspec.json.encode(earlier))
        self.transaction.do("HSET", HISTORY, record.id, msgspec.json.encode(record))
        return record
