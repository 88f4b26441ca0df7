"""Plugins' commands. Plugins are loaded only for a name that no built-in command has."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer
from typer.core import TyperGroup

from tagtide.cli.options import SERVER_FLAGS


class WithPluginCommands(TyperGroup):
    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return super().get_command(ctx, cmd_name) or _plugin_command(cmd_name)


def _plugin_command(name: str) -> Any:
    from tagtide.chain.registry import registry

    # A plugin that failed to load may be the one that has it, which the registry's error says.
    if not registry().broken and all(entry.name != name for entry in registry().commands):
        return None
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name)(_with_stream(registry().command(name)))
    return typer.main.get_command(app)


def _with_stream(function: Callable[..., None]) -> Callable[..., None]:
    """A parameter of the type `InputStream` becomes the flags that say where the stream is."""
    from tagtide.chain.hookspecs import InputStream

    given = inspect.signature(function, eval_str=True).parameters.values()
    wanted = [each.name for each in given if each.annotation is InputStream]
    if not wanted:
        return function

    @wraps(function)
    def command(**arguments: Any) -> None:
        from tagtide.operations.feeding import Feeding
        from tagtide.runtime.settings import load_settings

        settings = load_settings(**{flag: arguments.pop(flag) or None for flag in SERVER_FLAGS})
        stream: InputStream = Feeding(settings)
        function(**arguments, **dict.fromkeys(wanted, stream))

    parameters = [each for each in given if each.name not in wanted] + [
        inspect.Parameter(flag, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for flag, option in SERVER_FLAGS.items()
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command
