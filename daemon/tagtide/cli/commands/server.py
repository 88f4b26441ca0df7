"""`tagtide server`: the private server, which commands use when they are given no URL."""

from typing import Annotated

import typer

from tagtide.cli.options import ConfigOption
from tagtide.cli.terminal import print_json, printable

commands = typer.Typer()
server = typer.Typer(invoke_without_command=True)
commands.add_typer(server, name="server")


@server.callback()
def default(context: typer.Context) -> None:
    """See, start or stop the private server, used when no --redis is given."""
    if not context.invoked_subcommand:
        status()


@server.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
) -> None:
    """Say whether it is running, and where."""
    from tagtide.redis.embedded import PrivateServer

    private = PrivateServer()
    running = private.is_running()
    facts: dict[str, object] = {"data": str(private.folder)}
    if running:
        facts = {"pid": private.pid, "socket": str(private.socket), "url": private.url} | facts
    if as_json:
        print_json({"running": running} | facts)
        return
    print(f"The private server is {'running' if running else 'not running'}.")
    for name, value in facts.items():
        print(printable(f"  {name:<7}{value}"))


@server.command()
def start(config: ConfigOption = None) -> None:
    """Start it now, and print its URL. Any command that needs it does so too."""
    from tagtide.redis.embedded import PrivateServer
    from tagtide.runtime.settings import load_settings

    settings = load_settings(config)
    private = PrivateServer(settings.server_memory)
    private.connect(settings.stream)
    print(private.url)


@server.command()
def stop() -> None:
    """Stop it. Its data stays for the next start."""
    from tagtide.redis.embedded import PrivateServer

    private = PrivateServer()
    if private.is_running():
        private.stop()
        print("The private server has stopped.")
    else:
        print("The private server is not running.")
