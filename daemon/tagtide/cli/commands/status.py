"""`tagtide status`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from tagtide.cli.options import JsonOption, on_project
from tagtide.cli.terminal import one_line, percent, print_json

if TYPE_CHECKING:
    from tagtide.monitoring.drift import Drift
    from tagtide.monitoring.overview import LearningOverview, Precision
    from tagtide.monitoring.status import Flow, Status
    from tagtide.operations.project import Project

commands = typer.Typer()


@commands.command()
@on_project
def status(as_json: JsonOption = False, *, project: "Project") -> None:
    """Show the backlog, the live model, and what needs attention."""
    from tagtide.operations.status import status

    found = status(project)
    if as_json:
        print_json(found.flattened())
        return
    warnings = [("Warning", warning) for warning in found.raised]
    for name, value in [*_delivery(found), *_learning(found), *warnings]:
        print(f"{name:<14}{one_line(value)}")


def _delivery(found: "Status") -> Iterator[tuple[str, str]]:
    yield "Stream", f"{found.stream} on {found.server}"
    yield "Backlog", _backlog(found)
    for flow in found.streams if len(found.streams) > 1 else ():
        yield "", f"{flow.stream}: {_backlog(flow)}"
    yield "Rate", f"{found.rate:,.1f} a second, over the last minute"
    yield "Workers", str(found.workers)
    for daemon in found.daemons:
        facts = [f"{daemon.workers} on {daemon.host} (pid {daemon.pid}): {daemon.state}"]
        facts += [f"model {version}" for version in daemon.models]
        facts += [f"{daemon.restarts:,} restarted"] if daemon.restarts else []
        facts += [daemon.metrics] if daemon.metrics else []
        yield "", ", ".join(facts)
    yield (
        "Tags",
        f"{found.labels:,}" + f", and {found.revisions:,} revisions" * bool(found.revisions),
    )
    yield "Dead letters", f"{found.dead:,}" + ("; `tagtide dead` says why" if found.dead else "")


def _backlog(found: "Flow") -> str:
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
    if learning.model:
        yield "Accuracy", _accuracy(learning)
    if learning.precision:
        yield "Precision", _precision(learning.precision)
    yield "Human labels", f"{learning.human_labels:,} (topics: {len(learning.topics):,})"
    if withheld := learning.withheld_topics:
        yield "", f"too few to publish: {one_line(', '.join(withheld), 200)}; see `tagtide topics`"
    if learning.teacher:
        yield "Teacher", f"{learning.teacher}: {learning.model_labelled:,} model-labelled documents"
    if scarce := learning.scarce_topics:
        yield "", f"found little of {one_line(', '.join(scarce), 200)}; add keywords, or labels"
    yield "Pool", f"{learning.pool_documents:,} documents, {learning.pool_bytes / 2**20:.1f} MiB"
    step = learning.retraining_step
    rounds = ["running now" + f" ({step})" * bool(step)] if learning.retraining_now else []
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
        return "none yet" + (
            ""
            if learning.human_labels
            else "; start with `tagtide topics import` or `tagtide learn`"
        )
    facts = [learning.model, f"chain {learning.chain}", f"{_span(learning.model_age_seconds)} old"]
    facts += ["held by a rollback"] if learning.held else []
    return ", ".join(facts)


def _accuracy(learning: "LearningOverview") -> str:
    if not learning.accuracy_interval:
        return (
            f"not measured yet; label at least {learning.audits_needed} more documents with "
            "`tagtide review --audit`"
        )
    low, high = map(percent, learning.accuracy_interval)
    basis = f"95% interval {low} to {high}, from {learning.audits:,} audits"
    return f"{percent(learning.accuracy)} of the stream ({basis})"


def _precision(precision: "Precision") -> str:
    if precision.min_score is None:
        more = f"at least {precision.audits_needed:,} more audits (`tagtide review --audit`)"
        return f"{precision.wanted:g} needs {more}; until then every tag is unsure"
    cut = f"publishing scores from {precision.min_score:.2f}"
    return f"{precision.wanted:g}, by {cut}: about {precision.coverage:.0%} of the stream"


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
