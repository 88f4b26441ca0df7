"""A project's view of its streams: how their entries are laid out, and how far feedback has got."""

import re
from contextlib import suppress
from typing import NamedTuple

import msgspec

from tagtide.chain.document import Document
from tagtide.errors import DocumentError
from tagtide.redis.server import Server
from tagtide.store.records import BEGINNING, STANDING, decode
from tagtide.store.standing import read_standing, remember
from tagtide.transport.entries import Fields, Layout

ENTRY_ID = re.compile(r"\d{1,19}-\d{1,19}", re.ASCII)


def share_layout(store: Server, layout: Layout) -> None:
    """Let commands that were not given the daemon's settings read entries as it does."""
    remember(store, "layout", msgspec.json.encode(layout).decode())


def layout_in_use(store: Server, own: Layout) -> Layout:
    shared = read_standing(store).layout
    return decode(shared, Layout) if shared and own == Layout() else own


class Pulse(NamedTuple):
    """All that a worker must watch, in one small read."""

    labels: bytes | None
    topics: bytes | None
    applied: str


def pulse(stream: Server) -> Pulse:
    fields = "labels", "topics", feedback_cursor(stream)
    labels, topics, applied = stream.store.call("HMGET", stream.store.keys.named(STANDING), *fields)
    return Pulse(labels, topics, applied.decode() if applied else BEGINNING)


def applied_up_to(stream: Server) -> str:
    return pulse(stream).applied


def feedback_waits(stream: Server) -> bool:
    return bool(waiting_feedback(stream, applied_up_to(stream), 1))


def waiting_feedback(stream: Server, after: str, count: int) -> list[tuple[bytes, Fields]]:
    return list(stream.call("XRANGE", stream.keys.feedback, f"({after}", "+", "COUNT", count))


def feedback_cursor(stream: Server) -> str:
    return f"feedback:{stream.keys.input}" if stream.keys.project else "feedback"


def own_document(layout: Layout, fields: Fields) -> Document:
    """In the stream's layout, or else under the usual names."""
    try:
        return layout.read(fields)[0]
    except DocumentError as error:
        try:
            return Layout(encoding=layout.encoding).read(fields)[0]
        except DocumentError:
            raise error from None


def documents_in(fields: Fields, layout: Layout) -> list[Document]:
    """Each value counts as one too, since a dead letter may have it under the wrong name."""
    documents = [Document(value.decode(layout.encoding, "ignore")) for value in fields[1::2]]
    with suppress(DocumentError):
        documents.append(own_document(layout, fields))
    return documents


def find_input(stream: Server, layout: Layout, source: str) -> Document:
    if not ENTRY_ID.fullmatch(source):
        raise DocumentError(
            f"the source {source[:40]!r} is not an entry's ID, such as 1700000000000-0; "
            "take it from the `source` field of the tag, not from `id`"
        )
    for _, fields in stream.call("XRANGE", stream.keys.input, source, source):
        return layout.read(fields, source)[0]
    raise DocumentError(
        f"the source {source} is gone from the stream {stream.keys.input}, or was never in it; "
        "give the label with the document's own text"
    )
