"""The options of every command that uses a server."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from tagtide.cli.terminal import say

RedisOption = Annotated[
    str | None,
    typer.Option("--redis", metavar="URL", help="Your server. [default: a private one]"),
]
StreamOption = Annotated[
    list[str] | None,
    typer.Option("--stream", metavar="NAME", help="An input stream. [default: tagtide]"),
]
ProjectOption = Annotated[
    str | None,
    typer.Option(
        "--project", metavar="NAME", help="Whose topics and models. [default: the stream's name]"
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="FILE", help="A TOML file of settings. Flags and variables beat it."
    ),
]
EvictionOption = Annotated[
    bool | None, typer.Option("--allow-eviction", help="Accept a server that can evict labels.")
]
TeacherOption = Annotated[
    str | None,
    typer.Option(
        "--teacher",
        metavar="NAME_OR_TOML",
        help="What starts a topic with no labels. [default: keywords]",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, an object a line.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
# For a change that does not ask, so that a script may pass --yes to any.
NeedlessYesOption = Annotated[bool, typer.Option("--yes", "-y", hidden=True)]

SERVER_FLAGS = {
    "redis": RedisOption,
    "stream": StreamOption,
    "project": ProjectOption,
    "config": ConfigOption,
}
Command = Callable[..., None]


def on_project(command: Command, **settings: Any) -> Command:
    """Give `command` the server's flags, and the open project as its parameter `project`.

    Each of `settings` is one more flag, named after the setting that it sets.
    """
    options = SERVER_FLAGS | settings

    @functools.wraps(command)
    def with_flags(context: typer.Context, **arguments: Any) -> None:
        flags = {name: arguments.pop(name) or None for name in options}
        if subcommand := context.invoked_subcommand:  # they mean the same before it as after it
            context.default_map = {subcommand: {k: v for k, v in flags.items() if v}}
            return
        from tagtide.operations.project import open_project
        from tagtide.runtime.settings import load_settings

        with open_project(load_settings(**flags)) as project:
            try:
                command(**arguments, project=project)
            finally:
                if count := project.unusable_feedback:
                    say(f"Feedback that could not be used: {count:,}. `tagtide dead` says why.")

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "project"]
    parameters = [
        *own,
        inspect.Parameter("context", keyword, annotation=typer.Context),
        *(inspect.Parameter(n, keyword, default=None, annotation=o) for n, o in options.items()),
    ]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_flags


storing_on_project = functools.partial(on_project, allow_eviction=EvictionOption)
