"""Which daemons are running. It is for `status` alone: no work is shared out by it.

The group's consumers cannot tell, since an idle worker is not among them before Redis 7.2.
"""

from contextlib import suppress

import msgspec

from tagtide.redis.scripts import script
from tagtide.redis.server import Server

BEAT_SECONDS = 2.0
_LIFETIME_SECONDS = 10


class Heartbeat(msgspec.Struct, frozen=True):
    host: str
    pid: int
    state: str
    workers: int
    models: list[str] = []  # the versions being served
    rate: float = 0.0  # entries a second, over the last minute
    restarts: int = 0
    metrics: str | None = None  # the URL
    retention: dict[str, float] = {}  # seconds to keep, by the stream's key


def announce(server: Server, name: str, heartbeat: Heartbeat) -> None:
    encoded = msgspec.json.encode(heartbeat)
    server.call("EVAL", script("announce"), 1, _key(server), name, encoded, _LIFETIME_SECONDS)


def withdraw(server: Server, name: str) -> None:
    server.call("HDEL", _key(server), name)


def running_daemons(server: Server, now: float) -> list[Heartbeat]:
    """`now` is the server's time."""
    daemons = []
    for value in server.call("HGETALL", _key(server))[1::2]:
        at, _, encoded = value.partition(b" ")
        with suppress(ValueError):  # from a release that words it differently
            if now - int(at) <= _LIFETIME_SECONDS:
                daemons.append(msgspec.json.decode(encoded, type=Heartbeat))
    return sorted(daemons, key=lambda daemon: (daemon.host, daemon.pid))


def _key(server: Server) -> str:
    return server.keys.named("daemons")
