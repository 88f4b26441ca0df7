"""Large values, in parts small enough not to hold the server up, and named by their content."""

import hashlib
from collections.abc import Iterable

import msgspec

from tagtide.errors import ModelFileError
from tagtide.redis.server import Server
from tagtide.store.lease import Lease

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
        lease.write("HSET", _key(lease.server), name, data[start : start + _PART_BYTES])
    return blob


def read_blob(server: Server, blob: Blob) -> bytes:
    data = b"".join(server.call("HGET", _key(server), name) or b"" for name in blob.fields)
    if _digest(data) != blob.digest:
        raise ModelFileError(f"its data in {_key(server)} is missing or damaged")
    return data


def sweep_blobs(lease: Lease, keep: Iterable[Blob]) -> None:
    kept = {name.encode() for blob in keep for name in blob.fields}
    for name in set(lease.server.call("HKEYS", _key(lease.server))) - kept:
        lease.write("HDEL", _key(lease.server), name)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _key(server: Server) -> str:
    return server.keys.named("models:data")
