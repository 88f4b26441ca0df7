"""Rows travel in batches, so that a row costs little and a pipe's rows need not wait."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat

from tagtide.chain.document import MAX_DOCUMENT_BYTES, Document
from tagtide.corpus.options import FIELDS
from tagtide.corpus.streams import DOCUMENT_LIMIT

TOO_LARGE = f"over {DOCUMENT_LIMIT}"
SEVERAL_LABELS = "Some documents have several labels; the first of each was used"


@dataclass
class Rows:
    """A document for every row. `problems` says which rows could not be read, and why."""

    documents: list[Document]
    #: The file's own columns, and each row as the file has it: cells, or a JSON object.
    columns: Sequence[str]
    rows: Sequence[Sequence[object] | Mapping[str, object]] = ()
    problems: dict[int, str] = field(default_factory=dict)
    #: Where the rows are: a file, what it counts in, and a number for each.
    name: str = ""
    unit: str = "line"
    numbers: Sequence[int] = ()

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.numbers[row]}" if self.numbers else self.name

    def cells(self, row: int) -> Mapping[str, object]:
        """The user's own columns for one row."""
        if not self.rows:
            return {name: getattr(self.documents[row], name) for name in self.columns}
        cells = self.rows[row]
        if isinstance(cells, Mapping):
            return cells
        extra = [f"column {at + 1}" for at in range(len(self.columns), len(cells))]
        return dict(zip([*self.columns, *extra], cells, strict=False))


def documents_of(fields: Mapping[str, Sequence[str]], problems: dict[int, str]) -> list[Document]:
    """Documents from a column of values for each field. Those too large become `problems`."""
    # A character takes four bytes at most, so most batches need no closer look.
    if 4 * sum(max(map(len, values), default=0) for values in fields.values()) > MAX_DOCUMENT_BYTES:
        for row, values in enumerate(zip(*fields.values(), strict=True)):
            if sum(len(value.encode(errors="replace")) for value in values) > MAX_DOCUMENT_BYTES:
                problems[row] = TOO_LARGE
    return list(map(Document, *(fields.get(name, repeat("")) for name in FIELDS)))
