"""Which labels the last commits changed, so that a copy in memory need not read them all again."""

from collections.abc import Collection

from tagtide.redis.server import Server
from tagtide.store.records import entries_after
from tagtide.store.transaction import Transaction

_JOURNAL = "human:journal"
_COMMITS_KEPT, _MOST_KEYS = 200, 100


def note_changes(writes: Transaction, before: str, after: str, keys: Collection[int]) -> None:
    """Between two positions. A large commit leaves a gap, which tells readers to start over."""
    if len(keys) <= _MOST_KEYS:
        fields = "from", before, "to", after, "keys", ",".join(map(str, keys))
        writes.do("XADD", _JOURNAL, "MAXLEN", _COMMITS_KEPT, "*", *fields)


def changed_between(store: Server, position: str, now: str) -> set[int] | None:
    """None if the journal cannot tell."""
    keys: set[int] = set()
    for _, (_, before, _, after, _, changed) in entries_after(store, _JOURNAL):
        if before.decode() == position != now:
            keys.update(map(int, filter(None, changed.split(b","))))
            position = after.decode()
    return keys if position == now else None
