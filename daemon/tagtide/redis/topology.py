"""Connections that find the primary which holds our keys, and leave one that has stepped down.

All of a stream's keys share one slot, so a plain client to that slot's owner is enough.
"""

import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import redis
from redis.connection import AbstractConnection
from redis.crc import key_slot
from redis.exceptions import AuthenticationError, MovedError, ReadOnlyError

from tagtide.redis.address import Node

Ask = Callable[..., Any]  # ask(node, *command) sends one command to one node


class Locator:
    """Asks each node that it knows, in turn, where the primary is."""

    def __init__(self, nodes: list[Node], ask: Ask) -> None:
        self._nodes = list(nodes)
        self._ask = ask

    def primary(self) -> Node:
        *others, last = self._nodes
        for node in others:
            try:
                return self._primary_according_to(node)
            except AuthenticationError:
                raise
            except (redis.ConnectionError, redis.TimeoutError):
                self._nodes = [*(other for other in self._nodes if other != node), node]
        return self._primary_according_to(last)

    def _primary_according_to(self, node: Node) -> Node:
        raise NotImplementedError


class SentinelLocator(Locator):
    def __init__(self, nodes: list[Node], ask: Ask, service: str) -> None:
        super().__init__(nodes, ask)
        self._service = service

    def _primary_according_to(self, node: Node) -> Node:
        found = self._ask(node, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._service)
        if not found:
            raise redis.ConnectionError(f"Sentinel knows no service named {self._service!r}")
        return found[0].decode(), int(found[1])


class ClusterLocator(Locator):
    def __init__(self, nodes: list[Node], ask: Ask, key: str) -> None:
        super().__init__(nodes, ask)
        self._slot = key_slot(key.encode())

    def _primary_according_to(self, node: Node) -> Node:
        primary = None
        for first, last, *members in self._ask(node, "CLUSTER", "SLOTS"):
            # An empty host means the one that was asked.
            nodes = [(host.decode() if host else node[0], port) for host, port, *_ in members]
            self._nodes += [member for member in nodes if member not in self._nodes]
            if first <= self._slot <= last:
                primary = nodes[0]
        if primary is None:
            raise redis.ConnectionError(f"no node of the cluster serves slot {self._slot}")
        return primary


@dataclass
class Reign:
    """Shared by a client's connections: how often one has seen the primary step down."""

    number: int = 0


class Leaving(AbstractConnection):
    """Hangs up on a former primary. One that only reads would never learn of it by itself."""

    def __init__(self, reign: Reign, **options: Any) -> None:
        super().__init__(**options)
        self._reign, self._known = reign, reign.number

    def send_packed_command(self, *arguments: Any, **options: Any) -> None:
        if self._known != self._reign.number:
            self._known = self._reign.number
            self.disconnect()  # type: ignore[no-untyped-call]
        super().send_packed_command(*arguments, **options)  # type: ignore[no-untyped-call]

    def read_response(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().read_response(*arguments, **options)
        except redis.ResponseError as error:
            # Redis 6.2 wraps the errors of a script.
            if isinstance(error, MovedError | ReadOnlyError) or "READONLY" in str(error):
                self._reign.number += 1
            raise


class Local(Leaving, redis.UnixDomainSocketConnection):
    pass


class Following(Leaving, redis.Connection):
    """Looks the primary up each time it connects, unless one address always leads to it."""

    def __init__(self, locator: Locator | None = None, **options: Any) -> None:
        super().__init__(**options)
        self._locator = locator

    def _connect(self) -> socket.socket:
        if self._locator:
            self.host, self.port = self._locator.primary()
        connected: socket.socket = super()._connect()  # type: ignore[no-untyped-call]
        return connected


class FollowingWithTls(Following, redis.SSLConnection):
    pass
