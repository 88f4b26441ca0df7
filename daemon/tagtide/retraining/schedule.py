"""When the daemon retrains."""

import time
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from tagtide.errors import ConfigError, TagtideError
from tagtide.learning.consulting import USUAL_TEACHER
from tagtide.redis.server import Server
from tagtide.retraining.chains import chain_record
from tagtide.retraining.process import RoundProcess, retrain_now
from tagtide.retraining.readiness import LEAST_GROWTH, is_outgrown, is_taught, obstacle
from tagtide.retraining.teachers import teacher_record
from tagtide.runtime import chores
from tagtide.runtime.hooks import DaemonHook
from tagtide.runtime.log import log
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Vitals
from tagtide.store.feedback import apply_feedback
from tagtide.store.inputs import share_layout
from tagtide.store.labels import topic_sizes
from tagtide.store.lease import Lease
from tagtide.store.records import BEGINNING, Round, Teaching
from tagtide.store.standing import Standing, read_standing, remember
from tagtide.store.versions import get_version
from tagtide.transport.inspection import age_of, refuse_eviction, server_time
from tagtide.transport.streams import last_id

_RETRY_SECONDS = 30.0  # after a failure, while there is no model of the project's chain
_PROOF = 3  # failed rounds, before the daemon's health says so
_SETTLING_SECONDS = 0.5
_QUIET_SECONDS = 1.5
_MOST_SETTLING_SECONDS = 10.0
_EARLY_SECONDS = 5.0


class Schedule(DaemonHook):
    def __init__(self, server: Server, settings: Settings) -> None:
        self._store, self._settings = server.store, replace(settings, teacher="")
        self._teacher = teacher_record(settings.teacher) if settings.teacher else None
        self._streams = settings.streams_beside(server)
        self._chain = chain_record(settings.chain) if settings.chain else None
        self._round: RoundProcess | None = None
        self._step = ""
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
        elif (
            settings.burst
            and not lack
            and (self._lacks_model(standing) or self._is_outgrown(standing))
        ):
            log.info("retraining")
            waiting = partial(log.info, "another round is running")
            result = retrain_now(store, settings, waiting, self._log_step)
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
            else:
                self._log_step()
        elif (
            not self._settings.burst and self._is_due() and (lease := Lease(self._store)).acquire()
        ):
            # Tagging need not wait for a download or an endpoint: the keywords go first.
            teacher = "" if read_standing(self._store).live else USUAL_TEACHER
            self._round = RoundProcess(lease, replace(self._settings, teacher=teacher))
            log.info("retraining")

    def stopping(self) -> None:
        if self._round:
            self._round.cancel()

    def _share_settings(self) -> None:
        if self._chain is not None:
            remember(self._store, "chain", self._chain)
        if self._teacher is not None:
            remember(self._store, "teacher", self._teacher)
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
            is_new |= bool(last and last.teaching and _has_more_to_teach(last.teaching))
            early = last and waited >= _EARLY_SECONDS and self._is_early_days(last, standing)
            is_time = bool(early) or waited >= self._settings.retrain_every
            return is_new and is_time and not obstacle(self._streams)
        if obstacle(self._streams):
            return False
        if last and last.outcome == "failed" and last.inputs.teach_alike(standing.inputs):
            return waited >= min(self._settings.retrain_every, _RETRY_SECONDS)
        return self._have_settled(standing, now)

    def _lacks_model(self, standing: Standing) -> bool:
        live, wanted = get_version(self._store, standing.live), standing.inputs
        made_so = live and (live.inputs.chain, live.inputs.teacher) == (
            wanted.chain,
            wanted.teacher,
        )
        return not standing.held and not made_so

    def _is_outgrown(self, standing: Standing) -> bool:
        live = get_version(self._store, standing.live)
        return bool(live and not standing.held and is_outgrown(live, self._streams, self._settings))

    def _is_early_days(self, last: Round, standing: Standing) -> bool:
        """A model of a teacher's follows the topic list at once, and the pool as it doubles."""
        live, then, now = get_version(self._store, standing.live), last.inputs, standing.inputs
        grown = then.pool < self._settings.pool_size and now.pool >= 2 * then.pool + LEAST_GROWTH
        return bool(live and is_taught(live) and (grown or then.topics != now.topics))

    def _have_settled(self, standing: Standing, now: float) -> bool:
        """A first model from half of a corpus would lack topics until the next round.

        One from a topic list waits likewise for the news that is to teach it.
        """
        self._wanted_since = self._wanted_since or time.monotonic()
        if time.monotonic() - self._wanted_since >= _MOST_SETTLING_SECONDS:
            return True
        if not standing.live and len(topic_sizes(self._store)) < 2:
            ends = {last_id(each, each.keys.input) for each in self._streams} - {BEGINNING}
            if not ends or min(age_of(end, now) for end in ends) < _QUIET_SECONDS:
                return False
        return age_of(standing.labels, now) >= _SETTLING_SECONDS

    def _log_step(self) -> None:
        step = read_standing(self._store).step
        if step and step != self._step:
            log.info("still retraining", step=step)
        self._step = step


def _has_more_to_teach(teaching: Teaching) -> bool:
    """With no news at all, a teacher may have recovered, or have a new day's budget."""
    return bool(teaching.trouble) or teaching.teacher != USUAL_TEACHER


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
    if result.teaching and result.teaching.trouble:
        log.warning("the teacher had trouble; the status says more")
