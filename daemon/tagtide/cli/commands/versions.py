"""`tagtide retrain` and `tagtide models`."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tagtide.cli.commands.labels import mention_dead_feedback
from tagtide.cli.options import (
    ConfigOption,
    RedisOption,
    StreamOption,
    connected,
    pass_to_subcommand,
)
from tagtide.cli.terminal import one_line, print_json, print_table, say
from tagtide.errors import TagtideError

if TYPE_CHECKING:
    from tagtide.store.standing import CandidateScore, Round
    from tagtide.store.versions import Version

commands = typer.Typer()
models = typer.Typer()
commands.add_typer(models, name="models")

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_VERSION_HELP = "A version from `tagtide models`, or its first characters."


@commands.command()
def retrain(
    chain: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_TOML", help="Change the chain. [default: the daemon's]"),
    ] = None,
    as_json: JsonOption = False,
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """Run one round now, and say what it promoted or refused, and why."""
    from tagtide.operations.on_demand import catch_up, retrain_with

    with connected(config, redis=redis, stream=stream) as (settings, server):
        mention_dead_feedback(catch_up(server, settings))
        with _spinner("Retraining"):
            result = retrain_with(
                server, settings, chain, lambda: say("Waiting for another round to end.")
            )
    if as_json:
        print_json(_public(result, "id", "inputs") | {"promoted": result.outcome == "promoted"})
    if result.outcome == "failed":
        stays = f"; the live model stays {result.model}" if result.model else ""
        raise TagtideError(f"retraining failed: {result.reason}{stays}")
    if not as_json:
        print_round(result)


def print_round(result: "Round") -> None:
    if result.candidates:
        print_table(["candidate", "accuracy on held-out labels"], _rows(result.candidates))
    print(one_line(f"{result.outcome.capitalize()} {result.model}: {result.reason}"))


def _rows(candidates: Sequence["CandidateScore"]) -> list[tuple[str, str]]:
    return [
        (
            each.recipe + " (live)" * each.incumbent,
            f"failed: {each.error}" if each.error else _percent(each.accuracy),
        )
        for each in candidates
    ]


@models.callback(invoke_without_command=True)
def history(
    context: typer.Context,
    as_json: JsonOption = False,
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """The history of models, with scores and reasons; go back to one, or export it."""
    flags: dict[str, Any] = {"redis": redis, "stream": stream, "config": config}
    if pass_to_subcommand(context, **flags):
        return
    from tagtide.store.standing import read_standing
    from tagtide.store.versions import list_versions

    with connected(**flags) as (_, server):
        state, versions = read_standing(server), list_versions(server)
    if as_json:
        for version in versions:
            live = version.version == state.live
            facts = {"live": live, "held": live and state.held, "bytes": version.model.size}
            print_json(_public(version, "inputs", "model", "pool") | facts)
    elif versions:
        _print_history(versions, state.live, "held" if state.held else "live")
    else:
        say("No model yet. Store labels with `tagtide learn`, then `tagtide run` trains one.")


def _print_history(versions: Sequence["Version"], live: str, mark: str) -> None:
    for each in versions:
        when = datetime.fromtimestamp(each.published_at).strftime("%Y-%m-%d %H:%M:%S")
        is_live = each.version == live
        score = f"accuracy {_percent(each.accuracy)}"
        typer.secho(
            f"{one_line(each.version)}  {when}  {score}{f'  {mark}' * is_live}", bold=is_live
        )
        made_of = f"{each.human_labels:,} labels in {len(each.topics)} topics"
        print(
            "  " + one_line(f"{each.chain}, {each.recipe}: {made_of}, {each.unlabeled:,} unlabeled")
        )
        print("  " + one_line(each.reason))


@models.command()
def rollback(
    version: Annotated[
        str, typer.Argument(metavar="[VERSION]", help=_VERSION_HELP, show_default=False)
    ] = "",
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """Go back to the model before the live one, or to VERSION, and stay there until released."""
    from tagtide.store.versions import roll_back

    with connected(config, redis=redis, stream=stream) as (_, server):
        held = roll_back(server, version)
    print(f"{one_line(held)} is live, and stays so until `tagtide models release`.")


@models.command()
def release(
    redis: RedisOption = None, stream: StreamOption = None, config: ConfigOption = None
) -> None:
    """End a rollback: let retraining replace the live model again."""
    from tagtide.store import versions

    with connected(config, redis=redis, stream=stream) as (_, server):
        was_held = versions.release(server)
    print("Retraining may replace the live model again." if was_held else "No model was held.")


@models.command()
def export(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The model file to write.")],
    version: Annotated[str, typer.Option(metavar="V", help=_VERSION_HELP, show_default=False)] = "",
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """Write the live model as a file, for `tag`, `eval` and `run --model`."""
    from tagtide.cli.corpus_options import check_output
    from tagtide.files import replacing
    from tagtide.store.versions import find_version, model_bytes

    check_output(file)
    with connected(config, redis=redis, stream=stream) as (_, server):
        found = find_version(server, version)
        data = model_bytes(server, found)
    with replacing(file) as draft:
        draft.write_bytes(data)
    say(f"Wrote the model {found.version} to {file}")


def _public(record: "Round | Version", *hidden: str) -> dict[str, object]:
    return {name: getattr(record, name) for name in record.__struct_fields__ if name not in hidden}


def _percent(share: float | None) -> str:
    return "not measured" if share is None else f"{share:.1%}"


def _spinner(message: str) -> AbstractContextManager[object]:
    from rich.console import Console

    return Console(stderr=True).status(message) if sys.stderr.isatty() else nullcontext()
