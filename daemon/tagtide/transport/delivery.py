"""What passes from reading, through tagging, to the commit."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from tagtide.chain.document import Document
from tagtide.transport.entries import Fields

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Entry(NamedTuple):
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
    extras: dict[int, dict[str, str]]  # more fields for some labels: `reason`, `top`

    def correct(self, position: int, label: str) -> None:
        """Put a human's label in place of the model's."""
        self.labels[position] = label
        self.scores[position] = 1.0
        extras = {"corrected": "1"}
        if "top" in self.extras.get(position, ()):
            extras["top"] = msgspec.json.encode([{"label": label, "score": 1.0}]).decode()
        self.extras[position] = extras


class Receipt(NamedTuple):
    """What a commit published. The rest of its batch had been published by another worker."""

    labels: int
    dead: int
