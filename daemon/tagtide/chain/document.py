"""One piece of news."""

from collections.abc import Iterable

import msgspec

from tagtide.errors import DocumentError

MAX_DOCUMENT_BYTES = 8 * 1024 * 1024
TOO_LARGE = f"over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB"
# How a person came to label a document. Only audits are a fair sample of the stream.
EXAMPLE, CORRECTION, AUDIT = "example", "correction", "audit"


class Document(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """A field that was not given is empty. A label is a person's, never a model's."""

    text: str = ""
    title: str = ""
    html: str = ""
    id: str = ""
    label: str = ""
    labels: tuple[str, ...] = ()  # where there are several; `label` is then the first
    given: str = EXAMPLE
    given_at: float = 0.0  # Unix time, if it is known
    source: str = ""  # the ID of the stream entry that it came in
    others: tuple[tuple[str, str], ...] = ()  # the fields that plugins ask for, by name

    @property
    def topics(self) -> tuple[str, ...]:
        """Empty if nobody has labelled it."""
        return self.labels or ((self.label,) if self.label else ())

    def with_topics(self, topics: Iterable[str]) -> "Document":
        topics = tuple(topics)
        first, several = next(iter(topics), ""), topics if len(topics) > 1 else ()
        return msgspec.structs.replace(self, label=first, labels=several)

    def field(self, name: str) -> str:
        """One of the fields that `register_fields` names, or nothing."""
        return dict(self.others).get(name, "")


def check_size(*parts: str | bytes, id: str = "") -> None:
    """Raise DocumentError if these parts of one document are too large together."""
    if 4 * sum(map(len, parts)) > MAX_DOCUMENT_BYTES:  # a character takes four bytes at most
        encoded = (p if isinstance(p, bytes) else p.encode(errors="replace") for p in parts)
        if sum(map(len, encoded)) > MAX_DOCUMENT_BYTES:
            raise DocumentError(f"{f'document {id}' if id else 'the document'} is {TOO_LARGE}")
