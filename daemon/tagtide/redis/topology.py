"""Connections that find the primary which holds our keys, under Sentinel or Cluster.

All of a stream's keys share one slot, so a plain client to that slot's owner is enough.
"""

import socket
from collections.abc import Callable
from typing import Any

import redis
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


class Fixed(Locator):
    """One address, behind which a managed service may put another server."""

    def _primary_according_to(self, node: Node) -> Node:
        return node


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


class Following(redis.Connection):
    """Looks the primary up each time it connects, and hangs up on one that has stepped down."""

    def __init__(self, locator: Locator, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        self._locator = locator

    def _connect(self) -> socket.socket:
        self.host, self.port = self._locator.primary()
        connected: socket.socket = super()._connect()  # type: ignore[no-untyped-call]
        return connected

    def read_response(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().read_response(*arguments, **options)
        except (MovedError, ReadOnlyError):
            self.disconnect()  # type: ignore[no-untyped-call]
            raise


class FollowingWithTls(Following, redis.SSLConnection):
    pass
