"""One of a worker's streams. An outage of its server holds up no other."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from tagtide.chain.model import Model
from tagtide.redis.server import RedisError, Server, describe, is_outage
from tagtide.runtime.hooks import Hooks, WorkerHook
from tagtide.runtime.log import Occasional, log
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Vitals
from tagtide.transport.consumer import Consumer, Limits
from tagtide.transport.delivery import Delivery, Receipt, Tagged
from tagtide.transport.permissions import check_worker_permissions
from tagtide.transport.streams import sample_documents
from tagtide.worker.blame import Inquiry
from tagtide.worker.pacing import Backoff, BatchSize
from tagtide.worker.tagger import Tagger


class Lane:
    def __init__(
        self,
        server: Server,
        settings: Settings,
        hooks: Sequence[WorkerHook],
        vitals: Vitals,
        condemned: Mapping[str, str],
        place: str,
    ) -> None:
        self.server, self.hooks, self._vitals = server, Hooks(hooks), vitals
        limits, layout = Limits(settings.batch_bytes, settings.claim_after), settings.layout
        self.consumer = Consumer(server, vitals.name.decode(), layout, limits, self._committed)
        inquiry = Inquiry(partial(sample_documents, server, layout), vitals, condemned, place)
        self._tagger = Tagger(inquiry, settings.min_score, settings.top)
        self.size = BatchSize(settings.batch_size)
        self.resume_at = 0.0
        self.is_drained = False
        self._backoff = Backoff(first=0.05, longest=2.0)
        self._occasional = Occasional()

    @property
    def is_out(self) -> bool:
        return self._backoff.failures > 0

    def tag_and_commit(self, model: Model, batch: Delivery) -> None:
        with self.size.timing(len(batch)):
            tagged = self._tagger.tag(model, batch)
        for hook in self.hooks.all:
            hook.amend(tagged)
        self.consumer.commit(tagged)

    def recover_from(self, error: RedisError) -> None:
        """Rest for a while, or raise if waiting cannot cure it."""
        self.consumer.reset()
        if not is_outage(error):
            with self.server.explained():
                check_worker_permissions(self.server)
                raise error
        if not self.is_out:
            self._occasional = Occasional()
        stream = self.server.keys.input
        self._occasional.warning("waiting for the server", stream=stream, cause=describe(error))
        self.server.revive()
        self.resume_at, self.is_drained = time.monotonic() + self._backoff.next(), False

    def note_recovery(self) -> None:
        if self.is_out:
            self._backoff.reset()
            log.info("the server is back", stream=self.server.keys.input)

    def leave(self) -> None:
        try:
            self.consumer.leave()
        except RedisError as error:
            if not is_outage(error):
                raise
        with suppress(RedisError):
            self.hooks.tell(lambda hook: hook.close())
        self.consumer.reset()

    def _committed(self, tagged: Tagged, receipt: Receipt) -> None:
        self._vitals.labels += receipt.labels
        self._vitals.dead += receipt.dead
        log.debug("committed", labels=receipt.labels, dead=receipt.dead)
        if receipt.dead:
            self._occasional.warning(
                "some entries could not be tagged; their dead letters say why",
                stream=self.server.keys.input,
                first=tagged.batch.dead[0].source,
            )
        self.hooks.tell(lambda hook: hook.committed(tagged, receipt))
