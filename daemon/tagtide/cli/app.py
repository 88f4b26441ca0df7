"""The `tagtide` command: gathers the commands, and turns a user's mistake into one message."""

import atexit
import gc
import io
import os
import pkgutil
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from tagtide.cli import commands
from tagtide.cli.credentials import hide_credentials
from tagtide.cli.grouping import ByTask
from tagtide.cli.terminal import say, worded
from tagtide.errors import TagtideError


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tagtide {version('tagtide')}")
        raise typer.Exit


def _root(
    config: Annotated[
        Path | None, typer.Option(help="A TOML file of settings. Flags and variables beat it.")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Tag news from a Redis stream, and learn while running. Start with `tagtide demo`."""
    if config:
        os.environ["TAGTIDE_CONFIG"] = str(config)


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="tagtide",
        cls=ByTask,
        callback=_root,
        epilog="Plugins can add commands, which `tagtide plugins` lists.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
        app.add_typer(import_module(module.name).commands)
    return app


def main() -> None:
    # Every hot loop here is single-threaded; idle BLAS threads would only spin and slow start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading numba and tagging a batch make many objects, and next to no garbage in cycles.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115 (None if it was closed)
    # Results are UTF-8 whatever the locale, as JSON Lines must be.
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    hide_credentials()
    try:
        build_app()()
    except TagtideError as error:
        say(f"tagtide: {worded(error)}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        say(f"tagtide: {where}{error.strerror or error}")
        sys.exit(1)
