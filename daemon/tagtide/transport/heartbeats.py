"""Which daemons are running, and in what manner they tag. No work is shared out by it.

The group's consumers cannot tell, since an idle worker is not among them before Redis 7.2.
"""

import time
from contextlib import suppress
from typing import Any

import msgspec

from tagtide.errors import ConfigError
from tagtide.redis.scripts import script
from tagtide.redis.server import ResponseError, Server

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
    name: str = ""
    settings: dict[str, Any] = {}  # those that decide what a tag holds


def admit(server: Server, heartbeat: Heartbeat) -> None:
    """The first heartbeat. Refused beside daemons that would tag the same entries differently."""
    wording, seen = b'"settings":' + msgspec.json.encode(heartbeat.settings), set()
    # One that was killed is still listed for a while, but only a living one beats again.
    while rival := _announce(server, heartbeat, wording):
        other = msgspec.json.decode(rival.partition(b" ")[2], type=Heartbeat)
        seen.add((other.name, rival))
        if sum(name == other.name for name, _ in seen) > 1:
            raise ConfigError(
                f"a daemon on {other.host} (pid {other.pid}) tags {server.keys.input} differently: "
                f"{differences(other.settings, heartbeat.settings)}. They would split the stream; "
                "stop it first, tag beside it with another --project, or replace it with --rolling"
            )
        time.sleep(0.1)


def differences(theirs: dict[str, Any], ours: dict[str, Any]) -> str:
    return ", ".join(
        f"its {name} is {theirs.get(name)!r}, not {value!r}"
        for name, value in ours.items()
        if theirs.get(name) != value
    )


def announce(server: Server, heartbeat: Heartbeat) -> None:
    _announce(server, heartbeat)
    with suppress(ResponseError):  # a full server is still served, and this is sent again
        encoded = msgspec.json.encode(heartbeat.settings)
        server.store.call("HSET", _streams_key(server), server.keys.input, encoded)


def streams_served(server: Server) -> dict[str, dict[str, Any]]:
    """Each stream that the project has been run on, with its last daemon's settings."""
    reply = server.store.call("HGETALL", _streams_key(server))
    pairs = sorted(zip(reply[::2], reply[1::2], strict=True))
    return {name.decode(): msgspec.json.decode(settings) for name, settings in pairs}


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


def _announce(server: Server, heartbeat: Heartbeat, *wording: bytes) -> bytes | None:
    arguments = heartbeat.name, msgspec.json.encode(heartbeat), _LIFETIME_SECONDS, *wording
    rival: bytes | None = server.call("EVAL", script("announce"), 1, _key(server), *arguments)
    return rival


def _streams_key(server: Server) -> str:
    return server.keys.store.named("streams")


def _key(server: Server) -> str:
    return server.keys.named("daemons")
