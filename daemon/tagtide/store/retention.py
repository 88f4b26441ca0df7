"""Keeping each stream for as long as the user asks, and feedback until it has been applied."""

from collections.abc import Mapping

from tagtide.redis.server import Server
from tagtide.store.inputs import applied_up_to
from tagtide.transport.trimming import trim_stream

Retention = Mapping[str, float]  # seconds to keep, by the stream's key


def trim(server: Server, key: str, seconds: float) -> int:
    """Remove some of the entries that are due. Returns how many."""
    applied = applied_up_to(server) if key == server.keys.feedback else ""
    return trim_stream(server, key, seconds, applied)
