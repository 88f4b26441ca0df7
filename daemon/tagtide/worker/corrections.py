"""Applies feedback, and gives corrected documents their human labels without a new model."""

import time

from tagtide.chain.identity import fingerprints
from tagtide.redis.server import RedisError, Server, is_outage
from tagtide.runtime.hooks import WorkerHook
from tagtide.runtime.log import Occasional
from tagtide.store.feedback import apply_feedback
from tagtide.store.labels import corrections_after, corrections_key
from tagtide.store.standing import BEGINNING, read_standing
from tagtide.transport.delivery import Tagged
from tagtide.transport.entries import Layout

_SMALL_BATCH = 64  # a worker that is keeping up looks before each batch
_BUSY_POLL_SECONDS = 0.25
_FEEDBACK_SECONDS = 0.1  # at one time, so that a flood of feedback does not stop the tagging


class Corrections(WorkerHook):
    def __init__(self, server: Server, layout: Layout) -> None:
        self._server, self._layout = server, layout
        self._labels: dict[int, str] = {}  # by fingerprint
        self._has_pages = False
        self._created = ""
        self._feedback = self._position = BEGINNING
        self._poll_at = 0.0
        self._occasional = Occasional()

    def amend(self, tagged: Tagged) -> None:
        documents = tagged.batch.documents
        if len(documents) <= _SMALL_BATCH or time.monotonic() >= self._poll_at:
            self._poll()
        if not self._labels:
            return
        # Normalising a page takes almost as long as tagging it.
        rows = [row for row, each in enumerate(documents) if self._has_pages or not each.html]
        keys = fingerprints([documents[row] for row in rows]).tolist()
        if not self._labels.keys().isdisjoint(keys):
            for position, key in zip(rows, keys, strict=True):
                if key in self._labels:
                    tagged.correct(position, self._labels[key])

    def tick(self) -> None:
        if self._labels:
            self._forget_if_flushed(read_standing(self._server).created)
        self._poll()

    def _poll(self) -> None:
        keys = self._server.keys.feedback, corrections_key(self._server)
        if self._server.call("XREAD", "COUNT", 1, "STREAMS", *keys, self._feedback, self._position):
            self._apply_feedback()
            self._catch_up()
        self._poll_at = time.monotonic() + _BUSY_POLL_SECONDS

    def _apply_feedback(self) -> None:
        try:
            stored = apply_feedback(self._server, self._layout, _FEEDBACK_SECONDS)
        except RedisError as error:
            # A server that is full can still be drained, and the feedback waits in its stream.
            if not is_outage(error):
                raise
        else:
            if stored.dead:
                self._occasional.warning("some feedback could not be used; `tagtide dead` says why")

    def _catch_up(self) -> None:
        state = read_standing(self._server)
        self._forget_if_flushed(state.created)
        self._feedback = state.feedback
        for position, documents in corrections_after(self._server, self._position):
            labels = [document.label for document in documents]
            self._labels.update(zip(fingerprints(documents).tolist(), labels, strict=True))
            self._has_pages |= any(document.html for document in documents)
            self._position = position

    def _forget_if_flushed(self, created: str) -> None:
        if created != self._created:
            self._labels, self._created = {}, created
            self._feedback = self._position = BEGINNING
