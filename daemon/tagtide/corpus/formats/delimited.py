"""CSV and TSV, whatever the delimiter, with quotes kept to the rules or not."""

import csv
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from tagtide.chain.document import MAX_DOCUMENT_BYTES
from tagtide.corpus.batch import Batch
from tagtide.corpus.formats.tables import Header, Row, Table, find_header, guess_header
from tagtide.corpus.formulas import GUARDED, unguard
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.streams import DOCUMENT_LIMIT, split_lines
from tagtide.corpus.summary import Summary
from tagtide.errors import CorpusError

_DELIMITERS = "\t,;|，；"
_SAMPLE_LINES = 500


def sample_rows(block: str, delimiter: str) -> list[Row]:
    lines = split_lines(block[:MAX_DOCUMENT_BYTES])[:_SAMPLE_LINES]
    return _parse(lines, delimiter, final=True)[0]


def likely_delimiter(block: str) -> str:
    return max(_DELIMITERS[:4], key=block[:2000].count) if "\t" not in block[:2000] else "\t"


def find_layout(block: str, options: ReadOptions, bare: str) -> tuple[str, Header] | None:
    """The delimiter and the header. Only those in `bare` are tried for a table with no header."""
    delimiters = [mark for mark in _DELIMITERS if mark in block] or [","]
    samples = {mark: sample_rows(block, mark) for mark in delimiters}
    for find, marks in ((find_header, delimiters), (guess_header, bare)):
        headers = [(mark, find(samples.get(mark, []), options)) for mark in marks]
        layouts = [(mark, header) for mark, header in headers if header]
        if layouts:
            return max(layouts, key=lambda layout: (layout[1].fit, len(layout[1].columns)))
    return None


def read_delimited(
    blocks: Iterable[str],
    name: str,
    layout: tuple[str, Header],
    options: ReadOptions,
    summary: Summary,
) -> Iterator[Batch]:
    delimiter, header = layout
    table = Table(name, header, options, summary)
    if not header.start and not options.columns:
        summary.note(f"{name} has no header; its columns were taken as {', '.join(header.columns)}")
    above = header.start
    for rows, numbers in _rows(blocks, delimiter, name):
        yield table.batch(rows[above:], numbers[above:], delimiter, "row")
        above = max(0, above - len(rows))


def _rows(
    blocks: Iterable[str], delimiter: str, name: str
) -> Iterator[tuple[list[Row], Sequence[int]]]:
    """Rows with their numbers as a spreadsheet counts them. A quoted cell may span blocks."""
    held: list[str] = []
    start = 1
    for block in chain(blocks, [""]):
        waiting = bool(held and block and '"' not in block)
        held += split_lines(block)
        if waiting and sum(map(len, held)) <= MAX_DOCUMENT_BYTES:
            continue
        guarded = GUARDED.search("".join(held))
        rows, held = _parse(held, delimiter, final=not block)
        if guarded:
            rows = [list(map(unguard, row)) for row in rows]
        yield rows, range(start, start + len(rows))
        start += len(rows)
        if sum(map(len, held)) > MAX_DOCUMENT_BYTES:
            raise CorpusError(
                f"{name}, row {start} is over {DOCUMENT_LIMIT}, or has a quote that never closes"
            )


def _parse(lines: list[str], delimiter: str, final: bool) -> tuple[list[Row], list[str]]:
    """The rows in `lines`, and the lines of a last row whose quote is still open."""
    csv.field_size_limit(sys.maxsize)
    rows: list[Row] = []
    done = 0
    while done < len(lines):
        base = done
        reader = csv.reader(islice(lines, base, None), delimiter=delimiter, strict=True)
        try:
            for row in reader:
                rows.append(row)
                done = base + reader.line_num
        except csv.Error as error:
            still_open = "unexpected end" in str(error)
            if still_open and not final and not _stands_alone(lines[done:], delimiter):
                return rows, lines[done:]
            rows.append(_split_as_typed(lines[done], delimiter))
            done += 1
    return rows, []


def _stands_alone(lines: list[str], delimiter: str) -> bool:
    """Whether the first line is a whole row, although its quote has not closed yet."""
    if len(lines[0]) > MAX_DOCUMENT_BYTES:
        return True
    return delimiter == "\t" and sum(map(len, lines)) > MAX_DOCUMENT_BYTES


def _split_as_typed(line: str, delimiter: str) -> Row:
    """A line whose quotes break the rules. A stray one must not swallow the rows below."""
    line = line.rstrip("\r\n")
    cells = line.split(delimiter)
    if delimiter == "\t" or line.count('"') % 2:
        return cells
    return next(csv.reader([line], delimiter=delimiter))
