"""Counts abstentions and the time from XADD to label, at a fixed cost a batch."""

import time
from bisect import bisect_left
from contextlib import suppress

from tagtide.redis.server import ResponseError, Server
from tagtide.runtime.hooks import WorkerHook
from tagtide.runtime.vitals import BUCKETS, Vitals
from tagtide.transport.delivery import Receipt, Tagged
from tagtide.transport.inspection import age_of, server_time

_CLOCK_CHECK_SECONDS = 60


class Stopwatch(WorkerHook):
    """Each label counts as having waited as long as the oldest in its batch."""

    def __init__(self, server: Server, vitals: Vitals) -> None:
        self._server, self._vitals = server, vitals
        self._server_ahead = time.time() - time.monotonic()
        self._check_at = 0.0

    def committed(self, tagged: Tagged, receipt: Receipt) -> None:
        if not receipt.labels:
            return
        self._vitals.abstained += min(tagged.labels.count(""), receipt.labels)
        waited = age_of(tagged.batch.sources[0], self._server_now())
        self._vitals.waits[bisect_left(BUCKETS, waited)] += receipt.labels
        self._vitals.waited += waited * receipt.labels

    def _server_now(self) -> float:
        now = time.monotonic()
        if now >= self._check_at:
            self._check_at = now + _CLOCK_CHECK_SECONDS
            with suppress(ResponseError):  # denied: this machine's clock will do
                self._server_ahead = server_time(self._server) - time.monotonic()
        return now + self._server_ahead
