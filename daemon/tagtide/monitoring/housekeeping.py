"""The heartbeat and retention, in a thread, so that a slow server never holds the supervisor up."""

import os
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from tagtide.monitoring.health import Health, count_running, daemon_health, models_served
from tagtide.redis.server import RedisError, Server, explain, is_outage
from tagtide.runtime.forking import no_fork
from tagtide.runtime.log import Occasional
from tagtide.runtime.vitals import Vitals
from tagtide.store.retention import Retention, trim
from tagtide.transport.heartbeats import BEAT_SECONDS, Heartbeat, announce, withdraw

T = TypeVar("T")

_RATE_SECONDS = 60
_STARTING_BEAT_SECONDS = 0.2
_SHORTEST_PAUSE = 0.005  # a turn for the server's other clients, and for a fork
_FAREWELL_SECONDS = 0.25


class Housekeeper:
    def __init__(
        self, server: Server, workers: Sequence[Vitals], retention: Retention, metrics: str | None
    ) -> None:
        self._server, self._workers = server, workers
        self._retention, self._metrics = retention, metrics
        self._name = workers[0].name.decode()
        self._published = deque([(time.monotonic(), 0)])
        self._occasional = Occasional()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(_FAREWELL_SECONDS)

    def _work(self) -> None:
        while not self._stopping.is_set():
            heartbeat = self._heartbeat()
            settled = heartbeat.models or heartbeat.state == Health.WAITING_FOR_MODEL
            beat_at = time.monotonic() + (BEAT_SECONDS if settled else _STARTING_BEAT_SECONDS)
            self._try("the heartbeat", partial(announce, self._server, self._name, heartbeat))
            self._trim(until=beat_at)
            self._stopping.wait(max(beat_at - time.monotonic(), _SHORTEST_PAUSE))
        self._try("the heartbeat", partial(withdraw, self._server, self._name))

    def _heartbeat(self) -> Heartbeat:
        return Heartbeat(
            host=socket.gethostname(),
            pid=os.getpid(),
            state=daemon_health(self._workers),
            workers=count_running(self._workers),
            models=models_served(self._workers),
            rate=self._rate(),
            restarts=sum(worker.restarts for worker in self._workers),
            metrics=self._metrics,
            retention=dict(self._retention),
        )

    def _rate(self) -> float:
        now, total = time.monotonic(), sum(worker.labels + worker.dead for worker in self._workers)
        while len(self._published) > 1 and self._published[0][0] < now - _RATE_SECONDS:
            self._published.popleft()
        then, earlier = self._published[0]
        self._published.append((now, total))
        return round((total - earlier) / max(now - then, 1.0), 2)

    def _trim(self, until: float) -> None:
        """A little from each stream in turn, so that a long one does not starve the others."""
        keys = list(self._retention)
        while keys and time.monotonic() < until and not self._stopping.wait(_SHORTEST_PAUSE):
            keys = [
                key
                for key in keys
                if self._try("retention", partial(trim, self._server, key, self._retention[key]))
            ]

    def _try(self, name: str, chore: Callable[[], T]) -> T | None:
        with no_fork:
            try:
                return chore()
            except RedisError as error:
                if not is_outage(error):  # the workers report those
                    cause = explain(error, self._server.address)
                    self._occasional.warning(f"{name} failed", cause=cause)
                return None
