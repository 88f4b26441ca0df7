"""`tagtide retrain` and `tagtide models`."""

import sys
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.options import JsonOption, NeedlessYesOption, TeacherOption, on_project
from tagtide.cli.terminal import one_line, percent, print_json, print_table, say
from tagtide.errors import TagtideError

if TYPE_CHECKING:
    from tagtide.operations.models import ModelInfo
    from tagtide.operations.project import Project
    from tagtide.store.records import CandidateScore, Round

commands = typer.Typer()
models = typer.Typer()
commands.add_typer(models, name="models")

_VERSION_HELP = "A version from `tagtide models`, or its first characters."
_Force = Annotated[bool, typer.Option("--force", help="Take up --chain even if it does worse.")]
_waiting = partial(say, "Waiting for another round to end.")


@commands.command()
@partial(on_project, force=_Force, teacher=TeacherOption)
def retrain(
    chain: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_TOML", help="Try another chain. [default: the daemon's]"),
    ] = None,
    as_json: JsonOption = False,
    *,
    project: "Project",
) -> None:
    """Run one round now, and say what came of it."""
    from msgspec.structs import asdict

    from tagtide.operations.models import retrain

    with _spinner("Retraining"):
        result = retrain(project, chain, _waiting)
    if as_json:
        shown = {name: v for name, v in asdict(result).items() if name not in ("id", "inputs")}
        print_json(shown | {"promoted": result.outcome == "promoted"})
    if result.outcome == "failed":
        stays = f"; the live model stays {result.model}" if result.model else ""
        raise TagtideError(f"retraining failed: {result.reason}{stays}")
    if not as_json:
        print_round(result)


def print_round(result: "Round") -> None:
    rows = [(each.recipe + " (live)" * each.incumbent, _score(each)) for each in result.candidates]
    if rows:
        print_table(["candidate", "right on held-out labels"], rows)
    print(one_line(f"{result.outcome.capitalize()} {result.model}: {result.reason}"))
    if result.teaching and result.teaching.trouble:
        say(one_line(f"The teacher had trouble: {result.teaching.trouble}"))


def _score(candidate: "CandidateScore") -> str:
    return f"failed: {candidate.error}" if candidate.error else percent(candidate.held_out)


@models.callback(invoke_without_command=True)
@on_project
def history(as_json: JsonOption = False, *, project: "Project") -> None:
    """List the stored models; go back to one, or export it."""
    from tagtide.operations.models import list_models

    listed = list_models(project)
    for each in listed:
        (print_json if as_json else _print_model)(each)
    if not listed and not as_json:
        say("No model yet. Store labels with `tagtide learn`, then `tagtide run` trains one.")
    elif not as_json and not any(each.accuracy for each in listed if each.live):
        say("`tagtide review --audit` measures the live model's accuracy on the stream.")


def _print_model(model: "ModelInfo") -> None:
    when = f"{datetime.fromtimestamp(model.published_at):%Y-%m-%d %H:%M:%S}"
    mark = "  held" if model.held else "  live" * model.live
    score = "accuracy not measured"
    if interval := model.accuracy_interval:
        score = f"accuracy {percent(model.accuracy)} ({' to '.join(map(percent, interval))})"
    typer.secho(f"{one_line(model.version)}  {when}  {score}{mark}", bold=model.live)
    made_of = f"{model.human_labels:,} labels in {len(model.topics)} topics"
    print(
        "  " + one_line(f"{model.chain}, {model.recipe}: {made_of}, {model.unlabeled:,} unlabeled")
    )
    print("  " + one_line(model.reason))


@models.command()
@on_project
def rollback(
    version: Annotated[
        str, typer.Argument(metavar="[VERSION]", help=_VERSION_HELP, show_default=False)
    ] = "",
    *,
    project: "Project",
) -> None:
    """Go back to the model before, or to VERSION, and hold it."""
    from tagtide.operations.models import roll_back

    held = roll_back(project, version)
    print(f"{one_line(held)} is live, and stays so until `tagtide models release`.")


@models.command()
@on_project
def release(*, project: "Project") -> None:
    """End a rollback: let retraining replace the live model."""
    from tagtide.operations.models import release

    was_held = release(project)
    print("Retraining may replace the live model again." if was_held else "No model was held.")


@models.command()
@on_project
def drop(
    versions: Annotated[list[str], typer.Argument(metavar="VERSION...", help=_VERSION_HELP)],
    yes: NeedlessYesOption = False,
    *,
    project: "Project",
) -> None:
    """Remove stored models, other than the live one."""
    from tagtide.operations.models import drop

    print(one_line(f"Dropped {', '.join(drop(project, versions, _waiting))}."))


@models.command()
@on_project
def export(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The model file to write.")],
    version: Annotated[str, typer.Option(metavar="V", help=_VERSION_HELP, show_default=False)] = "",
    *,
    project: "Project",
) -> None:
    """Write the live model as a file."""
    from tagtide.cli.corpus_options import check_output
    from tagtide.files import replacing
    from tagtide.operations.models import model_file

    check_output(file)
    name, data = model_file(project, version)
    with replacing(file) as draft:
        draft.write_bytes(data)
    say(f"Wrote the model {name} to {file}")


def _spinner(message: str) -> AbstractContextManager[object]:
    from rich.console import Console

    return Console(stderr=True).status(message) if sys.stderr.isatty() else nullcontext()
