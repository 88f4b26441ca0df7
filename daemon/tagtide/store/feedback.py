"""The feedback stream: each entry becomes a human label or a dead letter, once and in order."""

import math
import re
import time

import msgspec

from tagtide.chain.document import MAX_DOCUMENT_BYTES, Document
from tagtide.errors import DocumentError
from tagtide.redis.server import Server
from tagtide.store.labels import Stored, checked_label, write
from tagtide.store.standing import decode, read_standing, remember
from tagtide.text.spans import normalize
from tagtide.transport.delivery import DeadLetter
from tagtide.transport.entries import Fields, Layout

_REASON_PREFIX = "feedback: "
_ENTRY_ID = re.compile(r"\d{1,19}-\d{1,19}", re.ASCII)
_PAGE = 32


def share_layout(server: Server, layout: Layout) -> None:
    """Let commands that were not given the daemon's settings read entries as it does."""
    remember(server, "layout", msgspec.json.encode(layout).decode())


def layout_in_use(server: Server, own: Layout) -> Layout:
    shared = read_standing(server).layout
    return decode(shared, Layout) if shared and own == Layout() else own


def apply_feedback(server: Server, layout: Layout, seconds: float = math.inf) -> Stored:
    """Work until none is waiting, or `seconds` have passed. Many processes may do so at once."""
    stored, deadline = Stored(), time.monotonic() + seconds
    while time.monotonic() < deadline:
        applied = read_standing(server).feedback
        entries = server.call("XRANGE", server.keys.feedback, f"({applied}", "+", "COUNT", _PAGE)
        if not entries:
            break
        items = [(at.decode(), _judge(server, layout, at.decode(), each)) for at, each in entries]
        stored = stored.plus(write(server, items, correcting=True, applied=applied))
    return stored


def correction(server: Server, layout: Layout, source: str, label: str) -> Document:
    """The input entry `source`, with `label`. Raises DocumentError."""
    return _labelled(_find(server, layout, source), label)


def _judge(server: Server, layout: Layout, entry: str, fields: Fields) -> Document | DeadLetter:
    try:
        named = dict(zip(fields[::2], fields[1::2], strict=True))
        if b"label" not in named:
            raise DocumentError("it has no `label` field; add one with the document's topic")
        source = named.get(b"source", b"").decode(errors="replace").strip()
        return _labelled(_document(server, layout, source, fields), _label(named[b"label"], layout))
    except DocumentError as error:
        return DeadLetter(entry, f"{_REASON_PREFIX}{error}", fields)


def _label(raw: bytes, layout: Layout) -> str:
    try:
        return raw.decode(layout.encoding)
    except UnicodeDecodeError:
        raise DocumentError(
            f"the field `label` is not valid {layout.encoding}; "
            "send it as that, or name its encoding in the `encoding` setting"
        ) from None


def _document(server: Server, layout: Layout, source: str, fields: Fields) -> Document:
    """From the source if it is still there, or else from the entry's own fields."""
    problems = []
    if source:
        try:
            return _find(server, layout, source)
        except DocumentError as error:
            problems.append(error)
    for own in dict.fromkeys([layout, Layout(encoding=layout.encoding)]):
        try:
            return own.read(fields)[0]
        except DocumentError as error:
            problems.append(error)
    raise problems[0] if source else DocumentError(f"it has no `source`, and {problems[0]}")


def _find(server: Server, layout: Layout, source: str) -> Document:
    if not _ENTRY_ID.fullmatch(source):
        raise DocumentError(
            f"the source {source[:40]!r} is not an entry's ID, such as 1700000000000-0; "
            "take it from the `source` field of the label, not from `id`"
        )
    for _, fields in server.call("XRANGE", server.keys.input, source, source):
        return layout.read(fields)[0]
    raise DocumentError(
        f"the source {source} is gone from the stream {server.keys.input}, or was never in it; "
        "give the label with the document's own text, as feedback or to `tagtide learn`"
    )


def _labelled(document: Document, label: str) -> Document:
    parts = document.title, document.text, document.html
    if not any(normalize(parts)):
        raise DocumentError("the document has no text to learn from")
    # Decoding can make a text larger than its entry, and one such label would fail every round.
    if sum(len(part.encode(errors="replace")) for part in parts) > MAX_DOCUMENT_BYTES:
        raise DocumentError(f"the document is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB")
    return msgspec.structs.replace(document, label=checked_label(label))
