"""Looking at the streams and the server, without changing either."""

from dataclasses import dataclass
from typing import Any

import redis

from tagtide.errors import ServerError
from tagtide.redis.keys import Keys
from tagtide.redis.scripts import script
from tagtide.redis.server import Server, is_outage

# Counting entries means copying them, and the server does nothing else meanwhile.
_MOST_COUNTED = 10_000
_MOST_BYTES_COUNTED = 4 << 20


@dataclass(frozen=True)
class ConsumerGroup:
    pending: int
    oldest: str  # the first entry that it has yet to read or acknowledge, if any
    delivered: str  # the last that it has read


@dataclass(frozen=True)
class Stream:
    key: str
    length: int
    removed: int  # ever, by anyone; Redis 6.2 does not know, and says 0
    first: str
    groups: dict[str, ConsumerGroup]
    unread: int  # by our group
    unread_is_exact: bool  # or else there are at least that many


@dataclass(frozen=True)
class Storage:
    """How the server keeps what it holds."""

    used_bytes: int
    limit_bytes: int  # 0 for no limit
    eviction_policy: str
    append_only: bool
    writes_fail: bool


def inspect_stream(server: Server, key: str) -> Stream:
    length, added, first, groups, unread, exact = server.call(
        "EVAL", script("inspect"), 1, key, server.keys.group, _MOST_COUNTED, _MOST_BYTES_COUNTED
    )
    named = {
        name.decode(errors="replace"): ConsumerGroup(pending, oldest.decode(), delivered.decode())
        for name, pending, oldest, delivered in groups
    }
    return Stream(key, length, added - length, first.decode(), named, unread, bool(exact))


def inspect_storage(server: Server, *section: str) -> Storage | None:
    """None if the server will not say, as some hosted ones do not."""
    lines = (_if_allowed(server, "INFO", *section) or b"").decode(errors="replace").splitlines()
    facts = dict(line.split(":", 1) for line in lines if ":" in line)
    if "maxmemory_policy" not in facts:
        return None
    uncapped = int(facts.get("mem_not_counted_for_evict", 0))  # buffers for disk and replicas
    return Storage(
        used_bytes=int(facts.get("used_memory", 0)) - uncapped,
        limit_bytes=int(facts.get("maxmemory", 0)),
        eviction_policy=facts["maxmemory_policy"],
        append_only=facts.get("aof_enabled") == "1",
        writes_fail="err"
        in (facts.get("aof_last_write_status"), facts.get("rdb_last_bgsave_status")),
    )


def refuse_eviction(server: Server) -> None:
    """Raise unless the server is known to keep what it is given."""
    storage = inspect_storage(server)
    told = [] if storage else _if_allowed(server, "CONFIG", "GET", "maxmemory-policy")
    policy = storage.eviction_policy if storage else told and told[1].decode()
    if not policy:
        raise ServerError(
            f"{server.address} does not answer INFO, so it may be one that evicts human labels; "
            "grant +info, or see that maxmemory-policy is noeviction and give --allow-eviction"
        )
    if policy.startswith("allkeys-"):
        raise ServerError(
            f"{server.address} can evict human labels, since its maxmemory-policy is {policy}; "
            "set it to noeviction, or accept the risk with --allow-eviction"
        )


def check_saved(server: Server) -> None:
    """After a write: with `appendfsync everysec`, a server confirms one that its disk refused."""
    if (storage := inspect_storage(server)) and storage.writes_fail:
        raise ServerError(
            f"{server.address} cannot write to its disk, so it will forget this if it restarts; "
            "check its free space and its log, then try again"
        )


def _if_allowed(server: Server, *command: str) -> Any:
    try:
        return server.call(*command)
    except redis.ResponseError as error:
        if is_outage(error):
            raise
        return None


def server_time(server: Server) -> float:
    """The clock that entry IDs come from, which may differ from this machine's."""
    seconds, microseconds = server.call("TIME")
    return int(seconds) + int(microseconds) / 1e6


def age_of(entry_id: str, now: float) -> float:
    """Seconds since the entry was added."""
    return max(0.0, now - int(entry_id.partition("-")[0]) / 1000)


def projects_on(server: Server) -> list[Keys]:
    """One for each group of ours on the input."""
    groups = (name.partition(":") for name in inspect_stream(server, server.keys.input).groups)
    return [Keys(server.keys.input, project) for ours, _, project in groups if ours == "tagtide"]
