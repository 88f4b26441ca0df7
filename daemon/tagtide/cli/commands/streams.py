"""`tagtide send`, `tail` and `dead`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tagtide.cli.corpus_options import CORPUS_HELP, print_summary, reads_corpus
from tagtide.cli.options import (
    ConfigOption,
    RedisOption,
    StreamOption,
    connected,
    pass_to_subcommand,
)
from tagtide.cli.terminal import one_line, print_json, print_table, progress_bars, say
from tagtide.errors import CorpusError, DocumentError, TagtideError
from tagtide.progress import track

if TYPE_CHECKING:
    from tagtide.corpus import ReadOptions, Summary
    from tagtide.corpus.rows import Rows
    from tagtide.transport.delivery import Entry
    from tagtide.transport.entries import Fields, Layout

commands = typer.Typer()
dead = typer.Typer(invoke_without_command=True)
commands.add_typer(dead, name="dead")

JsonOption = Annotated[bool, typer.Option("--json", help="One JSON object a line.")]


@commands.command()
@reads_corpus
def send(
    corpora: Annotated[list[Path], typer.Argument(metavar="CORPUS...", help=CORPUS_HELP)],
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Publish documents to the input stream. Their labels stay behind."""
    from tagtide.corpus import Summary, read_batches
    from tagtide.corpus.summary import counted
    from tagtide.transport.streams import publish

    summary, sent = Summary(), 0
    batches = read_batches(corpora, reading, summary)
    with connected(config, redis=redis, stream=stream) as (settings, server), progress_bars():
        ids = (
            source
            for batch in batches
            for source in publish(
                server, server.keys.input, _entries(batch, settings.layout, summary)
            )
        )
        try:
            for _ in track(ids, "Sending"):
                sent += 1
        except BaseException:
            if sent:
                say(f"At least {sent:,} documents had been sent.")
            raise
    print_summary(summary)
    if not sent and summary.skipped:
        raise CorpusError("nothing was sent: no row could be read")
    print(f"Sent {counted(sent, 'document')} to {one_line(settings.stream)}.")


def _entries(batch: "Rows", layout: "Layout", summary: "Summary") -> Iterator["Fields"]:
    for row, document in enumerate(batch.documents):
        try:
            if row in batch.problems:
                raise DocumentError(batch.problems[row])
            yield layout.write(document)
            summary.documents += 1
        except DocumentError as error:
            summary.skip(str(error), batch.place(row))


@commands.command()
def tail(
    last: Annotated[
        int, typer.Option("--last", "-n", min=0, help="Begin with this many earlier labels.")
    ] = 10,
    from_start: Annotated[bool, typer.Option("--all", help="Begin with every label.")] = False,
    follow: Annotated[bool, typer.Option(help="Wait for more.")] = True,
    as_json: JsonOption = False,
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """Follow the labels as they are published. Ctrl-C stops."""
    from tagtide.transport.streams import pages_from

    with connected(config, redis=redis, stream=stream) as (_, server):
        for page in pages_from(server, server.keys.labels, None if from_start else last, follow):
            if as_json:
                for entry in page:
                    print_json(_label_record(entry))
            else:
                print("\n".join(_label_line(_texts(entry.fields)) for entry in page), flush=True)


def _texts(fields: "Fields", encoding: str = "utf-8") -> dict[str, str]:
    parts = [part.decode(encoding, errors="backslashreplace") for part in fields]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _label_record(entry: "Entry") -> dict[str, Any]:
    import msgspec

    record: dict[str, Any] = _texts(entry.fields)
    for name in record.keys() & {"score", "top"}:
        try:
            record[name] = msgspec.json.decode(record[name])
        except (msgspec.DecodeError, RecursionError):
            continue  # another program wrote this entry
    return record


def _label_line(fields: dict[str, str]) -> str:
    verdict = fields.get("label") or f"(abstained: {fields.get('reason', '')})"
    columns = [fields.get("source", ""), fields.get("id", "-"), verdict, fields.get("score", "")]
    return "\t".join(map(one_line, columns))


@dead.callback()
def list_dead(
    context: typer.Context,
    last: Annotated[
        int | None, typer.Option("--last", "-n", min=1, help="[default: 50, or all with --json]")
    ] = None,
    as_json: JsonOption = False,
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """List the entries that could not be tagged, and why."""
    if pass_to_subcommand(context, config=config, redis=redis, stream=stream):
        return
    from tagtide.transport.dead import dead_letters

    with connected(config, redis=redis, stream=stream) as (settings, server):
        letters = (
            (letter, _texts(letter.fields, settings.encoding))
            for _, letter in dead_letters(server, last or (None if as_json else 50))
        )
        if as_json:
            for letter, fields in letters:
                print_json({"source": letter.source, "reason": letter.reason, "fields": fields})
            return
        rows = [
            (letter.source, letter.reason, _preview(fields.items())) for letter, fields in letters
        ]
        total = server.client.xlen(server.keys.dead)
    if rows:
        print_table(["source", "reason", "fields"], rows)
        say(f"{len(rows):,} of {total:,} dead letters. `tagtide dead replay` sends them again.")
    else:
        print("No dead letters.")


def _preview(fields: Iterable[tuple[str, str]]) -> str:
    return one_line(" ".join(f"{name[:20]}={value[:40]}" for name, value in fields), 60)


@dead.command()
def replay(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[SOURCE]...", help="Only these.  [default: all]")
    ] = None,
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """Send dead letters again, each as a new entry, and take them off the list."""
    from tagtide.corpus.summary import counted
    from tagtide.transport import dead as letters

    sent, empty, unseen = 0, 0, set(sources or ())
    with connected(config, redis=redis, stream=stream) as (_, server):
        for letter_id, letter in letters.dead_letters(server):
            if sources and letter.source not in sources:
                continue
            unseen.discard(letter.source)
            if letter.fields:
                sent += letters.replay(server, letter_id, letter)
            else:
                empty += 1
    print(f"Sent {counted(sent, 'dead letter')} again.")
    if empty:
        say(f"{empty:,} stay listed: their entries were trimmed away, so there is nothing to send.")
    if unseen:
        raise TagtideError(f"no dead letter has the source {min(unseen)}; see `tagtide dead`")
