"""Applies feedback, and gives corrected documents their human labels without a new model."""

import time
from copy import copy

from tagtide.chain.identity import fingerprints
from tagtide.redis.server import RedisError, Server, is_outage
from tagtide.runtime.hooks import WorkerHook
from tagtide.runtime.log import Occasional
from tagtide.store.feedback import apply_feedback
from tagtide.store.inputs import Pulse, pulse, waiting_feedback
from tagtide.store.outbox import relay
from tagtide.store.overrides import Overrides
from tagtide.transport.delivery import Tagged
from tagtide.transport.entries import Layout

_SMALL_BATCH = 64  # a worker that is keeping up looks before each batch
_BUSY_POLL_SECONDS = 0.25
_FEEDBACK_SECONDS = 0.1  # at one time, so that a flood of feedback does not stop the tagging


class Corrections(WorkerHook):
    def __init__(self, stream: Server, layout: Layout) -> None:
        self._stream, self._layout = stream, layout
        self._overrides = Overrides(stream.store)
        self._pulse: Pulse | None = None
        self._known = copy(self._overrides)
        self._poll_at = 0.0
        self._occasional = Occasional()

    def amend(self, tagged: Tagged) -> None:
        if len(tagged.batch.documents) <= _SMALL_BATCH or time.monotonic() >= self._poll_at:
            self.poll()
        self.apply(tagged)

    def apply(self, tagged: Tagged) -> None:
        """By what the last `poll` found. The next may be under way in another thread."""
        documents, overrides = tagged.batch.documents, self._known
        if not (labels := overrides.by_fingerprint):
            return
        # Normalising a page takes almost as long as tagging it.
        rows = [row for row, each in enumerate(documents) if overrides.has_pages or not each.html]
        keys = fingerprints([documents[row] for row in rows]).tolist()
        if not labels.keys().isdisjoint(keys):
            for position, key in zip(rows, keys, strict=True):
                if topics := overrides.topics.paths(labels.get(key, ())):
                    tagged.correct(position, topics)

    def tick(self) -> None:
        self.poll()
        relay(self._stream.store)  # what a process that was killed still owed

    def poll(self) -> None:
        now = pulse(self._stream)
        if waiting_feedback(self._stream, now.applied, 1):
            self._apply_feedback()
            now = pulse(self._stream)
        if now != self._pulse:
            self._overrides.refresh()
        self._known = copy(self._overrides)
        self._pulse, self._poll_at = now, time.monotonic() + _BUSY_POLL_SECONDS

    def _apply_feedback(self) -> None:
        try:
            if apply_feedback(self._stream, self._layout, _FEEDBACK_SECONDS).dead:
                self._occasional.warning("some feedback could not be used; see the dead letters")
        except RedisError as error:
            # A server that is full can still be drained, and the feedback waits in its stream.
            if not is_outage(error):
                raise
