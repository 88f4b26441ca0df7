"""The pool: distinct documents from the stream, bounded in count and in bytes."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from tagtide.chain.document import Document
from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.store.records import FORGOTTEN, POOL, STANDING, decode, whole_hash

_LARGEST_SHARE = 16  # one document may take this part of the pool's bytes


class Bounds(NamedTuple):
    documents: int
    bytes: int


def add_to_pool(store: Server, documents: Sequence[Document], bounds: Bounds) -> None:
    from tagtide.chain.identity import fingerprints  # it loads compiled code

    records = zip(
        fingerprints(documents).tolist(), map(msgspec.json.encode, documents), strict=True
    )
    largest = bounds.bytes // _LARGEST_SHARE
    values = [value for record in records if len(record[1]) <= largest for value in record]
    keys = map(store.keys.named, (STANDING, POOL, FORGOTTEN))
    store.call("EVAL", script("pool"), 3, *keys, *bounds, *values)


def read_pool(store: Server) -> dict[int, Document]:
    """By fingerprint, in an order that depends only on what it holds."""
    found = whole_hash(store, POOL)
    return {int(key): decode(found[key], Document) for key in sorted(found)}


def pool_size(store: Server) -> int:
    return int(store.call("HLEN", store.keys.named(POOL)))


def pool_keys(store: Server) -> set[int]:
    return set(map(int, store.call("HKEYS", store.keys.named(POOL))))
