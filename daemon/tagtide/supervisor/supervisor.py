"""Runs the workers as processes: replaces those that die or hang, and finds the entry at fault."""

import os
import signal
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import wait

from tagtide.chain.probe import fails_on_everything
from tagtide.errors import TagtideError
from tagtide.runtime import chores
from tagtide.runtime.hooks import DaemonHook, Hooks
from tagtide.runtime.log import log
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Activity, Vitals
from tagtide.supervisor.process import WorkerProcess
from tagtide.worker.pacing import Backoff
from tagtide.worker.worker import Worker

MakeWorker = Callable[[Vitals, Mapping[str, str]], Worker]

CHECK_PATIENCE = 10  # times tag_timeout: a model's first document may have to compile its code

_TICK_SECONDS = 1.0
_DRAIN_SECONDS = 4.0
_CLOSING_SECONDS = 0.5
_ECHO_SECONDS = 0.5  # a wrapper such as `timeout` delivers one signal twice
_HEALTHY_SECONDS = 10.0
# One death proves nothing: an operator, or the kernel short of memory, may have killed the worker.
_DEATHS_AS_PROOF = 5
_MAX_CONDEMNED = 10_000


@dataclass
class _Place:
    """One of the N workers. Each replacement takes over the consumer's name and what it held."""

    vitals: Vitals
    process: WorkerProcess | None = None
    start_at: float | None = 0.0  # None while it runs, and once it has finished
    started: float = 0.0
    published_before: int = 0
    last_beat: float = 0.0
    stalled: float = 0.0
    hung: bool = False
    failed_checks: int = 0
    suspect: str = ""  # the entry that it last died on, and how many times running
    deaths: int = 0
    backoff: Backoff = field(default_factory=lambda: Backoff(first=0.02, longest=5.0))


