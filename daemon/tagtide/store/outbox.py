"""What a change of labels owes to a stream: a revision, or a dead letter.

The store and a stream may be on different nodes. So the debt is written with the label, and the
stream's side remembers the last one that it was paid: each is published exactly once.
"""

from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from tagtide.chain.document import Document
from tagtide.redis.keys import Keys
from tagtide.redis.server import ResponseError, Server
from tagtide.store.ledger import Ledger
from tagtide.store.records import BEGINNING, OUTBOX, decode, entries_after
from tagtide.store.transaction import Transaction
from tagtide.transport.dead import dead_letter_values
from tagtide.transport.delivery import DeadLetter
from tagtide.transport.entries import ordinal
from tagtide.transport.inspection import age_of, server_time
from tagtide.transport.tags import correct_tag, published_tag

_PAID = "relayed"
_NOTICE_SECONDS = 1.0  # by when every worker has heard of a correction


class _Debt(msgspec.Struct, frozen=True):
    stream: Keys
    document: Document  # with no label for a dead letter, whose fields follow this record


def owe_revision(ledger: Ledger, stream: Server, document: Document) -> None:
    topics = ledger.topics.paths(map(ledger.topics.ensure, document.topics))
    _owe(ledger, _Debt(stream.keys, document.with_topics(topics)))


def owe_dead_letter(ledger: Ledger, stream: Server, letter: DeadLetter) -> None:
    debt = _Debt(stream.keys, Document(source=letter.source))
    _owe(ledger, debt, *dead_letter_values(letter)[1:])


def _owe(ledger: Ledger, debt: _Debt, *fields: bytes) -> None:
    ledger.transaction.do("XADD", OUTBOX, "*", "debt", msgspec.json.encode(debt), *fields)


@dataclass
class Relayed:
    """How far a pass has come, and the streams' sources whose revisions it has left for later."""

    entry: str = BEGINNING
    left: set[tuple[str, str]] = field(default_factory=set)


def relay(store: Server, so_far: Relayed | None = None, patient: bool = True) -> None:
    """Pay what is owed, in order. Many processes may do so at once.

    A `patient` one leaves a revision for later while a worker may be about to publish its tag.
    """
    so_far = so_far or Relayed()
    for entry, (_, record, *fields) in entries_after(store, OUTBOX, so_far.entry, page=32):
        so_far.entry, debt = entry, decode(record, _Debt)
        stream, document = store.beside(debt.stream), debt.document
        place = debt.stream.input, document.source
        if not document.label:
            _publish_dead(stream, entry, document.source, fields)
        elif place in so_far.left or (patient and _tag_is_coming(stream, document.source, entry)):
            so_far.left.add(place)  # or an older correction would be published last
            continue
        else:
            correct_tag(stream, document, document.topics, order=entry)
        store.call("XDEL", store.keys.named(OUTBOX), entry)


def _tag_is_coming(stream: Server, source: str, owed_at: str) -> bool:
    early = age_of(owed_at, server_time(stream.store)) < _NOTICE_SECONDS
    return (early or _is_pending(stream, source)) and not published_tag(stream, source)


def _is_pending(stream: Server, source: str) -> bool:
    with suppress(ResponseError):  # there is no group yet
        return bool(
            stream.call("XPENDING", stream.keys.input, stream.keys.group, source, source, 1)
        )
    return False


def _publish_dead(stream: Server, entry: str, source: str, fields: list[bytes]) -> None:
    while True:
        paid = (stream.call("GET", stream.keys.named(_PAID)) or b"").decode()
        writes = Transaction(stream).expect(_PAID, "", paid)
        writes.do("XADD", "dead", "*", "source", source, *fields).do("SET", _PAID, entry)
        if ordinal(paid or BEGINNING) >= ordinal(entry) or writes.commit():
            return
