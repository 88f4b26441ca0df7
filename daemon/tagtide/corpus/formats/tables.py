"""Documents from rows of cells: finding the header, and reading the rows under it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count, takewhile
from operator import itemgetter
from typing import Any, NamedTuple

from tagtide.corpus.cells import as_text, continuation
from tagtide.corpus.documents import fill
from tagtide.corpus.fields import CONTENT, NoContent, find_columns, require_columns
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.rows import File, Rows
from tagtide.errors import CorpusError

Row = list[Any]

_HEADER_ROWS = 30  # how far down it is looked for, under titles and notes
_LONGEST_LABEL = 40
_RULE = re.compile(r"[ :]*+---[- :+]*+")  # under the header of a Markdown or psql table


class Header(NamedTuple):
    fit: int  # the higher, the surer; 0 for a guess
    columns: list[str]
    start: int  # the first row of data


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header | None:
    """The user's own `columns`, the row that names the most fields, or a safe guess."""
    if options.columns:
        fit = sum(len(row) == len(options.columns) for row in rows)
        return Header(fit, list(options.columns), 0)
    best, widest = None, 0
    for at, row in enumerate(list(map(as_text, row)) for row in rows[:_HEADER_ROWS]):
        found = find_columns(row, options)
        # Further down, one cell that happens to say "text" is data.
        alone = len(found) == 1 and widest >= _width(row)
        if not CONTENT.isdisjoint(found) and not alone and (not best or len(found) > best.fit):
            ruled = any(_RULE.fullmatch("".join(map(str, r))) for r in rows[at + 1 : at + 2])
            best = Header(len(found), row, at + 1 + ruled)
        widest = max(widest, _width(row))
    return best or (None if options.fields else _guess([row for row in rows if _width(row)]))


def _guess(rows: list[Row]) -> Header | None:
    """Names for two bare columns, if one is plainly the label: short, and repeating."""
    pairs = [[as_text(cell).strip() for cell in row] for row in rows if len(row) == 2]
    labels = [
        max(map(len, cells)) <= _LONGEST_LABEL
        and len(set(cells)) <= len(cells) / 2
        and cells.count(cells[0]) > 1  # or else the first row may be a header in unknown words
        for cells in zip(*pairs, strict=True)
    ]
    if sum(labels) != 1 or len(pairs) < 0.9 * len(rows):
        return None
    return Header(0, ["label", "text"] if labels[0] else ["text", "label"], 0)


def no_header(rows: Sequence[Row], file: File) -> CorpusError:
    widest = list(map(as_text, max(rows[:_HEADER_ROWS], key=_width, default=[])))
    require_columns(file.name, widest, file.options)
    return NoContent(file.name, widest)


def read_table(
    groups: Iterable[list[Row]], header: Header, file: File, delimiter: str = " "
) -> Iterator[Rows]:
    """A batch for each group of rows. They are numbered from the top, as in a spreadsheet."""
    names, found = header.columns, _chosen(header, file)
    columns = [
        n if names.index(n) == at else f"{n} (column {at + 1})" for at, n in enumerate(names)
    ]
    width, first = len(names), itemgetter(min(names.index(keys[0]) for keys in found.values()))
    glue = delimiter if width == 1 or found.get("text") == names[-1:] else None
    ragged = f"more cells than the {width} columns; quote the text"
    end = 0
    for rows in groups:
        start, end = max(end, header.start), end + len(rows)
        rows = rows[len(rows) - end + start :]
        batch = Rows([], columns, rows, {}, file.name, "row", range(start + 1, end + 1))
        # Most groups have no blank row, no ragged one, and no header repeated by joining files.
        even = set(map(len, rows)) == {width} and names not in rows
        if not (even and all(map(str.strip, map(str, map(first, rows))))):
            kept = [at for at, r in enumerate(rows) if _width(r) and r != names and r != ["```"]]
            batch.numbers = [batch.numbers[at] for at in kept]
            batch.rows = rows = [_fitted(rows[at], width, glue) for at in kept]
            batch.problems = {at: ragged for at, row in enumerate(rows) if len(row) > width}
        yield fill(batch, found, partial(_column, rows, columns), file.options)


def _chosen(header: Header, file: File) -> dict[str, list[str]]:
    """The one column for each field. Every choice that was not plain is told."""
    require_columns(file.name, header.columns, file.options)
    found = find_columns(header.columns, file.options)
    if not header.start and not file.options.columns:
        taken = ", ".join(header.columns)
        file.summary.note(f"{file.name} has no header; its columns were taken as {taken}")
    for field, (best, *others) in found.items():
        if best in others:
            raise CorpusError(f"{file.name} has two columns called {best!r}; rename one")
        if others and others[0] != "labels" and field in ("text", "label"):
            file.summary.note(
                f"The {field} is the column {best!r}, not {others[0]!r}; "
                f"--{field}-field changes that"
            )
    return {field: keys[:1] for field, keys in found.items()}


def _column(rows: list[Row], columns: list[str], name: str) -> list[Any]:
    parts = takewhile(columns.__contains__, (continuation(name, part) for part in count()))
    cells = [list(map(itemgetter(columns.index(part)), rows)) for part in parts]
    if len(cells) == 1:
        return cells[0]
    return ["".join(map(as_text, pieces)) for pieces in zip(*cells, strict=True)]


def _fitted(row: Row, width: int, glue: str | None) -> Row:
    """With `glue`, the last column is the text, so surplus cells are its pieces."""
    if not _width(row[width:]):
        return row[:width] + [""] * (width - len(row))
    return [*row[: width - 1], glue.join(map(as_text, row[width - 1 :]))] if glue else row


def _width(row: Row) -> int:
    return sum(1 for cell in row if as_text(cell).strip())
