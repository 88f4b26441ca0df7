"""`tagtide status`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.options import ConfigOption, RedisOption, StreamOption, connected
from tagtide.cli.terminal import one_line, print_json

if TYPE_CHECKING:
    from tagtide.monitoring.overview import Drift
    from tagtide.monitoring.status import Status

commands = typer.Typer()


@commands.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """Show the backlog, the workers, the live model, and what needs attention."""
    from tagtide.monitoring.status import gather_status

    with connected(config, redis=redis, stream=stream) as (settings, server):
        found = gather_status(server, settings)
    if as_json:
        print_json(found.flattened())
        return
    warnings = [("Warning", warning) for warning in found.raised]
    for name, value in [*_delivery(found), *_learning(found), *warnings]:
        print(f"{name:<14}{one_line(value)}")


def _delivery(found: "Status") -> Iterator[tuple[str, str]]:
    yield "Stream", f"{found.stream} on {found.server}"
    yield "Backlog", _backlog(found)
    yield "Rate", f"{found.rate:,.1f} a second, over the last minute"
    yield "Workers", str(found.workers)
    for daemon in found.daemons:
        facts = [f"{daemon.workers} on {daemon.host} (pid {daemon.pid}): {daemon.state}"]
        facts += [f"model {version}" for version in daemon.models]
        facts += [f"{daemon.restarts:,} restarted"] if daemon.restarts else []
        facts += [daemon.metrics] if daemon.metrics else []
        yield "", ", ".join(facts)
    yield "Labels", f"{found.labels:,}"
    yield "Dead letters", f"{found.dead:,}" + ("; `tagtide dead` says why" if found.dead else "")


def _backlog(found: "Status") -> str:
    if not found.backlog:
        return "0"
    return (
        f"{'' if found.backlog_is_exact else 'at least '}{found.backlog:,} "
        f"({found.unread:,} unread, {found.pending:,} pending), "
        f"the oldest for {_span(found.backlog_age_seconds)}"
    )


def _learning(found: "Status") -> Iterator[tuple[str, str]]:
    learning = found.learning
    yield "Model", _model(found)
    yield "Human labels", f"{learning.human_labels:,} (topics: {len(learning.topics):,})"
    yield "Pool", f"{learning.pool_documents:,} documents, {learning.pool_bytes / 2**20:.1f} MiB"
    rounds = ["running now"] if learning.retraining_now else []
    if last := learning.last_round:
        rounds.append(f"{last.outcome} {_span(found.time - last.finished_at)} ago: {last.reason}")
    yield "Retraining", "; ".join(rounds) or "none yet"
    for candidate in last.candidates if last else ():
        if candidate.error:
            yield "", f"the recipe {candidate.recipe} failed: {candidate.error}"
    yield "Drift", _drift(learning.drift)


def _model(found: "Status") -> str:
    learning = found.learning
    if learning.model_age_seconds is None:
        if found.model:
            return f"{found.model}, from a file"
        return "none yet" + ("" if learning.human_labels else "; teach one with `tagtide learn`")
    facts = [learning.model, f"chain {learning.chain}", f"{_span(learning.model_age_seconds)} old"]
    facts += [f"{learning.accuracy:.1%} cross-validated"] if learning.accuracy is not None else []
    facts += ["held by a rollback"] if learning.held else []
    return ", ".join(facts)


def _drift(drift: "Drift | None") -> str:
    if not drift or not drift.earlier:
        return "nothing to compare yet"
    now, before = drift.recent, drift.earlier
    return (
        f"label shares moved by {drift.label_shift:.0%}, "
        f"confidence {before.confidence:.0%} to {now.confidence:.0%}, "
        f"unknown words {before.unknown_words:.0%} to {now.unknown_words:.0%}"
    )


def _span(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f}{unit}"
    return f"{seconds:.0f}s"
