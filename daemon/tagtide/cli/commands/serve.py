"""`tagtide serve`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from tagtide.cli.options import (
    ConfigOption,
    EvictionOption,
    ProjectOption,
    RedisOption,
    StreamOption,
)

commands = typer.Typer()


def _option(flag: str, metavar: str, description: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=description)


@commands.command()
def serve(
    serve_port: Annotated[int | None, _option("--port", "PORT", "[default: 8434]")] = None,
    serve_host: Annotated[str | None, _option("--host", "ADDRESS", "[default: 127.0.0.1]")] = None,
    allowed_hosts: Annotated[
        list[str] | None, _option("--allow-host", "NAME", "A name that callers use for it.")
    ] = None,
    model: Annotated[
        Path | None, _option("--model", "FILE", "Only tag, with this model and no Redis.")
    ] = None,
    top: Annotated[int | None, _option("--top", "K", "Add the K likeliest topics.")] = None,
    min_score: Annotated[
        float | None, _option("--min-score", "P", "Abstain below this probability.")
    ] = None,
    precision: Annotated[
        float | None, _option("--precision", "P", "Abstain so that this share is right.")
    ] = None,
    allow_eviction: EvictionOption = None,
    redis: RedisOption = None,
    stream: StreamOption = None,
    project: ProjectOption = None,
    config: ConfigOption = None,
) -> None:
    """Open the console for editors, and the HTTP API.

    TAGTIDE_TOKEN sets the token. Without it, one is made, and the link that is printed holds it.
    """
    flags = dict(locals())  # each is named after its setting
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from tagtide.operations.project import open_project
    from tagtide.runtime.log import configure_logging
    from tagtide.runtime.settings import load_settings

    settings = load_settings(**flags)
    configure_logging(settings.log_level, settings.log_format)
    from tagtide.web import server

    with open_project(settings) as opened:
        server.serve(opened)
