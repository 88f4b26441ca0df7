"""The heartbeat and retention, in a thread, so that a slow server never holds the supervisor up."""

import os
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tagtide.errors import TagtideError
from tagtide.monitoring.health import count_running, describe_health, models_served
from tagtide.redis.server import Server
from tagtide.runtime import chores
from tagtide.runtime.forking import no_fork
from tagtide.runtime.log import Occasional
from tagtide.runtime.vitals import Activity, Vitals
from tagtide.store.retention import Retention, trim
from tagtide.transport.heartbeats import BEAT_SECONDS, Heartbeat, admit, announce, withdraw

_RATE_SECONDS = 60
_STARTING_BEAT_SECONDS = 0.2
_SHORTEST_PAUSE = 0.005  # a turn for the server's other clients, and for a fork
_FAREWELL_SECONDS = 0.25


class Housekeeper:
    def __init__(
        self,
        name: str,
        streams: Sequence[tuple[Server, Retention]],
        manner: dict[str, Any],
        metrics: str | None,
    ) -> None:
        self.workers: Sequence[Vitals] = ()
        self._name, self._streams, self._manner, self._metrics = name, streams, manner, metrics
        self._published = deque([(time.monotonic(), 0)])
        self._occasional = Occasional()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)

    def start(self, beside_any: bool) -> None:
        """Raises if other daemons tag one of the streams in another manner."""
        for server, _ in () if beside_any else self._streams:
            admit(server, self._heartbeat())
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if not self._thread.ident:  # refused, perhaps after some streams had admitted it
            self._thread.start()
        self._thread.join(_FAREWELL_SECONDS)

    def _work(self) -> None:
        while not self._stopping.is_set():
            heartbeat = self._heartbeat()
            waits = any(worker.activity == Activity.WAITING_FOR_MODEL for worker in self.workers)
            settled = heartbeat.models or waits
            beat_at = time.monotonic() + (BEAT_SECONDS if settled else _STARTING_BEAT_SECONDS)
            for server, _ in self._streams:
                self._try("the heartbeat", server, partial(announce, server, heartbeat))
            self._trim(until=beat_at)
            self._stopping.wait(max(beat_at - time.monotonic(), _SHORTEST_PAUSE))
        for server, _ in self._streams:
            self._try("the heartbeat", server, partial(withdraw, server, self._name))

    def _heartbeat(self) -> Heartbeat:
        return Heartbeat(
            host=socket.gethostname(),
            pid=os.getpid(),
            state=describe_health(self.workers),
            workers=count_running(self.workers),
            models=models_served(self.workers),
            rate=self._rate(),
            restarts=sum(worker.restarts for worker in self.workers),
            metrics=self._metrics,
            retention={key: age for _, kept in self._streams for key, age in kept.items()},
            name=self._name,
            settings=self._manner,
        )

    def _rate(self) -> float:
        now, total = time.monotonic(), sum(worker.labels + worker.dead for worker in self.workers)
        while len(self._published) > 1 and self._published[0][0] < now - _RATE_SECONDS:
            self._published.popleft()
        then, earlier = self._published[0]
        self._published.append((now, total))
        return round((total - earlier) / max(now - then, 1.0), 2)

    def _trim(self, until: float) -> None:
        """A little from each stream in turn, so that a long one does not starve the others."""
        left = [(server, *each) for server, kept in self._streams for each in kept.items()]
        while left and time.monotonic() < until and not self._stopping.wait(_SHORTEST_PAUSE):
            left = [
                (server, key, age)
                for server, key, age in left
                if self._try("retention", server, partial(trim, server, key, age), key)
            ]

    def _try(self, name: str, server: Server, chore: Callable[[], object], key: str = "") -> bool:
        """Whether it ran, and has more to do."""
        job = f"{name} of {key or server.keys.input}"
        with no_fork:
            try:
                with server.explained():
                    has_more = bool(chore())
            except TagtideError as error:
                chores.note(job, succeeded=False)
                if job in chores.failing() and not any(each.outage for each in self.workers):
                    self._occasional.warning(f"{job} keeps failing", cause=str(error))
                return False
        chores.note(job, succeeded=True)
        return has_more
