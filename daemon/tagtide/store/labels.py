"""Human labels: a document is known by its normalised content, and its latest label wins."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.fitted import pieces
from tagtide.chain.identity import fingerprints
from tagtide.corpus.labels import label_key, spellings
from tagtide.errors import DocumentError, ServerError
from tagtide.progress import track
from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.store.standing import BEGINNING, FORMAT, decode, read_standing, standing_key
from tagtide.text.spans import normalize
from tagtide.transport.dead import dead_letter_values
from tagtide.transport.delivery import DeadLetter

_PARTS = ("documents", "labels", "log", "corrections", "topics", "sizes")
_LONGEST_LABEL = 200
_LOG_PAGE = 2000
_DOCUMENT_PAGE = 100


class Stored(NamedTuple):
    new: int = 0
    replaced: int = 0
    unchanged: int = 0
    dead: int = 0

    def plus(self, other: "Stored") -> "Stored":
        return Stored(*map(sum, zip(self, other, strict=True)))


class Change(NamedTuple):
    position: str  # in its log
    key: str
    label: str


def checked_label(label: str) -> str:
    if len(label) > _LONGEST_LABEL:
        raise DocumentError(f"a label is over the limit of {_LONGEST_LABEL} characters")
    if not (tidy := spellings([label.encode(errors="ignore").decode()]).popitem()[1]):
        raise DocumentError("the label is empty; give the document's topic")
    return tidy


def store_labels(server: Server, documents: Sequence[Document], correcting: bool = False) -> Stored:
    """Workers give a corrected or relabelled document its label without asking the model."""
    read_standing(server)
    for label in {document.label for document in documents}:
        checked_label(label)
    stored = Stored()
    for piece in track(list(pieces(documents)), "Storing"):
        stored = stored.plus(write(server, [("", document) for document in piece], correcting))
    return stored


def write(
    server: Server,
    items: Sequence[tuple[str, Document | DeadLetter]],
    correcting: bool,
    applied: str = "",
) -> Stored:
    """Each item comes with the ID of its feedback entry. `applied` is the entry before them."""
    documents = [item for _, item in items if isinstance(item, Document)]
    records = _records(documents)
    arguments: list[bytes | str | int] = [FORMAT, int(correcting), applied]
    for entry, item in items:
        values = next(records) if isinstance(item, Document) else _dead(item)
        arguments += [len(values) + 1, entry, *values]
    keys = [standing_key(server), *(_key(server, part) for part in _PARTS), server.keys.dead]
    return Stored(*server.call("EVAL", script("label"), len(keys), *keys, *arguments))


def _records(documents: Sequence[Document]) -> Iterator[list[bytes | str]]:
    tidy = {label: checked_label(label) for label in {document.label for document in documents}}
    contents = normalize([f"{d.title} {d.text} {d.html}" for d in documents])
    for document, content in zip(documents, contents, strict=True):
        key = hashlib.sha256(content.encode(errors="surrogatepass")).hexdigest()[:32]
        record = msgspec.json.encode(msgspec.structs.replace(document, label=""))
        yield ["label", key, record, label_key(document.label), tidy[document.label]]


def _dead(letter: DeadLetter) -> list[bytes | str]:
    return ["dead", *dead_letter_values(letter)]


@dataclass(frozen=True)
class HumanLabels:
    """Every label that was ever given, oldest first."""

    changes: list[Change]
    documents: dict[str, Document]

    @classmethod
    def read(cls, server: Server) -> "HumanLabels":
        last = read_standing(server).labels
        changes = [change for page in _pages(server, "log", BEGINNING, last) for change in page]
        keys = list(dict.fromkeys(change.key for change in changes))
        return cls(changes, dict(zip(keys, _documents(server, keys), strict=True)))

    @property
    def position(self) -> str:
        return self.changes[-1].position if self.changes else BEGINNING

    def current(self) -> list[Document]:
        return self._after(self.changes)

    def as_of(self, position: str) -> list[Document] | None:
        """None if the log has no such position."""
        for count, change in enumerate(self.changes, 1):
            if change.position == position:
                return self._after(self.changes[:count])
        return None

    def _after(self, changes: Sequence[Change]) -> list[Document]:
        labelled = [_labelled(self.documents[change.key], change) for change in changes]
        # Not by stored key: a later release may find two texts equal that an earlier one did not.
        return list(dict(zip(fingerprints(labelled).tolist(), labelled, strict=True)).values())


def corrections_key(server: Server) -> str:
    return _key(server, "corrections")


def corrections_after(server: Server, position: str) -> Iterator[tuple[str, list[Document]]]:
    """Pages of corrected documents, each with the position that it reaches."""
    for page in _pages(server, "corrections", position, "+", _DOCUMENT_PAGE):
        documents = _documents(server, [change.key for change in page])
        yield page[-1].position, list(map(_labelled, documents, page))


def _labelled(document: Document, change: Change) -> Document:
    return msgspec.structs.replace(document, label=change.label)


def _pages(
    server: Server, part: str, after: str, last: str, size: int = _LOG_PAGE
) -> Iterator[list[Change]]:
    while after != last:
        reply = server.call("XRANGE", _key(server, part), f"({after}", last, "COUNT", size)
        if not reply:
            return
        page = [Change(at.decode(), key.decode(), new.decode()) for at, (_, key, _, new) in reply]
        yield page
        after = page[-1].position


def _documents(server: Server, keys: Sequence[str]) -> Iterable[Document]:
    for first in range(0, len(keys), _DOCUMENT_PAGE):
        page = keys[first : first + _DOCUMENT_PAGE]
        for record in server.call("HMGET", _key(server, "documents"), *page):
            if record is None:
                raise ServerError(
                    f"labelled documents are missing from {_key(server, 'documents')}: it was "
                    "evicted or deleted; restore it from a backup, or `tagtide learn` them again"
                )
            yield decode(record, Document)


def _key(server: Server, part: str) -> str:
    return server.keys.named(f"human:{part}")
