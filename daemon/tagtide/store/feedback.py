"""A stream's feedback: each entry becomes a label or a dead letter, once and in order."""

import math
import re
import time
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from tagtide.chain.document import AUDIT, CORRECTION, Document, check_size
from tagtide.corpus.labels import topics_in
from tagtide.errors import DocumentError
from tagtide.redis.server import Server
from tagtide.store.inputs import (
    ENTRY_ID,
    applied_up_to,
    feedback_cursor,
    feedback_waits,
    find_input,
    own_document,
    waiting_feedback,
)
from tagtide.store.labelling import Stored, give
from tagtide.store.ledger import Ledger, edit
from tagtide.store.outbox import Relayed, owe_dead_letter, owe_revision, relay
from tagtide.store.records import BEGINNING, STANDING
from tagtide.store.topics import Topics, parts_of
from tagtide.text.spans import normalize
from tagtide.transport.delivery import DeadLetter
from tagtide.transport.entries import Fields, Layout

_BETWEEN_TOPICS = re.compile("[,，;；|#、]")
_PAGE = 32
_MOST_TOPICS = 100


def apply_feedback(stream: Server, layout: Layout, seconds: float = math.inf) -> Stored:
    """Work until none is waiting, or `seconds` have passed. Many processes may do so at once."""
    stored, relayed, deadline = Stored(), Relayed(), time.monotonic() + seconds
    while feedback_waits(stream) and time.monotonic() < deadline:
        stored = stored.plus(edit(stream.store, partial(_apply_page, stream, layout)))
        relay(stream.store, relayed)
    return stored


def _apply_page(stream: Server, layout: Layout, ledger: Ledger) -> Stored:
    applied, documents, dead = applied_up_to(stream), [], 0
    ledger.transaction.expect(
        STANDING, feedback_cursor(stream), "" if applied == BEGINNING else applied
    )
    for entry, fields in waiting_feedback(stream, applied, _PAGE):
        applied = entry.decode()
        try:
            document = _labelled(stream, layout, fields, ledger.topics)
            if document.source:
                owe_revision(ledger, stream, document)
            documents.append(document)
        except DocumentError as error:
            owe_dead_letter(ledger, stream, DeadLetter(applied, f"feedback: {error}", fields))
            dead += 1
    stored = give(ledger, documents)
    ledger.transaction.do("HSET", STANDING, feedback_cursor(stream), applied)
    return stored._replace(dead=dead)


def _labelled(stream: Server, layout: Layout, fields: Fields, known: Topics) -> Document:
    pairs = list(zip(fields[::2], fields[1::2], strict=True))
    cells = [_text(value, layout) for name, value in pairs if name in (b"label", b"labels")]
    if not cells:
        raise DocumentError("it has no `label` field; add one with the document's topic")
    named = dict(pairs)
    source = named.get(b"source", b"").decode(errors="replace").strip()
    document = corrected(_document(stream, layout, source, fields), cells, known)
    is_audit = named.get(b"audit", b"").strip().lower() in (b"1", b"true")
    source = source if ENTRY_ID.fullmatch(source) else ""
    return replace(document, source=source, given=AUDIT if is_audit else CORRECTION)


def corrected(document: Document, cells: list[str], known: Topics) -> Document:
    """The document with the topics that a person wrote, which `known` gains."""
    parts = document.title, document.text, document.html
    if not any(normalize(parts)):
        raise DocumentError("the document has no text to learn from")
    check_size(*parts)  # decoding can make a text larger than its entry
    names = [name for cell in cells for name in _names(cell, known)] or [""]
    if len(names) > _MOST_TOPICS:
        raise DocumentError(f"a label is over the limit of {_MOST_TOPICS} topics")
    numbers = [known.ensure(topic) for topic in [t for name in names for t in _parted(name, known)]]
    return replace(document.with_topics(known.paths(numbers)), given=CORRECTION)


def _names(cell: str, known: Topics) -> list[str]:
    """`[广告]` is a list of one topic, unless the project has a topic of that very name."""
    with suppress(DocumentError):
        if known.find(cell) is not None:
            return [cell]
    if (names := topics_in(cell, None, None)) is None:
        raise DocumentError("the label is not a topic or a list of topics")
    return list(names)


def _parted(name: str, known: Topics) -> list[str]:
    """`体育,国际` is two topics if the project has those two, and none of that name."""
    parts_of(name)
    parts = [part for part in _BETWEEN_TOPICS.split(name) if part.strip()]
    if len(parts) > 1 and known.find(name) is None and None not in map(known.find, parts):
        return parts
    return [name]


def _text(raw: bytes, layout: Layout) -> str:
    try:
        return raw.decode(layout.encoding)
    except UnicodeDecodeError:
        raise DocumentError(
            f"the field `label` is not valid {layout.encoding}; "
            "send it as that, or name its encoding in the `encoding` setting"
        ) from None


def _document(stream: Server, layout: Layout, source: str, fields: Fields) -> Document:
    """From the source if it is still there, or else from the entry's own fields."""
    try:
        return find_input(stream, layout, source) if source else own_document(layout, fields)
    except DocumentError as error:
        if not source:
            raise DocumentError(f"it has no `source`, and {error}") from None
        try:
            return own_document(layout, fields)
        except DocumentError:
            raise error from None
