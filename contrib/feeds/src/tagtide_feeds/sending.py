"""Adds an item to the stream and to the record of what was sent, in one step on the server."""

import re

import redis

from tagtide_feeds.items import Item

# Publish before recording: a script never rolls back, and a refused XADD must leave no record.
_SEND_ONCE = """
if redis.call('SISMEMBER', KEYS[2], ARGV[1]) == 1 then return 0 end
redis.call('XADD', KEYS[1], '*', unpack(ARGV, 2))
return redis.call('SADD', KEYS[2], ARGV[1])
"""
_HASH_TAG = re.compile(r"[^{]*\{[^}]+\}")


class Sender:
    def __init__(self, client: redis.Redis, stream: str) -> None:
        # Named as tagtide names its own keys. The 1 is the version of the items' keys.
        prefix = stream if _HASH_TAG.match(stream) else f"{{{stream}}}"
        self._keys = [stream, f"{prefix}:feeds:sent:1"]
        self._client = client
        self._send_once = client.register_script(_SEND_ONCE)

    def send(self, items: list[Item]) -> int:
        """How many were new."""
        with self._client.pipeline(transaction=False) as pipeline:
            for key, fields in items:
                pairs = [part.encode(errors="ignore") for pair in fields.items() for part in pair]
                self._send_once(self._keys, [key, *pairs], pipeline)
            return sum(pipeline.execute())
