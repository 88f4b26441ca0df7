"""What will go wrong if it is left as it is. Each function gives a warning, or None."""

from collections.abc import Mapping, Sequence

from tagtide.monitoring.overview import LearningOverview
from tagtide.store.retention import Retention
from tagtide.transport.inspection import Storage, Stream, age_of

_NEARLY_FULL = 0.9
_OVERDUE_SECONDS = 3600


def eviction(storage: Storage | None) -> str | None:
    # The volatile policies take only keys that expire, and none that matters does.
    if not storage or not storage.eviction_policy.startswith("allkeys"):
        return None
    return (
        f"the server can evict our keys, streams and human labels included (maxmemory-policy "
        f"{storage.eviction_policy}); set maxmemory-policy to noeviction"
    )


def persistence(storage: Storage | None) -> str | None:
    if storage and storage.writes_fail:
        return "the server cannot write to its disk; see its log, and check the free space"
    if not storage or storage.append_only:
        return None
    return (
        "the server has no AOF persistence, so a crash makes it forget all since its last "
        "snapshot, if it takes any; set appendonly to yes"
    )


def memory(storage: Storage | None) -> str | None:
    if not storage or not 0 < storage.limit_bytes * _NEARLY_FULL <= storage.used_bytes:
        return None
    return (
        f"the server has used {storage.used_bytes / storage.limit_bytes:.0%} of its maxmemory; "
        "raise it, or keep less with keep_input and keep_labels"
    )


def unchecked(storage: Storage | None) -> str | None:
    if storage:
        return None
    return (
        "the server does not answer INFO, so it is unknown whether it can evict or forget our "
        "keys; check that maxmemory-policy is noeviction and appendonly is yes"
    )


def growth(streams: Mapping[str, Stream], retention: Retention) -> str | None:
    """`streams` are by kind: input, labels, dead and feedback."""
    growing = {
        kind: stream
        for kind, stream in streams.items()
        # A stream that someone else trims has soon lost more than it holds.
        if stream.key not in retention and stream.removed < stream.length / 10
    }
    if not growing:
        return None
    sizes = ", ".join(f"{stream.key} ({stream.length:,})" for stream in growing.values())
    settings = ", ".join(f"keep_{kind}" for kind in growing)
    return f"with no retention, streams only grow: {sizes}; to trim them, set {settings}"


def held_retention(streams: Sequence[Stream], retention: Retention, now: float) -> str | None:
    holders = [
        f"{name} of {stream.key}"
        for stream in streams
        if stream.key in retention
        for name, group in stream.groups.items()
        if name != "tagtide"
        and group.oldest
        and age_of(group.oldest, now) > retention[stream.key] + _OVERDUE_SECONDS
    ]
    if not holders:
        return None
    return (
        f"retention is held back by the group {', and '.join(holders)}; "
        "let it catch up, or remove it with XGROUP DESTROY"
    )


def no_worker(backlog: int, workers: int) -> str | None:
    if workers or not backlog:
        return None
    return "entries are waiting and no worker is running; start `tagtide run`"


def failed_retraining(learning: LearningOverview) -> str | None:
    last = learning.last_round
    if not last or last.outcome != "failed":
        return None
    return f"the last retraining failed ({last.reason}); `tagtide retrain` tries again"


def drift(learning: LearningOverview) -> str | None:
    if not learning.drift or not learning.drift.warnings:
        return None
    changes = "; ".join(learning.drift.warnings)
    return f"the stream has drifted ({changes}); teach the model with `tagtide review`"
