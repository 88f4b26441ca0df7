"""The worker: read, tag, commit."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from tagtide.chain.model import Model
from tagtide.chain.probe import check_model
from tagtide.redis.server import RedisError, Server, describe, is_outage
from tagtide.runtime.hooks import Hooks, ModelSource, WorkerHook
from tagtide.runtime.log import Occasional, log
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Activity, Vitals
from tagtide.transport.consumer import Consumer, Limits
from tagtide.transport.delivery import Receipt, Tagged
from tagtide.transport.permissions import check_worker_permissions
from tagtide.transport.streams import sample_documents
from tagtide.worker.blame import Inquiry
from tagtide.worker.pacing import Backoff, BatchSize
from tagtide.worker.tagger import Tagger

_TICK_SECONDS = 0.9  # just under an idle read, so that each one is followed by a tick
_MODEL_POLL_SECONDS = 0.25
_BURST_POLL_SECONDS = 0.05


class Worker:
    def __init__(
        self,
        server: Server,
        settings: Settings,
        models: ModelSource,
        hooks: Sequence[WorkerHook] = (),
        vitals: Vitals | None = None,
        condemned: Mapping[str, str] | None = None,
    ) -> None:
        self._server, self._models, self._hooks = server, models, Hooks(hooks)
        self._burst = settings.burst
        self._vitals = vitals or Vitals(name=b"worker")
        limits = Limits(settings.batch_bytes, settings.claim_after)
        name = self._vitals.name.decode()
        self._consumer = Consumer(server, name, settings.layout, limits, self._committed)
        others = partial(sample_documents, server, settings.layout)
        inquiry = Inquiry(self._vitals, condemned or {}, others)
        self._tagger = Tagger(self._vitals, inquiry, settings.min_score, settings.top)
        self._size = BatchSize(settings.batch_size)
        self._backoff = Backoff(first=0.05, longest=2.0)
        self._occasional = Occasional()
        self._model: Model | None = None
        self._tick_at = 0.0
        self._stopping = False

    def run(self) -> None:
        """Work until stopped or, in a burst, until nothing is unread or pending."""
        with self._server.explained():
            while not self._stopping or self._consumer.holds_more:
                try:
                    self._tag_next_batch()
                except RedisError as error:
                    self._recover_from(error)
                else:
                    self._note_recovery()
                self._tick()
            self._leave()

    def stop(self) -> None:
        """Finish what is held, then return from `run`. Safe in a signal handler or a thread."""
        self._stopping = True

    def _tag_next_batch(self) -> None:
        model = self._model or self._current_model()
        if model is None:
            self._pause(Activity.WAITING_FOR_MODEL, _MODEL_POLL_SECONDS)
            return
        self._vitals.note(Activity.READING)
        batch = self._consumer.read(
            self._size.count, wait=not self._burst, ahead=not self._stopping
        )
        model = self._current_model() or model
        if batch:
            with self._size.timing(len(batch)):
                tagged = self._tagger.tag(model, batch)
            for hook in self._hooks.all:
                hook.amend(tagged)
            self._consumer.commit(tagged)
        elif self._burst and self._consumer.is_drained():
            self.stop()
        elif self._burst:
            self._pause(Activity.READING, _BURST_POLL_SECONDS)

    def _current_model(self) -> Model | None:
        model = self._models.current()
        if model is not None and model is not self._model:
            self._vitals.note(Activity.CHECKING_MODEL)
            check_model(model)
            self._model, self._vitals.model = model, model.version.encode()
            self._vitals.note(Activity.READING)
            log.info("serving", model=model.version, labels=len(model.labels))
        return model

    def _committed(self, tagged: Tagged, receipt: Receipt) -> None:
        self._vitals.labels += receipt.labels
        self._vitals.dead += receipt.dead
        log.debug("committed", labels=receipt.labels, dead=receipt.dead)
        if receipt.dead:
            self._occasional.warning(
                "some entries could not be tagged; `tagtide dead` says why",
                first=tagged.batch.dead[0].source,
            )
        self._hooks.tell(lambda hook: hook.committed(tagged, receipt))

    def _tick(self) -> None:
        if time.monotonic() >= self._tick_at:
            self._tick_at = time.monotonic() + _TICK_SECONDS
            self._hooks.tell(lambda hook: hook.tick())

    def _recover_from(self, error: RedisError) -> None:
        self._consumer.reset()
        if not is_outage(error):
            check_worker_permissions(self._server)
            raise error
        self._vitals.outage = 1
        if not self._backoff.failures:
            self._occasional = Occasional()
        self._occasional.warning("waiting for the server", cause=describe(error))
        self._pause(Activity.WAITING_FOR_SERVER, self._backoff.next())
        self._server.revive()

    def _note_recovery(self) -> None:
        if self._backoff.failures and (self._consumer.is_settled or self._model is None):
            self._backoff.reset()
            self._vitals.outage = 0
            log.info("the server is back")

    def _pause(self, activity: Activity, seconds: float) -> None:
        end = time.monotonic() + seconds
        while not self._stopping and (left := end - time.monotonic()) > 0:
            self._vitals.note(activity)
            time.sleep(min(left, _MODEL_POLL_SECONDS))

    def _leave(self) -> None:
        try:
            self._consumer.leave()
        except RedisError as error:
            if not is_outage(error):
                raise
        with suppress(RedisError):
            self._hooks.tell(lambda hook: hook.close())
        self._consumer.reset()
