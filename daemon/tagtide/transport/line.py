"""Connections on which a reply can be collected long after it was asked for."""

import time
from collections.abc import Sequence
from multiprocessing.connection import wait
from typing import Any

import redis

from tagtide.redis.server import BLOCK_SECONDS, Server


class Line:
    def __init__(self, server: Server) -> None:
        self._pool = server.client.connection_pool
        self._connection: Any = None
        self._due_by = 0.0
        self._is_silent = False
        self.waiting = False

    def send(self, *command: Any) -> None:
        if self._connection is None:
            self._connection = self._pool.get_connection()
        self._connection.send_command(*command)
        self._due_by = time.monotonic() + (self._connection.socket_timeout or 0)
        self.waiting = True

    def receive(self) -> Any:
        self.waiting = False
        if self._is_silent:
            raise redis.TimeoutError("Timeout reading from the server")
        return self._connection.read_response()

    def hang_up(self) -> None:
        if self._connection is not None:
            self._connection.disconnect()
            self._pool.release(self._connection)
        self._connection, self.waiting, self._is_silent = None, False, False

    def fileno(self) -> int:
        return int(self._connection._sock.fileno())


def answered(lines: Sequence[Line], seconds: float = BLOCK_SECONDS) -> list[Line]:
    """Those that will not keep a reader waiting, as soon as there is one, or after `seconds`."""
    waiting: list[Any] = [line for line in lines if line.waiting]
    replied: list[Any] = wait(waiting, seconds if len(waiting) == len(lines) else 0)
    for line in waiting:
        line._is_silent = line not in replied and time.monotonic() > line._due_by
    return [line for line in lines if not line.waiting or line in replied or line._is_silent]
