"""Removing old entries, but never one that any group has yet to read or acknowledge."""

from tagtide.redis.scripts import script
from tagtide.redis.server import Server

AT_ONCE = 10_000  # entries, so as not to hold the server up


def check_may_trim(server: Server, key: str) -> None:
    """Fail now if the permission is missing. Removes nothing."""
    server.call("XTRIM", key, "MINID", "~", "0-0")


def trim_stream(server: Server, key: str, age: float, read: str = "", most: int = AT_ONCE) -> int:
    """Returns how many went. `read` is how far a reader with no group has come, if there is one."""
    # A group of ours that is yet to be created has all of the input still to read.
    required = server.keys.group if key == server.keys.input else ""
    keys = [key, server.keys.revised] if key == server.keys.revisions else [key]
    arguments = age * 1000, required, read, most
    return int(server.call("EVAL", script("trim"), len(keys), *keys, *arguments))
