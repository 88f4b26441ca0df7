"""What passes from reading, through tagging, to the commit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from tagtide.chain.document import Document
from tagtide.errors import DocumentError
from tagtide.transport.entries import Fields, Layout
from tagtide.transport.fields import Columns, corrected_fields

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


_TRIMMED = "the entry was trimmed or deleted from the stream before it was tagged"


class StreamEntry(NamedTuple):
    source: str  # the entry's ID
    fields: Fields


class DeadLetter(NamedTuple):
    source: str
    reason: str
    fields: Fields


@dataclass
class Delivery:
    """Entries that this consumer holds. The first three lists run in parallel."""

    sources: list[str] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    fields: list[Fields] = field(default_factory=list)
    copied: dict[str, dict[str, str]] = field(default_factory=dict)  # by source
    dead: list[DeadLetter] = field(default_factory=list)
    redelivered: bool = False  # it may be what stopped another worker

    @classmethod
    def of(cls, entries: Iterable[tuple[bytes, Fields]], layout: Layout) -> "Delivery":
        batch = cls()
        for entry_id, fields in entries:
            source = entry_id.decode()
            try:
                document, copied = layout.read(fields, source)
            except DocumentError as error:
                batch.dead.append(DeadLetter(source, str(error) if fields else _TRIMMED, fields))
                continue
            batch.sources.append(source)
            batch.documents.append(document)
            batch.fields.append(fields)
            if copied:
                batch.copied[source] = copied
        return batch

    def __len__(self) -> int:
        return len(self.sources) + len(self.dead)

    def reject(self, reasons: dict[int, str]) -> None:
        """Turn the documents at these positions into dead letters."""
        for position in sorted(reasons, reverse=True):
            del self.documents[position]
            source, fields = self.sources.pop(position), self.fields.pop(position)
            self.dead.append(DeadLetter(source, reasons[position], fields))


@dataclass
class Tagged:
    """A batch with a verdict on each of its documents, by position."""

    batch: Delivery
    model: str  # the version
    labels: list[str]  # empty where it abstained
    scores: "NDArray[np.float32]"
    unknown_share: "NDArray[np.float32]"
    columns: Columns  # the other fields

    @property
    def likeliest(self) -> list[str]:
        """Each document's topic before any cut for precision."""
        guesses = self.columns.get("guess")
        return list(map(max, self.labels, guesses)) if guesses else self.labels

    def correct(self, position: int, topics: Sequence[str]) -> None:
        """Put a person's label in place of the model's tag."""
        topics = (topics,) if isinstance(topics, str) else topics
        had = [name for name, column in self.columns.items() if column[position]]
        fields = corrected_fields(self.batch.documents[position], topics, had)
        self.labels[position] = fields.pop("label")
        self.scores[position] = float(fields.pop("score"))
        for name, value in (dict.fromkeys(had, "") | fields).items():
            if name not in self.columns:
                self.columns[name] = [""] * len(self.labels)
            self.columns[name][position] = value


class Receipt(NamedTuple):
    """What a commit published. The rest of its batch had been published by another worker."""

    labels: int
    dead: int
