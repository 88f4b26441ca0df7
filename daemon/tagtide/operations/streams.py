"""Sending documents, following tags, and dead letters."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from tagtide.corpus import Summary
from tagtide.corpus.rows import Rows
from tagtide.errors import DocumentError
from tagtide.operations.project import Project
from tagtide.redis.server import Server
from tagtide.transport import dead
from tagtide.transport.browsing import entries_before
from tagtide.transport.entries import Fields, Layout
from tagtide.transport.inspection import inspect_stream
from tagtide.transport.streams import pages_from, publish


class Letter(msgspec.Struct, frozen=True):
    source: str
    reason: str
    fields: dict[str, str]


class Replayed(NamedTuple):
    sent: int
    empty: int  # their entries were trimmed away, so there is nothing to send
    unknown: list[str]  # sources that no dead letter has


def send(
    project: Project, batches: Iterable[Rows], summary: Summary, stream: Server | None = None
) -> Iterator[str]:
    """Publish each row that can be read, without its label, and yield its entry's ID."""
    stream, layout = stream or project.stream, project.layout
    for rows in batches:
        yield from publish(stream, stream.keys.input, _entries(rows, layout, summary))


def _entries(rows: Rows, layout: Layout, summary: Summary) -> Iterator[Fields]:
    for row, document in enumerate(rows.documents):
        try:
            if row in rows.problems:
                raise DocumentError(rows.problems[row])
            yield layout.write(document)
            summary.documents += 1
        except DocumentError as error:
            summary.skip(str(error), rows.place(row))


def tags(
    project: Project, last: int | None, follow: bool, revisions: bool = False
) -> Iterator[list[dict[str, str]]]:
    """Pages of tags, from the `last` that exist now."""
    stream = project.stream
    key = stream.keys.revisions if revisions else stream.keys.labels
    return ([_texts(it.fields) for it in page] for page in pages_from(stream, key, last, follow))


def typed(tag: dict[str, str]) -> dict[str, Any]:
    """With the fields that hold numbers or JSON as such."""
    record: dict[str, Any] = dict(tag)
    for name in record.keys() & {"score", "top", "labels"}:
        with suppress(msgspec.DecodeError, RecursionError):  # another program wrote this entry
            record[name] = msgspec.json.decode(record[name])
    return record


def dead_letters(project: Project, last: int | None = None) -> Iterator[Letter]:
    """The `last` of each stream's, oldest first."""
    for stream in project.streams:
        for _, it in dead.dead_letters(stream, last):
            yield Letter(it.source, it.reason, _texts(it.fields, project.settings.encoding))


def dead_letters_before(
    project: Project, stream: Server, before: str, count: int
) -> tuple[list[Letter], str | None]:
    """A page, newest first, and where the next begins."""
    entries = entries_before(stream, stream.keys.dead, before, count)
    letters = [dead.letter_of(entry.fields) for entry in entries]
    encoding = project.layout.encoding
    listed = [Letter(it.source, it.reason, _texts(it.fields, encoding)) for it in letters]
    return listed, entries[-1].source if len(entries) == count else None


def count_dead_letters(project: Project) -> int:
    return sum(inspect_stream(stream, stream.keys.dead).length for stream in project.streams)


def replay(project: Project, sources: Sequence[str] = ()) -> Replayed:
    """Send dead letters again, each as a new entry, and take them off the list."""
    sent, empty, unseen = 0, 0, set(sources)
    for stream in project.streams:
        for letter_id, letter in dead.dead_letters(stream):
            if not sources or letter.source in sources:
                unseen.discard(letter.source)
                sent += bool(letter.fields and dead.replay(stream, letter_id, letter))
                empty += not letter.fields
    return Replayed(sent, empty, sorted(unseen))


def _texts(fields: Fields, encoding: str = "utf-8") -> dict[str, str]:
    parts = [part.decode(encoding, errors="backslashreplace") for part in fields]
    return dict(zip(parts[::2], parts[1::2], strict=True))
