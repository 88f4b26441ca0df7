"""Writing to a stream and reading one, outside any group."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from redis.exceptions import OutOfMemoryError

from tagtide.chain.document import Document
from tagtide.errors import DocumentError
from tagtide.redis.server import BLOCK_SECONDS, RedisError, Server, is_outage
from tagtide.transport.delivery import StreamEntry
from tagtide.transport.entries import Fields, Layout
from tagtide.transport.room import attempts_with_room

_PIPELINE_COUNT = 1000
_PIPELINE_BYTES = 1 << 20
_PAGE = 32  # entries, any of which may be huge
_SAMPLED_AT_EACH_END = 16
_SAMPLED_AHEAD = 1000


def publish(server: Server, key: str, entries: Iterable[Fields]) -> Iterator[str]:
    """Add the entries, many to a round trip, and yield the ID of each."""
    batch: list[Fields] = []
    size = 0
    for fields in entries:
        batch.append(fields)
        size += sum(map(len, fields))
        if len(batch) >= _PIPELINE_COUNT or size >= _PIPELINE_BYTES:
            yield from _send(server, key, batch)
            batch, size = [], 0
    yield from _send(server, key, batch) if batch else ()


def _send(server: Server, key: str, batch: list[Fields]) -> Iterator[str]:
    """The private server is offered again what it had no room for."""
    replies: list[Any] = [OutOfMemoryError()] * len(batch)
    for _ in attempts_with_room(server) if server.private else range(1):
        rows = [row for row, reply in enumerate(replies) if isinstance(reply, OutOfMemoryError)]
        pipeline: Any = server.client.pipeline(transaction=False)
        for row in rows:
            pipeline.execute_command("XADD", key, "*", *batch[row])
        for row, reply in zip(rows, pipeline.execute(raise_on_error=False), strict=True):
            replies[row] = reply
        if not any(isinstance(reply, OutOfMemoryError) for reply in replies):
            break
    for reply in replies:
        if isinstance(reply, Exception):
            raise reply  # redis-py would quote the document in its message
        yield reply.decode()


def scan(server: Server, key: str, last: int | None = None) -> Iterator[StreamEntry]:
    """The entries that exist now, or the `last` of them, oldest first."""
    return _scan_after(server, key, _position_before(server, key, last))


def sample_documents(server: Server, layout: Layout, after: str) -> Iterator[Document]:
    """The input's newest and oldest by turns, then those that follow `after`."""
    key, count = server.keys.input, ("COUNT", _SAMPLED_AT_EACH_END)
    newest = _entries(server.call("XREVRANGE", key, "+", "-", *count))
    oldest = _entries(server.call("XRANGE", key, "-", "+", *count))
    ahead = islice(_scan_after(server, key, after), _SAMPLED_AHEAD)
    for entry in chain(*zip(newest, oldest, strict=False), ahead):
        with suppress(DocumentError):
            yield layout.read(entry.fields, entry.source)[0]


def _scan_after(server: Server, key: str, after: str) -> Iterator[StreamEntry]:
    end = last_id(server, key)
    while after != end and (
        page := _entries(server.call("XRANGE", key, f"({after}", end, "COUNT", _PAGE))
    ):
        yield from page
        after = page[-1].source


def pages_from(
    server: Server, key: str, last: int | None, follow: bool
) -> Iterator[list[StreamEntry]]:
    """Entries, from the `last` that exist now. To follow is to wait for more, through outages."""
    after = _position_before(server, key, last)
    block = ("BLOCK", int(BLOCK_SECONDS * 1000)) if follow else ()
    while True:
        try:
            reply = server.call("XREAD", "COUNT", _PIPELINE_COUNT, *block, "STREAMS", key, after)
        except RedisError as error:
            if not (follow and is_outage(error)):
                raise
            time.sleep(BLOCK_SECONDS)
            continue
        if reply:
            page = _entries(reply[0][1])
            after = page[-1].source
            yield page
        elif not follow:
            return


def last_id(server: Server, key: str) -> str:
    return _position_before(server, key, 0)


def _position_before(server: Server, key: str, last: int | None) -> str:
    found = [] if last is None else server.call("XREVRANGE", key, "+", "-", "COUNT", last + 1)
    position: str = found[-1][0].decode() if len(found) > (last or 0) else "0-0"
    return position


def _entries(reply: list[Any]) -> list[StreamEntry]:
    return [StreamEntry(source.decode(), fields) for source, fields in reply]
