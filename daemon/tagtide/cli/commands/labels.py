"""`tagtide labels` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.options import JsonOption, on_project
from tagtide.cli.terminal import one_line, print_json, print_table, progress_bars, say
from tagtide.errors import ConfigError

if TYPE_CHECKING:
    from tagtide.operations.project import Project

commands = typer.Typer()

_SHOWN = 50


@commands.command()
@on_project
def labels(
    topic: Annotated[str, typer.Option(metavar="T", help="Only this topic and its children.")] = "",
    search: Annotated[str, typer.Option(metavar="TEXT", help="Only those with this text.")] = "",
    suspect: Annotated[
        bool, typer.Option("--suspect", help="The likeliest mistakes first.")
    ] = False,
    count: Annotated[
        int | None,
        typer.Option("--count", "-n", min=1, metavar="N", help="[default: 50, or all with --json]"),
    ] = None,
    as_json: JsonOption = False,
    *,
    project: "Project",
) -> None:
    """List people's labels, newest first."""
    from tagtide.operations.labels import find_labels

    with progress_bars():
        found, missing = find_labels(project, topic, search, suspect)
    shown = found[: count or (None if as_json else _SHOWN)]
    if as_json:
        for each in shown:
            print_json(each.record())
    elif shown:
        rows = (
            [it.key, it.document.id, ", ".join(it.document.topics)]
            + [it.suggested] * suspect
            + [it.document.given, one_line(it.document.title or it.document.text or "(a page)", 40)]
            for it in shown
        )
        print_table(["key", "id", "label", *["looks like"] * suspect, "given as", "text"], rows)
        say(f"{len(shown):,} of {len(found):,} labels.")
    else:
        say("No label matches." if topic or search else "No labels yet: see `tagtide learn`.")
    _mention_missing(missing)


@commands.command()
@on_project
def export(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help=".jsonl, .csv, .tsv or .xlsx; - for the screen.")
    ],
    *,
    project: "Project",
) -> None:
    """Write every label, as a corpus that `learn` restores."""
    from tagtide.corpus.summary import counted
    from tagtide.corpus.writing import write_corpus
    from tagtide.operations.labels import all_labels

    held = all_labels(project)
    if not held.documents and file.is_file() and file.stat().st_size:
        raise ConfigError(
            f"the project {project.name} on {project.store.address} has no human labels, so {file} "
            "was left as it is; check --redis and --stream"
        )
    written = write_corpus(file, list(held.documents.values()))
    say(f"Wrote {counted(written, 'labelled document')} to {file}")
    _mention_missing(len(held.missing))


def _mention_missing(count: int) -> None:
    if count:
        say(
            f"Labels left out, as their documents are missing from the server: {count:,}. "
            "`tagtide learn` restores them from a backup."
        )
