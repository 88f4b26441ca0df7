"""Keeps the private server under its cap, for every stream and project that it holds."""

import logging
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tagtide.errors import ServerError
from tagtide.redis.embedded import memory_options
from tagtide.redis.keys import Keys
from tagtide.redis.server import FULL, Server
from tagtide.transport.entries import ordinal
from tagtide.transport.heartbeats import running_daemons
from tagtide.transport.inspection import inspect_storage, server_time
from tagtide.transport.trimming import AT_ONCE, trim_stream

# Shares of the cap.
_DROP_FROM, _DROP_TO, _NEARLY_FULL = 0.75, 0.70, 0.90
_KEPT_FOR_TAGS = 0.25  # or a backlog that fills the server would cost each tag as it is published

_FRESH_SECONDS = 0.001
_PATIENCE_SECONDS = 120
_DAEMON_START_SECONDS = 5  # one that has only just been started is not listed yet

_Place = tuple[Server, str]  # a stream's key, beside the keys that it belongs to


class Room(NamedTuple):
    input: int = 0  # the entries that were dropped
    tags: int = 0
    is_short: bool = False  # even so


def make_room(server: Server) -> Room:
    """Near the cap, drop the oldest input that every group has finished with, then old tags."""
    used, cap = _memory(server)
    if used < cap * _DROP_FROM:
        return Room()
    projects = _projects(server)
    inputs = [(each, each.keys.input) for each in projects]
    tags = [(each, key) for each in projects for key in (each.keys.labels, each.keys.revisions)]

    def is_crowded() -> bool:
        return _memory(server)[0] > cap * _DROP_TO

    def has_spare_tags() -> bool:
        sizes = (server.call("MEMORY", "USAGE", key) or 0 for _, key in tags)
        return is_crowded() and sum(sizes) > cap * _KEPT_FOR_TAGS

    step = min(max(cap >> 18, 100), AT_ONCE)  # entries: about a hundredth of the cap, as articles
    dropped = _drop(inputs, step, is_crowded), _drop(tags, step, has_spare_tags)
    return Room(*dropped, _memory(server)[0] > cap * _NEARLY_FULL)


def attempts_with_room(server: Server) -> Iterator[None]:
    """When a producer may write. It can be quicker than the daemon that finishes its entries."""
    began = time.monotonic()
    while True:
        room = make_room(server)
        if room.input or room.tags:
            message = "The private server is near server_memory: dropped %d old entries, %d tags."
            logging.getLogger("tagtide").warning(message, room.input, room.tags)
        if not room.is_short:
            yield
        patience = _PATIENCE_SECONDS if _is_being_tagged(server) else _DAEMON_START_SECONDS
        if time.monotonic() - began > patience:
            raise ServerError(FULL)
        time.sleep(0.05)


def _is_being_tagged(server: Server) -> bool:
    now = server_time(server)
    daemons = (daemon for each in _projects(server) for daemon in running_daemons(each, now))
    return any(daemon.models or daemon.state == "starting" for daemon in daemons)


def _memory(server: Server) -> tuple[int, int]:
    """The bytes used, and the cap. One that an older release started gets its cap here."""
    while not (storage := inspect_storage(server, "memory")) or not storage.limit_bytes:
        for option in memory_options(None).items():
            server.call("CONFIG", "SET", *option)
    return storage.used_bytes, storage.limit_bytes


def _projects(server: Server) -> list[Server]:
    """One for each group of ours, on any stream."""
    found = []
    for key in server.client.scan_iter(count=1000, _type="stream"):
        for facts in server.call("XINFO", "GROUPS", key):
            ours, _, project = facts[1].decode(errors="replace").partition(":")
            if ours == "tagtide":
                found.append(server.beside(Keys(key.decode(errors="replace"), project)))
    return found


def _drop(streams: list[_Place], step: int, is_needed: Callable[[], bool]) -> int:
    left, dropped = list(streams), 0
    while left and is_needed():
        oldest = min(left, key=_beginning) if len(left) > 1 else left[0]
        removed = trim_stream(*oldest, _FRESH_SECONDS, most=step)
        dropped += removed
        if not removed:
            left.remove(oldest)
    return dropped


def _beginning(stream: _Place) -> tuple[int, ...]:
    server, key = stream
    first = server.call("XRANGE", key, "-", "+", "COUNT", 1)
    return ordinal(first[0][0].decode()) if first else ()
