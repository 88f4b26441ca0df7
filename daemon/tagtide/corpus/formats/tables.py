"""Documents from rows of cells: finding the header, and reading the rows under it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

from tagtide.corpus.documents import fill
from tagtide.corpus.fields import CONTENT, NoContent, find_columns, require_columns
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.rows import Rows
from tagtide.corpus.summary import Summary
from tagtide.errors import CorpusError

Row = list[str]

#: How far down a header is looked for, under titles and notes.
HEADER_ROWS = 30
_LONGEST_LABEL = 40
_RULE = re.compile(r"[ :]*+---[- :+]*+")


@dataclass(frozen=True)
class Header:
    columns: Row
    #: The first row of data.
    start: int
    #: How well it fits: the higher, the surer.
    fit: int


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header | None:
    """The row that names the most fields, or the columns that the user named."""
    if options.columns:
        fit = sum(len(row) == len(options.columns) for row in rows)
        return Header(list(options.columns), 0, fit)
    best = None
    for at, row in enumerate(rows[:HEADER_ROWS]):
        found = find_columns(row, options)
        # Further down, one cell that happens to say "text" is data.
        alone = len(found) == 1 and any(_width(above) >= _width(row) for above in rows[:at])
        if not CONTENT.isdisjoint(found) and not alone and (not best or len(found) > best.fit):
            best = Header(row, at + 1 + _is_rule(rows[at + 1 : at + 2]), len(found))
    return best


def _is_rule(rows: Sequence[Row]) -> bool:
    """Whether `rows` is the line of dashes under the header of a Markdown or psql table."""
    return any(_RULE.fullmatch("".join(row)) for row in rows)


def _width(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def guess_header(rows: Sequence[Row], options: ReadOptions) -> Header | None:
    """Names for two bare columns, if one is plainly the label: short, and repeating."""
    rows = [row for row in rows if _width(row)]
    pairs = [row for row in rows if len(row) == 2]
    if options.fields or not pairs or len(pairs) < 0.9 * len(rows):
        return None
    candidates = [at for at in (0, 1) if _are_labels([row[at].strip() for row in pairs])]
    if len(candidates) != 1:
        return None
    return Header(["label", "text"] if candidates == [0] else ["text", "label"], 0, 0)


def _are_labels(cells: list[str]) -> bool:
    return (
        max(map(len, cells)) <= _LONGEST_LABEL
        and len(set(cells)) <= len(cells) / 2
        # A first row that is like no other may be a header in unknown words.
        and cells.count(cells[0]) > 1
    )


def no_header(name: str, rows: Sequence[Row], options: ReadOptions) -> CorpusError:
    widest = max(rows[:HEADER_ROWS], key=_width, default=[])
    if options.fields:
        require_columns(name, widest, options)
    return NoContent(name, widest)


class Table:
    """Reads the rows under one header."""

    def __init__(self, name: str, header: Header, options: ReadOptions, summary: Summary) -> None:
        self.name, self.options = name, options
        self.header = header.columns if header.start else None
        self.columns = _distinct(header.columns)
        require_columns(name, header.columns, options)
        self.places = {}
        for field, (best, *others) in find_columns(header.columns, options).items():
            if best in others:
                raise CorpusError(f"{name} has two columns called {best!r}; rename one")
            if others and others[0] != "labels" and field in ("text", "label"):
                summary.note(
                    f"The {field} is the column {best!r}, not {others[0]!r}; "
                    f"--{field}-field changes that"
                )
            self.places[field] = header.columns.index(best)

    def batch(self, rows: list[Row], numbers: Sequence[int], delimiter: str, unit: str) -> Rows:
        problems: dict[int, str] = {}
        if not self._are_regular(rows):
            kept = [at for at, row in enumerate(rows) if self._holds_data(row)]
            numbers = [numbers[at] for at in kept]
            rows = [self._fitted(rows[at], delimiter) for at in kept]
            ragged = f"more cells than the {len(self.columns)} columns; quote the text"
            problems = {at: ragged for at, row in enumerate(rows) if len(row) > len(self.columns)}
        batch = Rows([], self.columns, rows, problems, self.name, unit, numbers)
        found = {field: [self.columns[at]] for field, at in self.places.items()}

        def column(name: str) -> Row:
            return list(map(itemgetter(self.columns.index(name)), rows))

        return fill(batch, found, column, self.options)

    def _holds_data(self, row: Row) -> bool:
        is_fence = len(row) == 1 and row[0].strip() == "```"
        return _width(row) > 0 and row != self.header and not is_fence

    def _are_regular(self, rows: list[Row]) -> bool:
        """No blank row, no ragged one, and no header repeated by joining files."""
        if set(map(len, rows)) != {len(self.columns)} or self.header in rows:
            return False
        return all(map(str.strip, map(itemgetter(min(self.places.values())), rows)))

    def _fitted(self, row: Row, delimiter: str) -> Row:
        width = len(self.columns)
        if not _width(row[width:]):
            return row[:width] + [""] * (width - len(row))
        if width == 1 or self.places.get("text") == width - 1:  # only the text was split
            return [*row[: width - 1], delimiter.join(row[width - 1 :])]
        return row


def _distinct(columns: Row) -> Row:
    names: dict[str, None] = {}
    for number, column in enumerate(columns, 1):
        names[column if column not in names else f"{column} (column {number})".strip()] = None
    return list(names)
