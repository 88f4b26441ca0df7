"""Whether this daemon is doing its job, judged without asking the server."""

import time
from collections.abc import Sequence
from enum import StrEnum

from tagtide.runtime import chores
from tagtide.runtime.vitals import Activity, Vitals

# Longer than any wait on the server. Tagging has a limit of its own, which the supervisor enforces.
_SILENT_SECONDS = 30


class Health(StrEnum):
    """Best first."""

    TAGGING = "tagging"
    WAITING_FOR_MODEL = "waiting for a model"
    FAILING = "failing"  # a background job
    WAITING_FOR_SERVER = "waiting for the server"
    STARTING = "starting"
    STUCK = "stuck"

    @property
    def is_healthy(self) -> bool:
        """A daemon with no model yet is as it should be: a restart would not help."""
        return self in (Health.TAGGING, Health.WAITING_FOR_MODEL)


def daemon_health(workers: Sequence[Vitals]) -> Health:
    """That of its best worker, since one is enough to keep the stream moving."""
    best = min(map(_worker_health, workers), key=list(Health).index, default=Health.STARTING)
    return Health.FAILING if best.is_healthy and chores.failing() else best


def describe_health(workers: Sequence[Vitals]) -> str:
    state = daemon_health(workers)
    return f"{state}: {', '.join(chores.failing())}" if state == Health.FAILING else state


def _worker_health(worker: Vitals) -> Health:
    if not worker.pid or worker.activity == Activity.STARTING:
        return Health.STARTING
    computing = worker.activity in (Activity.TAGGING, Activity.CHECKING_MODEL)
    if not computing and time.monotonic() - worker.beat > _SILENT_SECONDS:
        return Health.STUCK
    if worker.outage:
        return Health.WAITING_FOR_SERVER
    if worker.activity == Activity.WAITING_FOR_MODEL:
        return Health.WAITING_FOR_MODEL
    return Health.TAGGING


def count_running(workers: Sequence[Vitals]) -> int:
    return sum(bool(worker.pid) for worker in workers)


def models_served(workers: Sequence[Vitals]) -> list[str]:
    return sorted({worker.model.decode() for worker in workers if worker.pid and worker.model})
