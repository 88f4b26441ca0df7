"""`tagtide send`, `tail` and `dead`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.corpus_options import CORPUS_HELP, print_summary, reads_corpus
from tagtide.cli.options import JsonOption, on_project
from tagtide.cli.terminal import one_line, print_json, print_table, progress_bars, say
from tagtide.errors import CorpusError, TagtideError
from tagtide.progress import track

if TYPE_CHECKING:
    from tagtide.corpus import ReadOptions
    from tagtide.operations.project import Project

commands = typer.Typer()
dead = typer.Typer(invoke_without_command=True)
commands.add_typer(dead, name="dead")


@commands.command()
@on_project
@reads_corpus
def send(
    corpora: Annotated[list[Path], typer.Argument(metavar="CORPUS...", help=CORPUS_HELP)],
    *,
    reading: "ReadOptions",
    project: "Project",
) -> None:
    """Publish documents to the input stream."""
    from tagtide.corpus import Summary, read_batches
    from tagtide.corpus.summary import counted
    from tagtide.operations.streams import send

    summary, sent = Summary(), 0
    try:
        with progress_bars():
            for _ in track(
                send(project, read_batches(corpora, reading, summary), summary), "Sending"
            ):
                sent += 1
    except BaseException:
        if sent:
            say(f"At least {sent:,} documents had been sent.")
        raise
    print_summary(summary)
    if not sent and summary.skipped:
        raise CorpusError("nothing was sent: no row could be read")
    print(f"Sent {counted(sent, 'document')} to {one_line(project.stream.keys.input)}.")


@commands.command()
@on_project
def tail(
    last: Annotated[
        int, typer.Option("--last", "-n", min=0, help="Begin with this many earlier tags.")
    ] = 10,
    from_start: Annotated[bool, typer.Option("--all", help="Begin with every tag.")] = False,
    follow: Annotated[bool, typer.Option(help="Wait for more.")] = True,
    revisions: Annotated[
        bool, typer.Option("--revisions", help="Follow the changes to published tags.")
    ] = False,
    as_json: JsonOption = False,
    *,
    project: "Project",
) -> None:
    """Follow the tags as they are published."""
    from tagtide.operations.streams import tags, typed

    for page in tags(project, None if from_start else last, follow, revisions):
        if as_json:
            for tag in page:
                print_json(typed(tag))
        else:
            print("\n".join(map(_line, page)), flush=True)


def _line(tag: dict[str, str]) -> str:
    from tagtide.operations.streams import typed

    several = typed(tag)["labels"] if "labels" in tag else ()
    topics = ", ".join(each["label"] for each in several) if isinstance(several, list) else ""
    why = ", ".join(filter(None, (tag.get("reason"), tag.get("guess"))))
    verdict = topics or tag.get("label") or f"(abstained: {why})"
    columns = [tag.get("source", ""), tag.get("id", "-"), verdict, tag.get("score", "")]
    return "\t".join(map(one_line, columns))


@dead.callback()
@on_project
def list_dead(
    last: Annotated[
        int | None, typer.Option("--last", "-n", min=1, help="[default: 50, or all with --json]")
    ] = None,
    as_json: JsonOption = False,
    *,
    project: "Project",
) -> None:
    """List the entries that could not be tagged, and why."""
    from tagtide.operations.streams import count_dead_letters, dead_letters

    letters = dead_letters(project, last or (None if as_json else 50))
    if as_json:
        for letter in letters:
            print_json(letter)
    elif rows := [(letter.source, letter.reason, _preview(letter.fields)) for letter in letters]:
        print_table(["source", "reason", "fields"], rows)
        total = count_dead_letters(project)
        say(f"{len(rows):,} of {total:,} dead letters. `tagtide dead replay` sends them again.")
    else:
        print("No dead letters.")


def _preview(fields: dict[str, str]) -> str:
    return one_line(" ".join(f"{name[:20]}={value[:40]}" for name, value in fields.items()), 60)


@dead.command()
@on_project
def replay(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[SOURCE]...", help="Only these.  [default: all]")
    ] = None,
    *,
    project: "Project",
) -> None:
    """Send dead letters again, and take them off the list."""
    from tagtide.corpus.summary import counted
    from tagtide.operations.streams import replay

    sent, empty, unknown = replay(project, sources or ())
    print(f"Sent {counted(sent, 'dead letter')} again.")
    if empty:
        say(f"{empty:,} stay listed: their entries were trimmed away, so there is nothing to send.")
    if unknown:
        raise TagtideError(f"no dead letter has the source {unknown[0]}", "dead")
