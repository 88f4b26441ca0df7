"""Giving labels, taking them back, and undoing. A document's latest label wins."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from tagtide.chain.document import AUDIT, CORRECTION, EXAMPLE, Document
from tagtide.chain.fitted import pieces
from tagtide.chain.identity import fingerprints
from tagtide.progress import track
from tagtide.redis.server import Server
from tagtide.store.ledger import Change, Earlier, Ledger, earlier_key, edit, list_changes
from tagtide.store.records import (
    BEGINNING,
    FORGOTTEN,
    HISTORY,
    LABELS,
    TEXTS,
    Label,
    decode,
    values_of,
    whole_hash,
)
from tagtide.store.topics import parts_of

Key = TypeVar("Key")

_PAGE = 500


class Stored(NamedTuple):
    new: int = 0
    replaced: int = 0
    unchanged: int = 0
    dead: int = 0

    def plus(self, other: "Stored") -> "Stored":
        return Stored(*map(sum, zip(self, other, strict=True)))


def store_labels(
    store: Server,
    documents: Sequence[Document],
    change: Change | None = None,
    then: Callable[[Ledger, Sequence[Document]], None] = lambda *_: None,
) -> Stored:
    """`then` adds to the transaction in which some of the documents are stored."""
    for topic in {topic for document in documents for topic in document.topics}:
        parts_of(topic)  # a bad one is refused before any is stored

    def work(ledger: Ledger, piece: Sequence[Document]) -> Stored:
        stored = give(ledger, piece)
        then(ledger, piece)
        return stored

    # The last label of each, or storing a file twice would change its disputed ones back and forth.
    latest = list(dict(zip(fingerprints(documents).tolist(), documents, strict=True)).values())
    stored = Stored(unchanged=len(documents) - len(latest))
    for piece in track(list(pieces(latest)), "Storing"):
        stored = stored.plus(edit(store, partial(work, piece=piece), change))
    return stored


def give(ledger: Ledger, documents: Sequence[Document]) -> Stored:
    keys, topics = fingerprints(documents).tolist(), ledger.topics
    numbers = {name: topics.ensure(name) for d in documents for name in d.topics}
    ledger.fetch(keys)
    new = replaced = 0
    for key, document in zip(keys, documents, strict=True):
        before = ledger[key]
        label = Label(
            tuple(dict.fromkeys(numbers[name] for name in document.topics)),
            document.given,
            document.given_at or ledger.now,
            document.source,
            pool_added=ledger.standing.pool_added,
        )
        said = topics.paths(before.topics) if before else ()
        differs = set(said) != set(topics.paths(label.topics))
        new, replaced = new + (not said), replaced + bool(said and differs)
        if before and said:
            label = _succeeding(before, label, differs)
        if label is not before or ledger.lacks_text(key):
            ledger.put(key, label, document)
            ledger.transaction.do("HDEL", FORGOTTEN, key)
    return Stored(new, replaced, len(documents) - new - replaced)


def _succeeding(before: Label, label: Label, differs: bool) -> Label:
    """An audit stays one, since it was drawn at random whatever its topic turns out to be."""
    ways = {before.given, label.given, CORRECTION if differs else EXAMPLE}
    given = next(way for way in (AUDIT, CORRECTION, EXAMPLE) if way in ways)
    if given == before.given and not differs:
        return before
    label = replace(label, given=given, source=label.source or before.source)
    if before.given == AUDIT:
        label = replace(label, at=before.at, pool_added=before.pool_added)
    return replace(label, position=BEGINNING if differs else before.position)


def take_back(store: Server, keys: Sequence[int], change: Change | None = None) -> int:
    """Returns how many of them had a label."""

    def work(ledger: Ledger, page: Sequence[int]) -> int:
        ledger.fetch(page)
        held = [key for key in page if ledger[key]]
        for key, text in zip(held, values_of(store, TEXTS, held), strict=True):
            ledger.put(key, None, decode(text, Document) if text else None)
        return len(held)

    return sum(edit(store, partial(work, page=page), change) for page in pages(keys))


def undo(store: Server, change: Change) -> int:
    """Returns how many labels it left alone, since people have changed them again."""
    earlier = {
        int(key): decode(data, Earlier)
        for key, data in whole_hash(store, earlier_key(change)).items()
    }

    def restore_labels(ledger: Ledger, page: Sequence[int]) -> int:
        ledger.fetch(page)
        untouched = [key for key in page if _same(ledger[key], earlier[key].after)]
        for key in untouched:
            ledger.put(key, earlier[key].before, earlier[key].document)
        for key in page:  # so that an undo which is cut short goes on from here
            ledger.transaction.do("HDEL", earlier_key(change), key)
        return len(page) - len(untouched)

    def restore_topics(ledger: Ledger) -> None:
        ledger.topics.restore(change.topics)
        ledger.transaction.do("HDEL", HISTORY, change.id)

    parts = track(pages(list(earlier)), "Undoing")
    left = sum(edit(store, partial(restore_labels, page=page)) for page in parts)
    edit(store, restore_topics)
    return left


def ever_labelled(store: Server, keys: Sequence[int]) -> set[int]:
    """Those that have a label, or had one that an undo would bring back."""
    holders = LABELS, *map(earlier_key, list_changes(store))
    pairs = (zip(keys, values_of(store, holder, keys), strict=True) for holder in holders)
    return {key for each in pairs for key, record in each if record}


def _same(label: Label | None, other: Label | None) -> bool:
    return (label and replace(label, override="")) == (other and replace(other, override=""))


def pages(keys: Sequence[Key]) -> list[Sequence[Key]]:
    keys = list(dict.fromkeys(keys))
    return [keys[first : first + _PAGE] for first in range(0, len(keys), _PAGE)]
