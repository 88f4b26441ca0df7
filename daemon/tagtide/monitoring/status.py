"""A project at a glance, read from the server: what `status` prints and Prometheus scrapes."""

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


class Flow(msgspec.Struct, frozen=True, kw_only=True):
    """Of one stream, or of several together."""

    stream: str
    backlog: int  # unread and pending together
    backlog_is_exact: bool  # or else there are at least that many
    unread: int
    pending: int
    backlog_age_seconds: float
    input: int  # the entries that each stream holds
    labels: int
    dead: int
    revisions: int


class Status(Flow, frozen=True, kw_only=True):
    project: str
    streams: list[Flow]
    server: str
    rate: float  # entries a second, over the last minute
    workers: int
    daemons: list[Heartbeat]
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
        keys.revisions: settings.keep_labels,
        keys.dead: settings.keep_dead,
        keys.feedback: settings.keep_feedback,
    }
    return {key: seconds for key, seconds in chosen.items() if seconds is not None}


def gather_status(server: Server, settings: Settings) -> Status:
    """`server` is that of the project's first stream."""
    seen = [_look_at(each, settings) for each in settings.streams_beside(server)]
    flows = [flow for flow, _, _ in seen]
    daemons = list({(d.host, d.pid, d.name): d for _, each, _ in seen for d in each}.values())
    storage, learning = inspect_storage(server.store), learning_overview(server)
    warnings = advice.on_storage(storage, server.private is not None)
    for _, _, each in seen:
        warnings = {
            kind: "; ".join(dict.fromkeys(filter(None, [warnings.get(kind), each.get(kind)])))
            for kind in each | warnings
        }
    warnings |= {"retraining": advice.failed_retraining(learning), "drift": advice.drift(learning)}
    warnings["teacher"] = advice.troubled_teacher(learning)
    warnings["precision"] = advice.unproven_precision(learning)
    counts = ("backlog", "unread", "pending", "input", "labels", "dead", "revisions")
    return Status(
        **{name: sum(getattr(flow, name) for flow in flows) for name in counts},
        stream=", ".join(flow.stream for flow in flows),
        backlog_is_exact=all(flow.backlog_is_exact for flow in flows),
        backlog_age_seconds=max(flow.backlog_age_seconds for flow in flows),
        project=server.keys.store.input,
        streams=flows,
        server=server.address,
        rate=sum((daemon.rate for daemon in daemons), 0.0),
        workers=sum(daemon.workers for daemon in daemons),
        daemons=daemons,
        time=server_time(server.store),
        learning=learning,
        storage=storage,
        warnings={kind: warning or None for kind, warning in warnings.items()},
    )


def _look_at(server: Server, settings: Settings) -> tuple[Flow, list[Heartbeat], advice.Warnings]:
    keys = server.keys
    kinds = ("input", "labels", "revisions", "dead", "feedback")
    streams = {kind: inspect_stream(server, getattr(keys, kind)) for kind in kinds}
    entries, now = streams["input"], server_time(server)
    daemons = running_daemons(server, now)
    group = entries.groups.get(keys.group)
    pending, oldest = (group.pending, group.oldest) if group else (0, entries.first)
    flow = Flow(
        stream=keys.input,
        backlog=entries.unread + pending,
        backlog_is_exact=entries.unread_is_exact,
        unread=entries.unread,
        pending=pending,
        backlog_age_seconds=round(age_of(oldest, now), 3) if oldest else 0.0,
        **{kind: streams[kind].length for kind in kinds[:-1]},
    )
    # This command may not have been given the daemons' config file.
    retention = {key: age for daemon in daemons for key, age in daemon.retention.items()}
    retention |= retention_of(settings, keys)
    warnings = {
        "no_worker": advice.no_worker(keys.input, flow.backlog, daemons),
        "disagreement": advice.disagreement(daemons),
        "growth": None if server.private else advice.growth(streams, retention),
        "held_retention": advice.held_retention(list(streams.values()), keys.group, retention, now),
    }
    if keys.project and not server.private:  # under Cluster, the store may be on another node
        warnings |= advice.on_storage(inspect_storage(server), is_private=False)
    return flow, daemons, warnings
