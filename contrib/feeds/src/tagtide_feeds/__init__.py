"""Sends the items of RSS and Atom feeds to a tagtide stream, each once."""

from collections.abc import Callable

from tagtide.plugin import hookimpl
from tagtide_feeds.command import feed


@hookimpl
def register_commands() -> dict[str, Callable[..., None]]:
    return {"feed": feed}
