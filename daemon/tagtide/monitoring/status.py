"""One stream at a glance, read from the server: what `status` prints and Prometheus scrapes."""

import msgspec

from tagtide.monitoring import advice
from tagtide.monitoring.overview import LearningOverview, learning_overview
from tagtide.redis.keys import Keys
from tagtide.redis.server import Server
from tagtide.runtime.settings import Settings
from tagtide.transport.heartbeats import Heartbeat, running_daemons
from tagtide.transport.inspection import (
    Storage,
    age_of,
    inspect_storage,
    inspect_stream,
    server_time,
)


class Status(msgspec.Struct, frozen=True, kw_only=True):
    stream: str
    server: str
    backlog: int  # unread and pending together
    backlog_is_exact: bool  # or else there are at least that many
    unread: int
    pending: int
    backlog_age_seconds: float
    rate: float  # entries a second, over the last minute
    workers: int
    daemons: list[Heartbeat]
    input: int  # the entries that each stream holds
    labels: int
    dead: int
    time: float  # by the server's clock
    learning: LearningOverview
    storage: Storage | None
    warnings: dict[str, str | None]  # every kind, with None where all is well

    @property
    def model(self) -> str | None:
        """The live version, or else one that is being served from a file."""
        served = (version for daemon in self.daemons for version in daemon.models)
        return self.learning.model or next(served, None)

    @property
    def raised(self) -> list[str]:
        return [warning for warning in self.warnings.values() if warning]

    def flattened(self) -> dict[str, object]:
        """For `status --json`."""
        facts = msgspec.structs.asdict(self)
        facts |= msgspec.structs.asdict(facts.pop("learning"))
        facts["last_retraining"] = facts.pop("last_round")
        return facts | {"model": self.model, "warnings": self.raised}


def retention_of(settings: Settings, keys: Keys) -> dict[str, float]:
    chosen = {
        keys.input: settings.keep_input,
        keys.labels: settings.keep_labels,
        keys.dead: settings.keep_dead,
        keys.feedback: settings.keep_feedback,
    }
    return {key: seconds for key, seconds in chosen.items() if seconds is not None}


def gather_status(server: Server, settings: Settings) -> Status:
    keys = server.keys
    kinds = ("input", "labels", "dead", "feedback")
    streams = {kind: inspect_stream(server, getattr(keys, kind)) for kind in kinds}
    entries = streams["input"]
    storage = inspect_storage(server)
    learning = learning_overview(server)
    now = server_time(server)
    daemons = running_daemons(server, now)

    group = entries.groups.get(keys.group)
    pending, oldest = (group.pending, group.oldest) if group else (0, entries.first)
    backlog, workers = entries.unread + pending, sum(daemon.workers for daemon in daemons)
    # This command may not have been given the daemons' config file.
    retention = {key: age for daemon in daemons for key, age in daemon.retention.items()}
    retention |= retention_of(settings, keys)

    return Status(
        stream=keys.input,
        server=server.address,
        backlog=backlog,
        backlog_is_exact=entries.unread_is_exact,
        unread=entries.unread,
        pending=pending,
        backlog_age_seconds=round(age_of(oldest, now), 3) if oldest else 0.0,
        rate=sum((daemon.rate for daemon in daemons), 0.0),
        workers=workers,
        daemons=daemons,
        input=entries.length,
        labels=streams["labels"].length,
        dead=streams["dead"].length,
        time=now,
        learning=learning,
        storage=storage,
        warnings={
            "no_worker": advice.no_worker(backlog, workers),
            "eviction": advice.eviction(storage),
            "persistence": advice.persistence(storage),
            "memory": advice.memory(storage),
            "unchecked": advice.unchecked(storage),
            "growth": advice.growth(streams, retention),
            "held_retention": advice.held_retention(list(streams.values()), retention, now),
            "retraining": advice.failed_retraining(learning),
            "drift": advice.drift(learning),
        },
    )
