"""Makes room on the private server as the worker finishes with entries."""

import time

from tagtide.redis.server import FULL, Server
from tagtide.runtime.hooks import WorkerHook
from tagtide.runtime.log import Occasional
from tagtide.transport.delivery import Receipt, Tagged
from tagtide.transport.room import make_room

_GAP_SECONDS = 0.025


class RoomKeeper(WorkerHook):
    def __init__(self, server: Server) -> None:
        self._server, self._look_at = server, 0.0
        self._dropped = {"input": 0, "tags": 0}
        self._occasional = Occasional()

    def committed(self, tagged: Tagged, receipt: Receipt) -> None:
        self.tick()

    def tick(self) -> None:
        if time.monotonic() < self._look_at:
            return
        room = make_room(self._server)
        self._look_at = time.monotonic() + _GAP_SECONDS
        for kind, count in (("input", room.input), ("tags", room.tags)):
            self._dropped[kind] += count
            if count:
                event = f"the private server is near server_memory; dropped the oldest {kind}"
                self._occasional.warning(event, in_all=self._dropped[kind])
        if room.is_short and not (room.input or room.tags):
            self._occasional.warning(FULL)
