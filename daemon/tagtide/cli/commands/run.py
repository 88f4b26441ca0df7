"""`tagtide run`."""

import os
import signal
from pathlib import Path
from typing import Annotated, Any

import typer

from tagtide.cli.options import ConfigOption, RedisOption, TeacherOption

commands = typer.Typer()


def _option(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=description)


@commands.command()
def run(
    model: Annotated[Path | None, _option("FILE", "Serve this model, and never retrain.")] = None,
    chain: Annotated[str | None, _option("NAME_OR_TOML", "The chain to train.")] = None,
    force: Annotated[
        bool | None, typer.Option("--force", help="Take up --chain even if it does worse.")
    ] = None,
    teacher: TeacherOption = None,
    workers: Annotated[int | None, _option("N", "Processes that tag. [default: 1]")] = None,
    burst: Annotated[
        bool | None, typer.Option("--burst", help="Exit once nothing is unread or pending.")
    ] = None,
    rolling: Annotated[
        bool | None,
        typer.Option("--rolling", help="Start beside daemons with another model or other fields."),
    ] = None,
    claim_after: Annotated[
        str | None, _option("DURATION", "Take over what a silent worker holds. [default: 30s]")
    ] = None,
    retrain_every: Annotated[
        str | None, _option("DURATION", "Retrain if anything is new. [default: 15m]")
    ] = None,
    tag_timeout: Annotated[
        str | None, _option("DURATION", "Give up on a document that hangs. [default: 20s]")
    ] = None,
    min_score: Annotated[float | None, _option("P", "Abstain below this probability.")] = None,
    precision: Annotated[
        float | None, _option("P", "Abstain so that this share of the tags is right.")
    ] = None,
    top: Annotated[int | None, _option("K", "Add the K likeliest topics, as `top`.")] = None,
    start: Annotated[
        str | None, _option("beginning|end", "Where a new group starts. [default: beginning]")
    ] = None,
    metrics: Annotated[
        str | None, _option("[HOST:]PORT", "Metrics and health, or off. [default: 127.0.0.1:8433]")
    ] = None,
    allow_eviction: Annotated[
        bool | None, typer.Option("--allow-eviction", help="Accept a server that can evict labels.")
    ] = None,
    log_level: Annotated[str | None, _option("LEVEL", "debug, info, warning or error.")] = None,
    redis: RedisOption = None,
    stream: Annotated[
        list[str] | None, _option("NAME", "An input stream; repeat for more. [default: tagtide]")
    ] = None,
    project: Annotated[
        str | None, _option("NAME", "Whose topics and models. [default: the stream's name]")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Tag the stream: serve the live model, retrain it, and swap it in."""
    flags = dict(locals())  # each is named after its setting
    # Nothing is held yet, so being stopped during start-up is a clean exit too.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    # A worker is one core's work, and an OpenMP thread pool does not survive a fork.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from tagtide.runtime.settings import load_settings

    settings = load_settings(**flags)
    from tagtide.supervisor.daemon import run_daemon

    run_daemon(settings)
