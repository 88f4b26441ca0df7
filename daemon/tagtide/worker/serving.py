"""A worker's part in learning: the live model, and the hooks around each batch."""

import time

from tagtide.chain.model import Model
from tagtide.errors import ModelFileError
from tagtide.redis.server import Server
from tagtide.runtime.hooks import WorkerHook
from tagtide.runtime.log import log
from tagtide.runtime.settings import Settings
from tagtide.store.measures import read_measure
from tagtide.store.models import load_version, named_as_today
from tagtide.store.pool import Bounds
from tagtide.store.precision import chosen_precision
from tagtide.store.standing import read_standing
from tagtide.store.topics import read_topics
from tagtide.store.versions import get_version
from tagtide.worker.corrections import Corrections
from tagtide.worker.sampling import PoolKeeper, TrafficCounter

_POLL_SECONDS = 0.25
_RETRY_SECONDS = 30.0


def learning_hooks(stream: Server, settings: Settings) -> list[WorkerHook]:
    return [
        Corrections(stream, settings.layout),
        PoolKeeper(stream.store, Bounds(settings.pool_size, settings.pool_bytes)),
        TrafficCounter(stream.store),
    ]


class LiveModel:
    """The live version, with today's names and the cut that its audits allow.

    Whatever becomes of the store, it keeps the model that it has.
    """

    def __init__(self, server: Server, settings: Settings) -> None:
        self._store, self._precision = server.store, settings.precision
        self._stored: Model | None = None
        self._served: Model | None = None
        self._shape: tuple[list[str], float, float] = [], 0.0, 0.0
        self._followed = "", "", ""
        self._poll_at = 0.0
        self._refused, self._retry_at = "", 0.0

    def current(self, at_once: bool = False) -> Model | None:
        if at_once or time.monotonic() >= self._poll_at:
            standing = read_standing(self._store)
            wanted = standing.live, standing.topics, standing.measured
            if wanted != self._followed and self._follow(standing.live):
                self._followed = wanted
            self._poll_at = time.monotonic() + _POLL_SECONDS
        return self._served

    def _follow(self, live: str) -> bool:
        if not (live or self._stored) or (
            live == self._refused and time.monotonic() < self._retry_at
        ):
            return False
        stored = self._stored
        try:
            if not (version := get_version(self._store, live)):
                raise ModelFileError("the server no longer has a live model")
            if not stored or stored.version != live:
                stored = load_version(self._store, version)
        except ModelFileError as error:
            if stored is None:
                raise
            if live != self._refused or not self._retry_at:
                log.warning("keeping the model in memory", model=stored.version, cause=str(error))
            self._refused, self._retry_at = live, time.monotonic() + _RETRY_SECONDS
            return False
        topics = read_topics(self._store)
        precision = self._precision or chosen_precision(self._store) or 0.0
        shape = list(map(topics.path, version.topic_ids)), self._cut(live, precision), precision
        if stored is not self._stored or shape != self._shape:
            named = named_as_today(stored, version, topics)
            self._served = named.with_cut(shape[1], precision) if precision else named
            self._stored, self._shape = stored, shape
        return True

    def _cut(self, version: str, precision: float) -> float:
        if not precision:
            return 0.0
        cut = read_measure(self._store, version).cut(precision)
        if cut.audits_needed and (cut.threshold != self._shape[1] or not self._stored):
            log.warning(
                "too few audits show that the precision holds, so every tag is unsure",
                precision=precision,
                more_audits_needed=cut.audits_needed,
            )
        return cut.threshold
