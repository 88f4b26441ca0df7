"""When the daemon retrains."""

import time
from collections.abc import Sequence

from tagtide.errors import ConfigError, TagtideError
from tagtide.redis.server import Server
from tagtide.retraining.chains import chain_record
from tagtide.retraining.process import Retraining, retrain_now
from tagtide.runtime.hooks import DaemonHook
from tagtide.runtime.log import log
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Vitals
from tagtide.store.feedback import apply_feedback, share_layout
from tagtide.store.standing import (
    Round,
    Standing,
    read_standing,
    refuse_eviction,
    remember,
    topic_sizes,
)
from tagtide.store.versions import get_version
from tagtide.transport.inspection import age_of, server_time

_RETRY_SECONDS = 30.0  # after a failure, while there is no model of the stream's chain
_SETTLING_SECONDS = 0.5
_MOST_SETTLING_SECONDS = 10.0


def too_few_labels(server: Server) -> str:
    """Why no model can be trained, if none can."""
    topics = list(topic_sizes(server))
    if len(topics) >= 2:
        return ""
    found = f"human labels of only one topic, {topics[0]}" if topics else "no human labels"
    return (
        f"the stream {server.keys.input} has {found}; store about ten examples of each of two or "
        "more topics with `tagtide learn CORPUS`"
    )


class Schedule(DaemonHook):
    def __init__(self, server: Server, settings: Settings) -> None:
        self._server, self._settings = server, settings
        self._chain = chain_record(settings.chain) if settings.chain else None
        self._retraining: Retraining | None = None
        self._wanted_since: float | None = None
        self._workers: Sequence[Vitals] = ()

    def prepare(self) -> None:
        """Before the workers start. A burst cannot wait for a model, so it trains one here."""
        server, settings = self._server, self._settings
        if not settings.allow_eviction:
            refuse_eviction(server)
        read_standing(server)
        self._share_settings()
        if settings.burst:
            apply_feedback(server, settings.layout)
        state, obstacle = read_standing(server), too_few_labels(server)
        if obstacle and not state.live:
            advice = f"there is no model, and {obstacle}, or serve a file with --model"
            if settings.burst:
                raise ConfigError(advice)
            log.warning(f"{advice}. The input stays unread until then")
        elif settings.burst and not obstacle and self._lacks_model(state):
            log.info("retraining")
            result = retrain_now(server, settings, lambda: log.info("another round is running"))
            if result.outcome == "failed":
                cause = _loggable_reason(result)
                raise TagtideError(f"training failed: {cause}; `tagtide status` says more")
            _log_round(result)

    def start(self, workers: Sequence[Vitals]) -> None:
        self._workers = workers

    def tick(self) -> None:
        if self._retraining:
            if result := self._retraining.poll():
                self._retraining = None
                _log_round(result)
        elif not self._settings.burst and self._is_due():
            self._retraining = Retraining.start(self._server, self._settings)
            if self._retraining:
                log.info("retraining")

    def stopping(self) -> None:
        if self._retraining:
            self._retraining.cancel()

    def _share_settings(self) -> None:
        if self._chain is not None:
            remember(self._server, "chain", self._chain)
        share_layout(self._server, self._settings.layout)

    def _is_due(self) -> bool:
        if any(worker.outage for worker in self._workers):
            return False  # asking a server that does not answer would hold the supervisor up
        state = read_standing(self._server)
        if not state.layout:  # the server was flushed
            self._share_settings()
            return False
        if state.held or too_few_labels(self._server):
            return False
        now, last = server_time(self._server), state.finished_round
        waited = now - last.finished_at if last else float("inf")
        if not self._lacks_model(state):
            self._wanted_since = None
            is_new = not last or last.outcome == "failed" or last.inputs != state.inputs
            return is_new and waited >= self._settings.retrain_every
        tried = last and (last.inputs.labels, last.inputs.chain)
        if last and last.outcome == "failed" and tried == (state.labels, state.inputs.chain):
            return waited >= min(self._settings.retrain_every, _RETRY_SECONDS)
        return self._labels_have_settled(state, now)

    def _lacks_model(self, state: Standing) -> bool:
        live = get_version(self._server, state.live)
        return not state.held and (live is None or live.inputs.chain != state.inputs.chain)

    def _labels_have_settled(self, state: Standing, now: float) -> bool:
        """A first model from half of a `learn` would lack topics until the next round."""
        self._wanted_since = self._wanted_since or time.monotonic()
        waited = time.monotonic() - self._wanted_since
        return age_of(state.labels, now) >= _SETTLING_SECONDS or waited >= _MOST_SETTLING_SECONDS


def _loggable_reason(result: Round) -> str:
    """What follows the colon may be a plugin's words about a document."""
    return result.reason.partition(": ")[0]


def _log_round(result: Round) -> None:
    reason = _loggable_reason(result)
    if result.outcome == "failed":
        log.error("retraining failed; `tagtide status` says more", cause=reason)
    else:
        facts = {"model": result.model, "reason": reason, "seconds": result.seconds}
        log.info("retrained", outcome=result.outcome, **facts)
