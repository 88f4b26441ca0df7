"""Publishes each of a producer's items once, by a record of their keys on the server."""

from collections.abc import Iterable

from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.transport.entries import Fields
from tagtide.transport.room import attempts_with_room


def publish_once(server: Server, record: str, entries: Iterable[tuple[bytes, Fields]]) -> int:
    """How many were new."""
    if server.private:
        next(attempts_with_room(server))
    command = ("EVAL", script("once"), 2, server.keys.input, record)
    return sum(server.call(*command, key, *fields) for key, fields in entries)


def forget_unseen(server: Server, record: str, seconds: float) -> None:
    while server.call("EVAL", script("unseen"), 1, record, seconds):
        pass
