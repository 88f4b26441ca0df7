"""Erasing documents from all that is stored.

One transaction takes a document out of the labels, their history and the pool, and notes that
the rest is owed. Whoever next holds the lease finishes it, if this process is killed.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.errors import ModelFileError
from tagtide.redis.server import Server
from tagtide.store.blobs import write_packed
from tagtide.store.inputs import applied_up_to, documents_in
from tagtide.store.labelling import pages
from tagtide.store.lease import Lease
from tagtide.store.ledger import Ledger, earlier_key, edit, list_changes
from tagtide.store.memory import drop_memories
from tagtide.store.models import taught_pool
from tagtide.store.outbox import relay
from tagtide.store.records import (
    FORGOTTEN,
    POOL,
    STANDING,
    VERSIONS,
    entries_after,
    values_of,
    whole_hash,
)
from tagtide.store.versions import list_versions, sweep
from tagtide.transport.entries import Fields, Layout, ordinal


def begin_erasure(store: Server, keys: Sequence[int], sources: Sequence[str]) -> int:
    """Returns how many had a label. `sources` find dead letters that hold no readable text."""

    def work(ledger: Ledger, page: Sequence[int]) -> int:
        writes = ledger.transaction.even_if_full(STANDING)
        ledger.fetch(page)
        labelled = [key for key in page if ledger[key]]
        for key in labelled:
            ledger.put(key, None, None)
        for name in (*page, *sources):
            writes.do("HSET", FORGOTTEN, name, "")
        for holder in (POOL, *map(earlier_key, list_changes(store))):
            writes.do("HDEL", holder, "", *page)
        pooled = sum(len(record or b"") for record in values_of(store, POOL, page))
        writes.do("HINCRBY", STANDING, "pool_bytes", -pooled)
        writes.do("HDEL", STANDING, "counts").do("HSET", STANDING, "forgetting", 1)
        ledger.advance()  # so that the next round trains a model without them
        return len(labelled)

    return sum(edit(store, partial(work, page=page)) for page in pages(keys) or [[]])


def finish_erasure(lease: Lease, streams: Sequence[Server], layout: Layout) -> None:
    store = lease.store
    forgotten = set(whole_hash(store, FORGOTTEN))

    def is_forgotten(documents: Sequence[Document]) -> list[bool]:
        return [b"%d" % key in forgotten for key in fingerprints(documents).tolist()]

    for version in list_versions(store):
        with suppress(ModelFileError):
            pool = taught_pool(store, version)
            kept = [each for each, gone in zip(pool, is_forgotten(pool), strict=True) if not gone]
            if len(kept) < len(pool):
                record = msgspec.structs.replace(version, pool=write_packed(lease, kept))
                lease.write("HSET", VERSIONS, version.version, msgspec.json.encode(record))
    sweep(lease)
    drop_memories(lease, lambda key: b"%d" % key in forgotten)
    relay(store, patient=False)
    for stream in streams:
        for key, entry, fields in _letters_and_applied_feedback(stream):
            pairs = zip(fields[::2], fields[1::2], strict=True)
            named = any(name.endswith(b"source") and value in forgotten for name, value in pairs)
            if named or any(is_forgotten(documents_in(fields, layout))):
                stream.call("XDEL", stream.keys.named(key), entry)
    lease.write("HDEL", STANDING, "forgetting")


def _letters_and_applied_feedback(stream: Server) -> Iterator[tuple[str, str, Fields]]:
    applied = ordinal(applied_up_to(stream))
    for key in ("dead", "feedback"):
        for entry, fields in entries_after(stream, key, page=32):
            if key == "dead" or ordinal(entry) <= applied:
                yield key, entry, fields
