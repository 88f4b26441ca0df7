"""When the daemon retrains."""

import time
from collections.abc import Sequence

from tagtide.errors import ConfigError, TagtideError
from tagtide.redis.server import Server
from tagtide.retraining.chains import chain_record
from tagtide.retraining.process import RoundProcess, retrain_now
from tagtide.retraining.readiness import obstacle
from tagtide.runtime import chores
from tagtide.runtime.hooks import DaemonHook
from tagtide.runtime.log import log
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Vitals
from tagtide.store.feedback import apply_feedback
from tagtide.store.inputs import share_layout
from tagtide.store.lease import Lease
from tagtide.store.records import Round
from tagtide.store.standing import Standing, read_standing, remember
from tagtide.store.versions import get_version
from tagtide.transport.inspection import age_of, refuse_eviction, server_time

_RETRY_SECONDS = 30.0  # after a failure, while there is no model of the project's chain
_PROOF = 3  # failed rounds, before the daemon's health says so
_SETTLING_SECONDS = 0.5
_MOST_SETTLING_SECONDS = 10.0


class Schedule(DaemonHook):
    def __init__(self, server: Server, settings: Settings) -> None:
        self._store, self._settings = server.store, settings
        self._streams = settings.streams_beside(server)
        self._chain = chain_record(settings.chain) if settings.chain else None
        self._round: RoundProcess | None = None
        self._failures = 0  # of this daemon's rounds, running
        self._wanted_since: float | None = None
        self._workers: Sequence[Vitals] = ()

    def prepare(self) -> None:
        """Before the workers start. A burst cannot wait for a model, so it trains one here."""
        store, settings = self._store, self._settings
        if not settings.allow_eviction:
            refuse_eviction(store)
        read_standing(store)
        self._share_settings()
        for stream in self._streams if settings.burst else ():
            apply_feedback(stream, settings.layout)
        standing, lack = read_standing(store), obstacle(self._streams)
        if lack and not standing.live:
            if settings.burst:
                raise ConfigError(f"there is no model to serve: {lack}", lack.step)
            log.warning(f"the input stays unread until there is a model: {lack}", next=lack.step)
        elif settings.burst and not lack and self._lacks_model(standing):
            log.info("retraining")
            result = retrain_now(store, settings, lambda: log.info("another round is running"))
            if result.outcome == "failed":
                raise TagtideError(f"training failed: {_loggable_reason(result)}", "status")
            _log_round(result)

    def start(self, workers: Sequence[Vitals]) -> None:
        self._workers = workers

    def tick(self) -> None:
        if self._round:
            if result := self._round.poll():
                self._round = None
                self._failures = self._failures + 1 if result.outcome == "failed" else 0
                _log_round(result)
        elif (
            not self._settings.burst and self._is_due() and (lease := Lease(self._store)).acquire()
        ):
            self._round = RoundProcess(lease, self._settings)
            log.info("retraining")

    def stopping(self) -> None:
        if self._round:
            self._round.cancel()

    def _share_settings(self) -> None:
        if self._chain is not None:
            remember(self._store, "chain", self._chain)
        share_layout(self._store, self._settings.layout)

    def _is_due(self) -> bool:
        if any(worker.outage for worker in self._workers):
            return False  # asking a server that does not answer would hold the supervisor up
        standing = read_standing(self._store)
        if not standing.layout:  # the server was flushed
            self._share_settings()
            return False
        if standing.held:
            return False
        now, last = server_time(self._store), standing.finished_round
        chores.note("retraining", not last or last.outcome != "failed" or self._failures < _PROOF)
        waited = now - last.finished_at if last else float("inf")
        if not self._lacks_model(standing):
            self._wanted_since = None
            is_new = not last or last.outcome == "failed" or last.inputs != standing.inputs
            return is_new and waited >= self._settings.retrain_every and not obstacle(self._streams)
        if obstacle(self._streams):
            return False
        if last and last.outcome == "failed" and last.inputs.teach_alike(standing.inputs):
            return waited >= min(self._settings.retrain_every, _RETRY_SECONDS)
        return self._labels_have_settled(standing, now)

    def _lacks_model(self, standing: Standing) -> bool:
        live = get_version(self._store, standing.live)
        return not standing.held and (live is None or live.inputs.chain != standing.inputs.chain)

    def _labels_have_settled(self, standing: Standing, now: float) -> bool:
        """A first model from half of a corpus would lack topics until the next round."""
        self._wanted_since = self._wanted_since or time.monotonic()
        waited = time.monotonic() - self._wanted_since
        return age_of(standing.labels, now) >= _SETTLING_SECONDS or waited >= _MOST_SETTLING_SECONDS


def _loggable_reason(result: Round) -> str:
    """What follows the colon may be a plugin's words about a document."""
    return result.reason.partition(": ")[0]


def _log_round(result: Round) -> None:
    reason = _loggable_reason(result)
    if result.outcome == "failed":
        log.error("retraining failed; the status says more", cause=reason)
    else:
        facts = {"model": result.model, "reason": reason, "seconds": result.seconds}
        log.info("retrained", outcome=result.outcome, **facts)
