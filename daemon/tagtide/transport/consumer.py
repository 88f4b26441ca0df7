"""One member of the consumer group: what it reads next, and how it commits."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tagtide.errors import ServerError
from tagtide.redis.scripts import script
from tagtide.redis.server import BLOCK_SECONDS, Server
from tagtide.transport.commit import commit_command
from tagtide.transport.delivery import Delivery, Receipt, Tagged
from tagtide.transport.entries import Layout
from tagtide.transport.line import Line

_STEP = 8  # entries read before their size is known: the most that a batch can overshoot by
_QUIET_MILLISECONDS = int(1500 * BLOCK_SECONDS)  # longer than a live consumer's blocking read


def join_group(server: Server, at_end: bool = False) -> bool:
    """Create the group if it is missing, unless entries have tags already. True if it is new."""
    keys, start = server.keys, "$" if at_end else "0"
    last = server.call("EVAL", script("join"), 2, keys.input, keys.labels, keys.group, start)
    if isinstance(last, bytes):
        raise ServerError(
            f"the consumer group {keys.group} of {keys.input} was destroyed, and a new one would "
            f"label entries twice; run XGROUP CREATE {keys.input} {keys.group} {last.decode()} "
            "to go on after the last label, or the same with 0 to tag the whole stream again"
        )
    return bool(last)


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
        self.reads, self._commits = Line(server), Line(server)
        self._reclaimed: list[Any] = []
        self._awaited = 0  # the count of the blocking read that is under way, if one is
        self._unconfirmed: Tagged | None = None
        self._joined = False
        self._backlog = True
        self._reclaim_at = 0.0

    @property
    def holds_more(self) -> bool:
        """Whether a batch has been asked for, and not yet read."""
        return self.reads.waiting or bool(self._reclaimed)

    @property
    def is_settled(self) -> bool:
        """Whether everything left over from the last `reset` has been committed."""
        return self._reclaim_at > 0

    def ask(self, count: int, wait: bool = True) -> None:
        """Ask for the next batch, if that has not been done, without waiting for it."""
        if self.holds_more:
            return
        self.confirm()
        self._join()
        if self._reclaim_is_due() and (reclaimed := self._reclaim(count)):
            self._reclaimed = reclaimed
        elif wait and not self._backlog:
            self._wait_for_entries(min(count, _STEP))
        else:
            self._ask_for_entries(count)

    def read(self, count: int, wait: bool = True, ahead: bool = True) -> Delivery:
        """The next batch: empty if nothing came, at once or within about a second."""
        self.ask(count, wait)
        if self._reclaimed:
            batch = Delivery.of(self._reclaimed, self._layout)
            batch.redelivered, self._reclaimed = True, []
            return batch
        reply = self.reads.receive()
        if self._awaited:
            entries = reply[0][1] if reply else []
            self._backlog = len(entries) == self._awaited
        else:
            self._backlog, entries = reply
            if self._backlog and ahead and not self._reclaim_is_due():
                self._ask_for_entries(count)
        return Delivery.of(entries, self._layout)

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
        self.reads.hang_up()
        self._commits.hang_up()
        self._server.client.connection_pool.disconnect(inuse_connections=False)
        self._reclaimed = []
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
        self._awaited = 0
        self.reads.send(*self._taking("read", count), _STEP)

    def _taking(self, name: str, count: int) -> tuple[Any, ...]:
        key, size = self._server.keys.input, self._limits.batch_bytes
        return "EVAL", script(name), 1, key, self._group, self._name, count, size

    def _wait_for_entries(self, count: int) -> None:
        self._awaited = count
        self.reads.send(
            *("XREADGROUP", "GROUP", self._group, self._name, "COUNT", count),
            *("BLOCK", int(BLOCK_SECONDS * 1000), "STREAMS", self._server.keys.input, ">"),
        )
