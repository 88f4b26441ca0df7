"""CSV and TSV, whatever the delimiter, with quotes kept to the rules or not."""

import csv
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from tagtide.chain.document import MAX_DOCUMENT_BYTES
from tagtide.corpus.formats.tables import Header, Row, Table, find_header, guess_header
from tagtide.corpus.formulas import GUARDED, unguard
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.rows import Rows
from tagtide.corpus.streams import DOCUMENT_LIMIT, split_lines
from tagtide.corpus.summary import Summary
from tagtide.errors import CorpusError

Samples = dict[str, list[Row]]
Layout = tuple[str, Header]

_DELIMITERS = "\t,;|，；"
# With many more rows alive at once, the garbage collector takes longer than the parser.
_GROUP_LINES = 500
_SAMPLE_LINES = 500
_SAMPLE_CHARACTERS = 200_000


def sample(block: str) -> dict[str, list[Row]]:
    """The first rows, as each delimiter that the text holds would split them."""
    lines = split_lines(block[:_SAMPLE_CHARACTERS])[:_SAMPLE_LINES]
    marks = [mark for mark in _DELIMITERS if mark == "," or mark in block[:_SAMPLE_CHARACTERS]]
    return {mark: _parse(lines, mark, final=True)[0] for mark in marks}


def named_layout(samples: Samples, options: ReadOptions) -> Layout | None:
    """The delimiter under which a header, or the user's `columns`, fits best."""
    layouts = [
        (mark, header)
        for mark, rows in samples.items()
        # Chinese punctuation is a delimiter only where the header leaves no doubt.
        if (header := find_header(rows, options)) and (mark.isascii() or header.fit > 1)
    ]
    return max(layouts, key=lambda each: (each[1].fit, len(each[1].columns)), default=None)


def guessed_layout(samples: Samples, marks: str, options: ReadOptions) -> Layout | None:
    headers = ((mark, guess_header(samples.get(mark, []), options)) for mark in marks)
    return next(((mark, header) for mark, header in headers if header), None)


def likeliest_rows(samples: Samples) -> list[Row]:
    """The sample whose rows agree best on having several cells."""

    def agreement(rows: list[Row]) -> int:
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    return max((rows for mark, rows in samples.items() if mark.isascii()), key=agreement)


def read_delimited(
    blocks: Iterable[str],
    name: str,
    layout: Layout,
    options: ReadOptions,
    summary: Summary,
) -> Iterator[Rows]:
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
    length, start = 0, 1
    for lines in chain(_groups(blocks), [[]]):
        text = "".join(lines)
        still_quoted = bool(held and text) and '"' not in text.replace('""', "")
        held += lines
        length += len(text)
        if still_quoted and length <= MAX_DOCUMENT_BYTES:
            continue
        guarded = GUARDED.search("".join(held))
        rows, held = _parse(held, delimiter, final=not text)
        if guarded:
            rows = [list(map(unguard, row)) for row in rows]
        yield rows, range(start, start + len(rows))
        length, start = sum(map(len, held)), start + len(rows)
        if length > MAX_DOCUMENT_BYTES:
            raise CorpusError(
                f"{name}, row {start} is over {DOCUMENT_LIMIT}, or has a quote that never closes"
            )


def _groups(blocks: Iterable[str]) -> Iterator[list[str]]:
    for lines in map(split_lines, blocks):
        yield from (lines[at : at + _GROUP_LINES] for at in range(0, len(lines), _GROUP_LINES))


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
                end = base + reader.line_num
                if end - done > 1 and delimiter == "\t" and _are_rows(lines[done:end], len(row)):
                    rows += (_split_as_typed(line, delimiter) for line in lines[done:end])
                else:
                    rows.append(row)
                done = end
        except csv.Error as error:
            still_open = "unexpected end" in str(error)
            if still_open and not final and not _stands_alone(lines[done:], delimiter):
                return rows, lines[done:]
            rows.append(_split_as_typed(lines[done], delimiter))
            done += 1
    return rows, []


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether two stray quotes, far apart, have made one cell of many tab-separated rows."""
    rows = [line.split("\t") for line in lines if line.strip()]
    # A writer that quotes properly doubles the quotes within a cell.
    is_raw = width > 1 and len(rows) > 1 and not any('""' in line for line in lines)
    return is_raw and all(len(row) == width and all(map(str.strip, row)) for row in rows)


def _stands_alone(lines: list[str], delimiter: str) -> bool:
    """Whether the first line is a whole row, although its quote has not closed yet."""
    if len(lines[0]) > MAX_DOCUMENT_BYTES:
        return True
    # Tab-separated files are often written with no quoting at all.
    is_raw = delimiter == "\t" and all("\t" in line for line in lines[:_SAMPLE_LINES])
    return is_raw and sum(map(len, lines)) > MAX_DOCUMENT_BYTES


def _split_as_typed(line: str, delimiter: str) -> Row:
    """A line whose quotes break the rules. A stray one must not swallow the rows below."""
    line = line.rstrip("\r\n")
    cells = line.split(delimiter)
    if delimiter == "\t" or line.count('"') % 2:
        return cells
    return next(csv.reader([line], delimiter=delimiter))
