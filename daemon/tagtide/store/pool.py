"""The pool: distinct unlabeled documents, bounded in count and in bytes."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.store.standing import decode, pool_key, standing_key

_LARGEST_SHARE = 16  # one document may take this part of the pool's bytes
_PAGE = 500


class Bounds(NamedTuple):
    documents: int
    bytes: int


def add_to_pool(server: Server, documents: Sequence[Document], bounds: Bounds) -> None:
    # Fingerprints may change with a release. A round drops the few duplicates that this lets in.
    records = zip(
        fingerprints(documents).tolist(), map(msgspec.json.encode, documents), strict=True
    )
    largest = bounds.bytes // _LARGEST_SHARE
    values = [value for record in records if len(record[1]) <= largest for value in record]
    server.call("EVAL", script("pool"), 2, standing_key(server), pool_key(server), *bounds, *values)


def read_pool(server: Server) -> list[Document]:
    """In an order that depends only on what it holds."""
    found: dict[bytes, Document] = {}
    cursor = None
    while cursor != b"0":
        cursor, page = server.call("HSCAN", pool_key(server), cursor or 0, "COUNT", _PAGE)
        found.update(zip(page[::2], (decode(each, Document) for each in page[1::2]), strict=True))
    return [found[key] for key in sorted(found)]
