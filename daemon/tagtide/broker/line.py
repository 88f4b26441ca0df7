"""A connection of its own, on which replies can be collected long after they were asked for."""

from typing import Any

from tagtide.broker.server import Server


class Line:
    def __init__(self, server: Server) -> None:
        self._pool = server.client.connection_pool
        self._connection: Any = None
        self.waiting = 0  # replies

    def send(self, *command: Any, times: int = 1) -> None:
        if self._connection is None:
            self._connection = self._pool.get_connection()
        packed = b"".join(self._connection.pack_command(*command))
        self._connection.send_packed_command([packed * times])
        self.waiting += times

    def receive(self) -> Any:
        self.waiting -= 1
        return self._connection.read_response()

    def hang_up(self) -> None:
        if self._connection is not None:
            self._connection.disconnect()
            self._pool.release(self._connection)
        self._connection, self.waiting = None, 0
