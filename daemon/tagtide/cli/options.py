"""The options of every command that uses a server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from tagtide.redis.server import Server
    from tagtide.runtime.settings import Settings

RedisOption = Annotated[
    str | None,
    typer.Option("--redis", metavar="URL", help="Your server. [default: a private one]"),
]
StreamOption = Annotated[
    str | None,
    typer.Option("--stream", metavar="NAME", help="The input stream. [default: tagtide]"),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="FILE", help="A TOML file of settings. Flags and variables beat it."
    ),
]


def pass_to_subcommand(context: typer.Context, **flags: Any) -> bool:
    """Whether there is one. The server's flags mean the same before it as after it."""
    if subcommand := context.invoked_subcommand:
        context.default_map = {subcommand: {k: v for k, v in flags.items() if v is not None}}
    return bool(subcommand)


@contextmanager
def connected(config: Path | None, **flags: Any) -> Iterator[tuple["Settings", "Server"]]:
    """The settings and their server, whose errors inside the block become one message."""
    from tagtide.runtime.settings import load_settings

    settings = load_settings(config, **flags)
    server = settings.connect()
    with server.explained():
        yield settings, server
