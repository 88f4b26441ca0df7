"""`tagtide retag`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.options import JsonOption, on_project
from tagtide.cli.terminal import one_line, print_json, progress_bars, say

if TYPE_CHECKING:
    from tagtide.operations.project import Project

commands = typer.Typer()

_ModelOption = Annotated[
    Path | None, typer.Option("--model", metavar="FILE", help="Tag with this. [default: the live]")
]


@commands.command()
@partial(on_project, model=_ModelOption)
def retag(
    since: Annotated[
        str,
        typer.Option(metavar="TIME", help="Only newer input: 2d, 2026-01-31, or an entry's ID."),
    ] = "",
    as_json: JsonOption = False,
    *,
    project: "Project",
) -> None:
    """Tag the kept input again, and publish what changed as revisions. It resumes if stopped."""
    from tagtide.corpus.summary import counted
    from tagtide.operations.retagging import retag
    from tagtide.runtime.log import configure_logging

    configure_logging("warning", "text")
    with progress_bars():
        results = retag(project, since)
    for result in results:
        if result.resumed_after:
            say(f"Resumed after {counted(result.resumed_after, 'document')}.")
        if result.failed:
            say(f"{counted(result.failed, 'document')} could not be tagged again.")
        if as_json:
            print_json(result)
        else:
            print(
                f"Tagged {counted(result.documents, 'document')} of {one_line(result.stream)} "
                f"again with {result.model}, and published {counted(result.revisions, 'revision')}."
            )
