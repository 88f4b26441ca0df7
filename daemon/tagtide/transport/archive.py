"""The kept input beside what has been published for it, a page at a time, for tagging again."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.transport.commit import fields_at
from tagtide.transport.delivery import Tagged
from tagtide.transport.entries import ordinal
from tagtide.transport.fields import topics_key
from tagtide.transport.inspection import Stream, inspect_stream
from tagtide.transport.line import Line
from tagtide.transport.streams import last_id
from tagtide.transport.tags import Latest, revise


class Bookmark(msgspec.Struct):
    """How far a pass has come. It walks the tags, and then any input whose tags were trimmed."""

    job: str  # what it tags with
    since: int  # as an entry's ID counts time
    tags: str = "0-0"
    input: str = "0-0"
    oldest_tagged: str = ""
    walked: int = 0


class Archived(NamedTuple):
    entries: list[Any]
    label: list[bytes | None]  # None where the tag is gone
    labels: list[bytes]
    latest: list[bytes | None]

    def publish_changes(self, server: Server, tagged: Tagged) -> int:
        """A revision for each document whose topics differ now. Returns how many."""
        rows = list(zip(self.label, self.labels, self.latest, strict=True))
        if len(tagged.labels) < len(rows):  # some cannot be tagged now, and stay as they are
            by_source = dict(zip((at.decode() for at, _ in self.entries), rows, strict=True))
            rows = [by_source[source] for source in tagged.batch.sources]
        several = tagged.columns.get("labels")
        now = list(map(topics_key, tagged.labels, several)) if several else tagged.labels
        changed = [at for at, row in enumerate(rows) if _topics(*row) != now[at]]
        latest = (Latest.of(rows[at][2]) for at in changed)
        return revise(server, zip(latest, fields_at(tagged, changed), strict=True))


def open_bookmark(server: Server, job: str, since: int) -> Bookmark:
    """That of the same job, if it was stopped."""
    if saved := server.call("GET", _key(server)):
        bookmark = msgspec.json.decode(saved, type=Bookmark)
        if bookmark.job == job and bookmark.since <= since:
            return msgspec.structs.replace(bookmark, since=since)
    return Bookmark(job, since)


def pages(server: Server, bookmark: Bookmark, count: int, size: int) -> Iterator[Archived]:
    """The bookmark moves past a page when the next is asked for, and is removed at the end."""
    keys = server.keys
    entries, tags = inspect_stream(server, keys.input), inspect_stream(server, keys.labels)
    if entries.length:
        since = max(bookmark.since, ordinal(entries.first)[0])
        # A tag is never older than its entry.
        bookmark.tags = max(bookmark.tags, _before(f"{bookmark.since}-0"), key=ordinal)
        bounds = since, count, size
        for page in _walk(server, bookmark, "tags", last_id(server, keys.labels), bounds):
            if tags.removed and page.entries:
                sources = [bookmark.oldest_tagged, *(at.decode() for at, _ in page.entries)]
                bookmark.oldest_tagged = min(filter(None, sources), key=ordinal)
            yield page
        if tags.removed:
            bookmark.input = max(bookmark.input, _before(f"{since}-0"), key=ordinal)
            yield from _walk(server, bookmark, "input", _end(server, entries, bookmark), bounds)
    server.call("DEL", _key(server))


def _end(server: Server, entries: Stream, bookmark: Bookmark) -> str:
    """Of the input that has been tagged, and whose tags are gone."""
    if not (group := entries.groups.get(server.keys.group)):
        return "0-0"
    later = filter(None, (group.oldest, bookmark.oldest_tagged))
    return min([group.delivered, *map(_before, later)], key=ordinal)


def _walk(
    server: Server, bookmark: Bookmark, kind: str, last: str, bounds: tuple[int, int, int]
) -> Iterator[Archived]:
    """The server reads the next page while this one is tagged."""
    keys, line = server.keys, Line(server)
    walked = keys.labels if kind == "tags" else keys.input
    command = "EVAL", script("archive"), 3, keys.input, keys.revised, walked
    try:
        line.send(*command, getattr(bookmark, kind), last, *bounds)
        while (reply := line.receive())[1]:
            after, seen, *page = reply
            line.send(*command, after, last, *bounds)
            yield Archived(*page)
            setattr(bookmark, kind, after.decode())
            bookmark.walked += seen
            server.call("SET", _key(server), msgspec.json.encode(bookmark))
    finally:
        line.hang_up()


def _topics(label: bytes | None, labels: bytes, latest: bytes | None) -> str | None:
    if latest:
        return Latest.of(latest).topics
    if label is None:
        return None
    return topics_key(label.decode(), labels.decode()) if labels else label.decode()


def _before(entry_id: str) -> str:
    time, number = ordinal(entry_id)
    return f"{time}-{number - 1}" if number else f"{time - 1}-{2**64 - 1}" if time else "0-0"


def _key(server: Server) -> str:
    return server.keys.named("retag")
