"""Writes that happen together or not at all, and only if what they were based on still holds."""

from typing import Any

import msgspec

from tagtide.redis.scripts import script
from tagtide.redis.server import Server


class Transaction:
    """Keys go by their last part, as in `Keys.named`."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._keys: dict[str, int] = {}
        self._guards: list[tuple[int, str, str]] = []
        self._commands: list[Any] = []

    def expect(self, key: str, field: str, value: str) -> "Transaction":
        """With no field, of a string. An empty value expects that there is none."""
        self._guards.append((self._number(key), field, value))
        return self

    def do(self, command: str, key: str, *arguments: Any) -> "Transaction":
        self._commands += [len(arguments), command, self._number(key), *arguments]
        return self

    def even_if_full(self, hash_key: str) -> "Transaction":
        """A script that has begun to write may go on when the server is at maxmemory."""
        return self.do("HDEL", hash_key, "")

    def commit(self) -> bool:
        """Whether all that was expected held."""
        keys = list(map(self.server.keys.named, self._keys))
        given = *keys, msgspec.json.encode(self._guards), *self._commands
        return bool(self.server.call("EVAL", script("transact"), len(keys), *given))

    def _number(self, key: str) -> int:
        return self._keys.setdefault(key, len(self._keys) + 1)
