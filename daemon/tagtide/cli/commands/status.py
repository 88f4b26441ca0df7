"""`tagtide status`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.options import ConfigOption, RedisOption, StreamOption, connected
from tagtide.cli.terminal import one_line, print_json

if TYPE_CHECKING:
    from tagtide.service.status import Status

commands = typer.Typer()


@commands.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """Show the backlog, the workers, the live model, and what needs attention."""
    import msgspec

    from tagtide.service.status import gather_status

    with connected(config, redis=redis, stream=stream) as (settings, server):
        found = gather_status(server, settings)
    warnings = [warning for warning in found.warnings.values() if warning]
    if as_json:
        print_json(msgspec.structs.asdict(found) | {"warnings": warnings})
        return
    for name, value in [*_delivery(found), *(("Warning", warning) for warning in warnings)]:
        print(f"{name:<14}{one_line(value)}")


def _delivery(found: "Status") -> Iterator[tuple[str, str]]:
    yield "Stream", f"{found.stream} on {found.server}"
    yield "Backlog", _backlog(found)
    yield "Rate", f"{found.rate:,.1f} a second, over the last minute"
    yield "Workers", str(found.workers)
    for daemon in found.daemons:
        facts = [f"{daemon.workers} on {daemon.host} (pid {daemon.pid}): {daemon.state}"]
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


def _span(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f}{unit}"
    return f"{seconds:.0f}s"
