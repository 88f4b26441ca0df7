"""Rows travel in batches, so that a row costs little and a pipe's rows need not wait."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tagtide.chain.document import Document
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.summary import Summary


@dataclass(frozen=True)
class File:
    """What is being read, and how."""

    name: str
    options: ReadOptions
    summary: Summary
    live: bool = False  # a pipe, whose rows are wanted as they come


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
    #: The labels that were taken for one topic only because nothing said otherwise.
    unparted: set[str] = field(default_factory=set)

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
