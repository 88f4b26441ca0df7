"""The writes that keep a label, its text, the counts and the workers' overrides in step."""

import msgspec

from tagtide.chain.document import EXAMPLE, Document
from tagtide.store.records import COUNTS, FORMAT, LABELS, OVERRIDES, STANDING, TEXTS, Label, content
from tagtide.store.transaction import Transaction


def claim_format(transaction: Transaction) -> None:
    # Release 0.1.0 checks the format before it writes, but not as it writes. Its script begins
    # with this key as a hash, so a string there stops one that is already on its way.
    transaction.do("SET", "human:topics", "moved").do("HSET", STANDING, "format", FORMAT)


def write_label(
    transaction: Transaction,
    key: int,
    before: Label | None,
    after: Label | None,
    document: Document | None,
    position: str,
) -> Label | None:
    """Returns `after` as it is stored. A document that is stored already keeps its first copy."""
    if before:
        transaction.do("HINCRBY", COUNTS, before.topic_set, -1)
        if before.override:
            transaction.do("XDEL", OVERRIDES, before.override)
    if not after:
        transaction.do("HDEL", LABELS, key).do("HDEL", TEXTS, key)
        return None
    after = msgspec.structs.replace(after, override="" if after.given == EXAMPLE else position)
    if after.override:
        page = int(document is None or bool(document.html))
        fields = "key", key, "topics", after.topic_set, "page", page
        transaction.do("XADD", OVERRIDES, position, *fields)
    if document:
        transaction.do("HSETNX", TEXTS, key, content(document))
    transaction.do("HSET", LABELS, key, msgspec.json.encode(after))
    transaction.do("HINCRBY", COUNTS, after.topic_set, 1)
    return after
