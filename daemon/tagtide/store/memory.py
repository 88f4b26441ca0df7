"""What a project's teachers keep between rounds, each under its own name."""

from collections.abc import Callable, Mapping

from tagtide.chain.brief import Memory
from tagtide.store.labelling import pages
from tagtide.store.lease import Lease
from tagtide.store.records import MEMORY, whole_hash


class StoredMemory(Memory):
    def __init__(self, lease: Lease, teacher: str) -> None:
        self._lease, self._prefix = lease, f"{teacher}:"
        fields = {name.decode(): value for name, value in whole_hash(lease.store, MEMORY).items()}
        own = (name for name in fields if name.startswith(self._prefix))
        super().__init__({name.removeprefix(self._prefix): fields[name] for name in own})

    def keep(self, entries: Mapping[str, bytes]) -> None:
        for page in pages(list(entries)):
            pairs = (part for key in page for part in (self._prefix + key, entries[key]))
            self._lease.write("HSET", MEMORY, *pairs)
        super().keep(entries)


def remembered(lease: Lease) -> dict[bytes, int]:
    """The entries that are about a document, with its fingerprint."""
    names = lease.store.call("HKEYS", lease.store.keys.named(MEMORY))
    return {name: int(key) for name in names if (key := name.partition(b":")[2]).isdigit()}


def drop_memories(lease: Lease, is_gone: Callable[[int], bool]) -> None:
    for page in pages([name for name, key in remembered(lease).items() if is_gone(key)]):
        lease.write("HDEL", MEMORY, *page)
