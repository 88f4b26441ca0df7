"""Large values, in parts small enough not to hold the server up, and named by their content."""

import hashlib
import zlib
from collections.abc import Iterable
from typing import TypeVar

import msgspec

from tagtide.errors import ModelFileError
from tagtide.redis.server import Server
from tagtide.store.lease import Lease
from tagtide.store.records import decode

T = TypeVar("T")

_DATA = "models:data"
_PART_BYTES = 1 << 20


class Blob(msgspec.Struct, frozen=True):
    digest: str
    size: int
    parts: int

    @property
    def fields(self) -> list[str]:
        return [f"{self.digest}:{part}" for part in range(self.parts)]


def write_blob(lease: Lease, data: bytes) -> Blob:
    """Nothing reads it until a record names it, so a writer may die at any moment."""
    starts = range(0, len(data), _PART_BYTES)
    blob = Blob(_digest(data), len(data), len(starts))
    for name, start in zip(blob.fields, starts, strict=True):
        lease.write("HSET", _DATA, name, data[start : start + _PART_BYTES])
    return blob


def read_blob(store: Server, blob: Blob) -> bytes:
    key = store.keys.named(_DATA)
    data = b"".join(store.call("HGET", key, name) or b"" for name in blob.fields)
    if _digest(data) != blob.digest:
        raise ModelFileError(f"its data in {key} is missing or damaged")
    return data


def write_packed(lease: Lease, value: object) -> Blob:
    return write_blob(lease, zlib.compress(msgspec.json.encode(value), 1))


def read_packed(store: Server, blob: Blob, kind: type[T]) -> T:
    return decode(zlib.decompress(read_blob(store, blob)), kind)


def sweep_blobs(lease: Lease, keep: Iterable[Blob]) -> None:
    kept = {name.encode() for blob in keep for name in blob.fields}
    for name in set(lease.store.call("HKEYS", lease.store.keys.named(_DATA))) - kept:
        lease.write("HDEL", _DATA, name)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