class Supervisor:
    def __init__(
        self, daemon: str, settings: Settings, make_worker: MakeWorker, hooks: Sequence[DaemonHook]
    ) -> None:
        self._make_worker, self._hooks = make_worker, Hooks(hooks)
        self._timeout = settings.tag_timeout
        self._places = [_Place(Vitals.shared()) for _ in range(settings.workers)]
        for number, place in enumerate(self._places, 1):
            place.vitals.name = f"{daemon}-{number}".encode()
        self._condemned: dict[str, str] = {}
        self._stop_by: float | None = None
        self._echo_until = 0.0

    def run(self) -> None:
        """Return when the workers have finished. The first signal drains, and the second exits."""
        alarm, bell = socket.socketpair()
        bell.setblocking(False)
        signal.set_wakeup_fd(bell.fileno())
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._stop())
        signal.signal(signal.SIGALRM, lambda *_: _leave_at_once())
        try:
            self._start_due()
            self._hooks.tell(lambda hook: hook.start([place.vitals for place in self._places]))
            self._watch(alarm)
        finally:
            self._drain(alarm)
            self._hooks.tell(lambda hook: hook.close())
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.set_wakeup_fd(-1)
        published = [(place.vitals.labels, place.vitals.dead) for place in self._places]
        log.info("stopped", labels=sum(n for n, _ in published), dead=sum(n for _, n in published))

    def _watch(self, alarm: socket.socket) -> None:
        tick_at = 0.0
        while self._stop_by is None:
            due = [place.start_at for place in self._places if place.start_at is not None]
            if not due and not self._running():
                return
            self._sleep(alarm, until=min([tick_at, *due]))
            for place in self._places:
                if place.process and place.process.has_ended():
                    self._examine(place, place.process)
            self._start_due()
            if time.monotonic() >= tick_at:
                self._end_hung_workers()
                chores.note("scheduling", self._hooks.tell(lambda hook: hook.tick()))
                tick_at = time.monotonic() + _TICK_SECONDS

    def _sleep(self, alarm: socket.socket, until: float) -> None:
        sentinels = [process.sentinel for process in self._running() if not process.has_ended()]
        if len(sentinels) < len(self._running()):
            return
        if alarm in wait([alarm, *sentinels], max(0.0, until - time.monotonic())):
            alarm.recv(64)

    def _running(self) -> list[WorkerProcess]:
        return [place.process for place in self._places if place.process]

    def _start_due(self) -> None:
        for place in self._places:
            if place.start_at is None or place.start_at > time.monotonic() or self._stop_by:
                continue
            vitals = place.vitals
            vitals.note(Activity.STARTING)
            vitals.outage = 0
            place.start_at, place.started, place.hung = None, time.monotonic(), False
            place.published_before = vitals.labels + vitals.dead
            place.process = WorkerProcess(
                partial(self._make_worker, vitals, self._condemned), vitals
            )
            vitals.pid = place.process.pid

    def _end_hung_workers(self) -> None:
        """Counts ticks, not the clock, so that a paused process or machine does not look hung."""
        limits = {
            Activity.TAGGING: self._timeout,
            Activity.CHECKING_MODEL: self._timeout * CHECK_PATIENCE,
        }
        for place in self._places:
            beat, limit = place.vitals.beat, limits.get(place.vitals.activity)
            if not place.process or limit is None or beat != place.last_beat:
                place.last_beat, place.stalled = beat, 0.0
            elif not place.process.is_paused():
                place.stalled += _TICK_SECONDS
                if place.stalled >= limit:
                    place.hung = True
                    place.process.send(signal.SIGKILL)

    def _examine(self, place: _Place, process: WorkerProcess) -> None:
        vitals = place.vitals
        place.process, vitals.pid = None, 0
        if vitals.failure:
            raise TagtideError(vitals.failure.decode(errors="ignore"))
        if vitals.activity == Activity.FINISHED:
            return
        how = "hung" if place.hung else process.describe_end()
        if place.hung or not process.was_killed():
            self._check_not_hopeless(place, how)
        suspect = vitals.suspect.decode()
        if suspect:
            self._blame(place, suspect, how)
        worked = vitals.labels + vitals.dead > place.published_before
        if suspect or worked or time.monotonic() - place.started > _HEALTHY_SECONDS:
            place.backoff.reset()
        place.start_at = time.monotonic() + place.backoff.next()
        vitals.restarts += 1
        log.warning(f"a worker {how}; starting another", pid=process.pid, entry=suspect or None)

    def _check_not_hopeless(self, place: _Place, how: str) -> None:
        if place.vitals.activity != Activity.CHECKING_MODEL:
            place.failed_checks = 0
            return
        place.failed_checks += 1
        if place.hung or place.failed_checks >= _DEATHS_AS_PROOF:
            raise fails_on_everything("the model", f"the worker {how}")

    def _blame(self, place: _Place, source: str, how: str) -> None:
        place.deaths = place.deaths + 1 if source == place.suspect else 1
        place.suspect = source
        if place.hung:
            self._condemned[source] = (
                f"tagging it hung: it timed out after {self._timeout:g}s (the tag_timeout setting)"
            )
        elif place.deaths >= _DEATHS_AS_PROOF:
            self._condemned[source] = f"tagging it crashed the worker, which {how}"
        if len(self._condemned) > _MAX_CONDEMNED:
            del self._condemned[next(iter(self._condemned))]

    def _stop(self) -> None:
        now = time.monotonic()
        if self._stop_by is None:
            self._stop_by, self._echo_until = now + _DRAIN_SECONDS, now + _ECHO_SECONDS
            for process in self._running():
                process.send(signal.SIGTERM)
        elif now > self._echo_until:
            self._stop_by = min(now, self._stop_by)
        # A hook may be waiting for a server that has frozen.
        signal.setitimer(signal.ITIMER_REAL, max(self._stop_by - now, 0) + _CLOSING_SECONDS)

    def _drain(self, alarm: socket.socket) -> None:
        self._stop_by = self._stop_by or time.monotonic() + _DRAIN_SECONDS
        for process in self._running():
            process.send(signal.SIGTERM)
        try:
            self._hooks.tell(lambda hook: hook.stopping())
        finally:
            while self._running():
                self._sleep(alarm, until=self._stop_by)
                for place in self._places:
                    if place.process and time.monotonic() >= self._stop_by:
                        place.process.end()
                    if place.process and place.process.has_ended():
                        if place.vitals.activity < Activity.FINISHED and not place.vitals.failure:
                            log.warning("a worker did not finish; what it held will be reclaimed")
                        place.process, place.vitals.pid = None, 0


def _leave_at_once() -> None:
    """The workers and any retraining end with this process."""
    log.warning("stopped without waiting for the server; what was held will be reclaimed")
    os._exit(0)
