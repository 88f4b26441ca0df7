"""Removing old entries, but never one that any group has yet to read or acknowledge."""

from collections.abc import Mapping

from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.store.standing import BEGINNING, standing_key

Retention = Mapping[str, float]  # seconds to keep, by the stream's key


def check_may_trim(server: Server, retention: Retention) -> None:
    """Fail now if a permission is missing. Removes nothing."""
    for key in retention:
        server.call("XTRIM", key, "MINID", "~", "0-0")


def trim(server: Server, key: str, seconds: float) -> int:
    """Remove up to about 10,000 entries, so as not to hold the server up. Returns how many."""
    # A group of ours that is yet to be created has all of the input still to read.
    required = server.keys.group if key == server.keys.input else ""
    applied = ""
    if key == server.keys.feedback:
        applied = server.call("HGET", standing_key(server), "feedback") or BEGINNING
    removed: int = server.call("EVAL", script("trim"), 1, key, seconds * 1000, required, applied)
    return removed
