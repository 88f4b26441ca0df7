"""What will go wrong if it is left as it is. Each function gives a warning, or None."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from tagtide.monitoring.overview import LearningOverview
from tagtide.redis.server import FULL
from tagtide.store.retention import Retention
from tagtide.transport.heartbeats import Heartbeat, differences
from tagtide.transport.inspection import Storage, Stream, age_of

Warnings = dict[str, str | None]  # by kind

_NEARLY_FULL = 0.9
_OVERDUE_SECONDS = 3600


def on_storage(storage: Storage | None, is_private: bool) -> Warnings:
    return {
        "eviction": _eviction(storage),
        "persistence": _persistence(storage),
        "memory": _memory(storage, is_private),
        "unchecked": _unchecked(storage),
    }


def _eviction(storage: Storage | None) -> str | None:
    # The volatile policies take only keys that expire, and none that matters does.
    if not storage or not storage.eviction_policy.startswith("allkeys"):
        return None
    return (
        f"the server can evict our keys, streams and human labels included (maxmemory-policy "
        f"{storage.eviction_policy}); set maxmemory-policy to noeviction"
    )


def _persistence(storage: Storage | None) -> str | None:
    if storage and storage.writes_fail:
        return "the server cannot write to its disk; see its log, and check the free space"
    if not storage or storage.append_only:
        return None
    return (
        "the server has no AOF persistence, so a crash makes it forget all since its last "
        "snapshot, if it takes any; set appendonly to yes"
    )


def _memory(storage: Storage | None, is_private: bool) -> str | None:
    if not storage or not 0 < storage.limit_bytes * _NEARLY_FULL <= storage.used_bytes:
        return None
    if is_private:
        return FULL
    return (
        f"the server has used {storage.used_bytes / storage.limit_bytes:.0%} of its maxmemory; "
        "raise it, or keep less with keep_input and keep_labels"
    )


def _unchecked(storage: Storage | None) -> str | None:
    if storage:
        return None
    return (
        "the server does not answer INFO, so it is unknown whether it can evict or forget our "
        "keys; check that maxmemory-policy is noeviction and appendonly is yes"
    )


def growth(streams: Mapping[str, Stream], retention: Retention) -> str | None:
    """`streams` are by kind: input, labels, revisions, dead and feedback."""
    growing = {
        kind: stream
        for kind, stream in streams.items()
        # A stream that someone else trims has soon lost more than it holds.
        if stream.key not in retention and stream.removed < stream.length / 10
    }
    if not growing:
        return None
    sizes = ", ".join(f"{stream.key} ({stream.length:,})" for stream in growing.values())
    kinds = dict.fromkeys(kind.replace("revisions", "labels") for kind in growing)
    settings = ", ".join(f"keep_{kind}" for kind in kinds)
    return f"with no retention, streams only grow: {sizes}; to trim them, set {settings}"


def held_retention(
    streams: Sequence[Stream], ours: str, retention: Retention, now: float
) -> str | None:
    holders = [
        f"{name} of {stream.key}"
        for stream in streams
        if stream.key in retention
        for name, group in stream.groups.items()
        if name != ours
        and group.oldest
        and age_of(group.oldest, now) > retention[stream.key] + _OVERDUE_SECONDS
    ]
    if not holders:
        return None
    return (
        f"retention is held back by the group {', and '.join(holders)}; "
        "let it catch up, or remove it with XGROUP DESTROY"
    )


def no_worker(stream: str, backlog: int, daemons: Sequence[Heartbeat]) -> str | None:
    if not backlog or any(daemon.workers for daemon in daemons):
        return None
    return f"entries are waiting in {stream} and no worker is running; start `tagtide run`"


def disagreement(daemons: Sequence[Heartbeat]) -> str | None:
    """A rolling change that was left half done."""
    for one, other in pairwise(daemon for daemon in daemons if daemon.settings):
        if difference := differences(one.settings, other.settings):
            return (
                f"the daemon on {one.host} (pid {one.pid}) tags differently from that on "
                f"{other.host} (pid {other.pid}): {difference}; stop one"
            )
    return None


def failed_retraining(learning: LearningOverview) -> str | None:
    last = learning.last_round
    if not last or last.outcome != "failed":
        return None
    return f"the last retraining failed ({last.reason}); `tagtide retrain` tries again"


def unproven_precision(learning: LearningOverview) -> str | None:
    precision = learning.precision
    if not learning.model or not precision or not precision.audits_needed:
        return None
    return (
        f"every tag is unsure, since too few audits show a precision of {precision.wanted:g}; "
        f"label at least {precision.audits_needed:,} more with `tagtide review --audit`"
    )


def troubled_teacher(learning: LearningOverview) -> str | None:
    if not learning.teacher_error:
        return None
    return f"the teacher had trouble ({learning.teacher_error}); the next round tries again"


def drift(learning: LearningOverview) -> str | None:
    if not learning.drift or not learning.drift.warnings:
        return None
    changes = "; ".join(learning.drift.warnings)
    return f"the stream has drifted ({changes}); teach the model with `tagtide review`"
