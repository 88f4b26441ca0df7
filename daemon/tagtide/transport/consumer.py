"""One member of the consumer group: what it reads next, and how it commits."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tagtide.errors import DocumentError, ServerError
from tagtide.redis.scripts import script
from tagtide.redis.server import BLOCK_SECONDS, Server
from tagtide.transport.commit import commit_command
from tagtide.transport.delivery import DeadLetter, Delivery, Receipt, Tagged
from tagtide.transport.entries import Layout

_STEP = 8  # entries read before their size is known: the most that a batch can overshoot by
_QUIET_MILLISECONDS = int(1500 * BLOCK_SECONDS)  # longer than a live consumer's blocking read
_TRIMMED = "the entry was trimmed or deleted from the stream before it was tagged"


def join_group(server: Server, at_end: bool = False) -> None:
    """Create the group if it is missing, unless entries of the stream have labels already."""
    keys, start = server.keys, "$" if at_end else "0"
    if last := server.call("EVAL", script("join"), 2, keys.input, keys.labels, keys.group, start):
        raise ServerError(
            f"the consumer group {keys.group} of {keys.input} was destroyed, and a new one would "
            f"label entries twice; run XGROUP CREATE {keys.input} {keys.group} {last.decode()} "
            "to go on after the last label, or the same with 0 to tag the whole stream again"
        )


@dataclass(frozen=True)
class Limits:
    batch_bytes: int
    claim_after: float


class Consumer:
    """Under load, the server reads the next batch and commits the last while this one is tagged.

    After any error, call `reset`: what was in flight is still pending, and is read again.
    """

    def __init__(
        self,
        server: Server,
        name: str,
        layout: Layout,
        limits: Limits,
        on_commit: Callable[[Tagged, Receipt], None],
    ) -> None:
        self._server, self._name, self._layout, self._limits = server, name, layout, limits
        self._group, self._on_commit = server.keys.group, on_commit
        self._reads, self._commits = _Line(server), _Line(server)
        self._unconfirmed: Tagged | None = None
        self._joined = False
        self._backlog = True
        self._reclaim_at = 0.0

    @property
    def holds_more(self) -> bool:
        """Whether a batch has been asked for ahead."""
        return self._reads.waiting

    @property
    def is_settled(self) -> bool:
        """Whether everything left over from the last `reset` has been committed."""
        return self._reclaim_at > 0

    def read(self, count: int, wait: bool = True, ahead: bool = True) -> Delivery:
        """The next batch: empty if nothing came, at once or within about a second."""
        if not self._reads.waiting:
            self.confirm()
            self._join()
            if self._reclaim_is_due() and (reclaimed := self._reclaim(count)):
                return self._unpack(reclaimed, redelivered=True)
            if wait and not self._backlog:
                return self._unpack(self._wait_for_entries(min(count, _STEP)))
            self._ask_for_entries(count)
        self._backlog, entries = self._reads.receive()
        if self._backlog and ahead and not self._reclaim_is_due():
            self._ask_for_entries(count)
        return self._unpack(entries)

    def commit(self, tagged: Tagged) -> None:
        """Send the results. The reply is collected by the next commit, or before the next wait."""
        self.confirm()
        self._commits.send(*commit_command(self._server.keys, tagged))
        self._unconfirmed = tagged

    def confirm(self) -> None:
        if tagged := self._unconfirmed:
            self._unconfirmed = None
            receipt = Receipt(*self._commits.receive())
            self._on_commit(tagged, receipt)

    def is_drained(self) -> bool:
        """After an empty read: whether no consumer holds anything either."""
        self.confirm()
        return not self._server.call("XPENDING", self._server.keys.input, self._group, "-", "+", 1)

    def leave(self) -> None:
        self.confirm()
        if self._joined:
            self._prune(leaving=self._name)

    def reset(self) -> None:
        self._reads.hang_up()
        self._commits.hang_up()
        self._server.client.connection_pool.disconnect(inuse_connections=False)
        self._unconfirmed, self._joined, self._backlog, self._reclaim_at = None, False, True, 0.0

    def _join(self) -> None:
        if not self._joined:
            # A group that vanishes mid-run went with its stream, so all that is there now is new.
            join_group(self._server)
            self._joined = True

    def _reclaim_is_due(self) -> bool:
        return time.monotonic() >= self._reclaim_at

    def _reclaim(self, count: int) -> list[Any]:
        idle = int(self._limits.claim_after * 1000)
        entries: list[Any] = self._server.call(*self._taking("reclaim", count), idle)
        if not entries:
            self._prune()
            self._reclaim_at = time.monotonic() + min(self._limits.claim_after / 2, 2.0)
        return entries

    def _prune(self, leaving: str = "") -> None:
        key = self._server.keys.input
        self._server.call(
            "EVAL", script("prune"), 1, key, self._group, _QUIET_MILLISECONDS, leaving
        )

    def _ask_for_entries(self, count: int) -> None:
        self._reads.send(*self._taking("read", count), _STEP)

    def _taking(self, name: str, count: int) -> tuple[Any, ...]:
        key, size = self._server.keys.input, self._limits.batch_bytes
        return "EVAL", script(name), 1, key, self._group, self._name, count, size

    def _wait_for_entries(self, count: int) -> list[Any]:
        self._reads.send(
            *("XREADGROUP", "GROUP", self._group, self._name, "COUNT", count),
            *("BLOCK", int(BLOCK_SECONDS * 1000), "STREAMS", self._server.keys.input, ">"),
        )
        reply = self._reads.receive()
        entries: list[Any] = reply[0][1] if reply else []
        self._backlog = len(entries) == count
        return entries

    def _unpack(self, entries: list[Any], redelivered: bool = False) -> Delivery:
        batch = Delivery(redelivered=redelivered)
        for entry_id, fields in entries:
            source = entry_id.decode()
            try:
                document, copied = self._layout.read(fields)
            except DocumentError as error:
                batch.dead.append(DeadLetter(source, str(error) if fields else _TRIMMED, fields))
                continue
            batch.sources.append(source)
            batch.documents.append(document)
            batch.fields.append(fields)
            if copied:
                batch.copied[source] = copied
        return batch


class _Line:
    """A connection of its own, on which a reply can be collected long after it was asked for."""

    def __init__(self, server: Server) -> None:
        self._pool = server.client.connection_pool
        self._connection: Any = None
        self.waiting = False

    def send(self, *command: Any) -> None:
        if self._connection is None:
            self._connection = self._pool.get_connection()
        self._connection.send_command(*command)
        self.waiting = True

    def receive(self) -> Any:
        self.waiting = False
        return self._connection.read_response()

    def hang_up(self) -> None:
        if self._connection is not None:
            self._connection.disconnect()
            self._pool.release(self._connection)
        self._connection, self.waiting = None, False
