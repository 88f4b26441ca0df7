"""`plugins`, `plugin new` and `plugin check`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from tagtide.cli.terminal import one_line, print_json, print_table, progress_bars, say
from tagtide.errors import PluginError

commands = typer.Typer()
plugin = typer.Typer(no_args_is_help=True, help="Start a plugin, or check one.")
commands.add_typer(plugin, name="plugin")

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


@commands.command()
def plugins(context: typer.Context, as_json: JsonOption = False) -> None:
    """List what is installed: chains, stages, commands and more, and any broken plugin."""
    from tagtide.chain.catalog import catalog

    found = catalog(taken=getattr(context.find_root().command, "commands", ()))
    if as_json:
        print_json(found)
        return
    print_table(
        ["Chain", "Package", "Description"],
        [[chain["name"], chain["package"], chain["description"]] for chain in found["chains"]],
    )
    print_table(
        ["Kind", "Stage", "Package", "Option", "Type", "Default"],
        [row for stage in found["stages"] for row in _stage_rows(stage)],
    )
    others = [
        [kind, each["name"], each["package"], each["description"]]
        for kind in ("command", "format", "field", "output")
        for each in found[f"{kind}s"]
    ]
    if others:
        print_table(["Kind", "Name", "Package", "Description"], others)
    for broken in found["broken"]:
        print(one_line("Broken: the plugin {plugin!r} of {package}: {error}".format_map(broken)))


def _stage_rows(stage: dict[str, Any]) -> Iterator[list[str]]:
    head = [stage["kind"], stage["name"], stage["package"]]
    if not stage["options"]:
        yield head
    for option in stage["options"]:
        default = "(required)" if option["required"] else _shown(option["default"])
        yield [*head, option["name"], option["type"], default]
        head = [""] * len(head)


def _shown(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, dict) and "name" in value:  # a stage, whose options have their own rows
        value = value["name"]
    return "(none)" if value is None else json.dumps(value, ensure_ascii=False)


@plugin.command()
def new(
    kind: Annotated[
        str,
        typer.Argument(
            help="reader, tokenizer, selector, weighter, classifier, recipe or teacher."
        ),
    ],
    name: Annotated[str, typer.Argument(help="The name of the stage, its chain and the folder.")],
) -> None:
    """Write an installable package with a small working stage, a chain and a test."""
    from tagtide.scaffold import write_plugin

    print(write_plugin(kind, name, Path()))
    say(
        "Next, in the environment where tagtide is installed:\n"
        f"  pip install -e ./{name}\n"
        f"  tagtide plugin check {name}\n"
        f"  tagtide train CORPUS -o MODEL --chain {name}"
    )


@plugin.command()
def check(
    name: Annotated[str, typer.Argument(help="An installed stage, chain, plugin or package.")],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="OPTION=VALUE", help="Check a stage with this option."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run the conformance checks that the built-in stages pass."""
    from tagtide.chain.spec import parse_overrides
    from tagtide.testing import run_checks

    with progress_bars():
        results = run_checks(name, options=parse_overrides(settings or []))
    failed = sum(bool(result.failure) for result in results)
    if as_json:
        checks = [result._asdict() for result in results]
        print_json({"passed": len(results) - failed, "failed": failed, "checks": checks})
    else:
        for subject in dict.fromkeys(result.subject for result in results):
            print(one_line(subject))
            for _, title, failure in (result for result in results if result.subject == subject):
                print(
                    f"  FAILED  {title}: {one_line(failure)}" if failure else f"  ok      {title}"
                )
    if failed:
        raise PluginError(f"{name} failed {failed} of {len(results)} checks")
    if not as_json:
        print(f"{name} passed all {len(results)} checks")
