"""CSV and TSV. Rows follow the standard where they can, and are otherwise read as typed."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tagtide.chain.document import MAX_DOCUMENT_BYTES, TOO_LARGE
from tagtide.corpus.cells import GUARDED, unguard
from tagtide.corpus.formats.tables import Row
from tagtide.corpus.rows import File
from tagtide.corpus.streams import split_lines
from tagtide.errors import CorpusError

# With many more rows alive at once, the garbage collector takes longer than the parser.
_GROUP = 500
_EDGE = 40
_ESCAPED_QUOTE = re.compile(r'(?<!\\)\\"')


def samples(block: str, delimiter: str | None) -> dict[str, list[Row]]:
    """The first rows, as each delimiter that the text holds would split them."""
    lines = split_lines(block := block[:200_000])[:_GROUP]
    marks = [delimiter] if delimiter else [m for m in "\t,;|，；" if m == "," or m in block]
    return {mark: _parse(lines, mark, final=True)[0] for mark in marks}


def agreement(rows: list[Row]) -> int:
    """How many rows have the same several cells."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def row_groups(blocks: Iterable[str], delimiter: str, file: File) -> Iterator[list[Row]]:
    """A quoted cell may span blocks, so the lines of an unfinished row are held."""
    groups = (
        ls[at : at + _GROUP] for ls in map(split_lines, blocks) for at in range(0, len(ls), _GROUP)
    )
    held: list[str] = []
    length = done = 0
    for lines in chain(groups, [[]]):
        text = "".join(lines)
        waiting = held and text and not any('"' in line.replace('""', "") for line in lines)
        held, length = held + lines, length + len(text)
        if waiting and length <= MAX_DOCUMENT_BYTES:
            continue
        guarded = GUARDED.search("".join(held) if length > len(text) else text)
        # A line that is too large by itself, or rows of tabs, will not be mended by a later quote.
        hopeless = length > MAX_DOCUMENT_BYTES and (
            max(map(len, held)) > MAX_DOCUMENT_BYTES or all("\t" in line for line in held)
        )
        rows, held = _parse(held, delimiter, final=hopeless or not text)
        yield [list(map(unguard, row)) for row in rows] if guarded else rows
        length, done = sum(map(len, held)), done + len(rows)
        if length > MAX_DOCUMENT_BYTES:
            fault = f"is {TOO_LARGE}, or has a quote that never closes"
            raise CorpusError(f"{file.name}, row {done + 1} {fault}")


def _parse(lines: list[str], delimiter: str, final: bool) -> tuple[list[Row], list[str]]:
    """The rows, in the dialect that leaves the fewest faults, and the lines of an open last one."""
    quoted = "".join([line for line in lines if '"' in line])
    if len(delimiter) > 1 or not quoted:
        return [line.rstrip("\r\n").split(delimiter) for line in lines], []
    readings = [_read(lines, delimiter, final)]
    if f'{delimiter} "' in quoted:
        readings.append(_read(lines, delimiter, final, spaced=True))
    if "\\" in quoted and '\\"' in quoted:  # as Spark and MySQL write a quote
        readings.append(_read([_ESCAPED_QUOTE.sub('""', x) for x in lines], delimiter, final))

    def faults(reading: tuple[list[Row], int, int]) -> int:
        rows, done, as_typed = reading
        quotes_left = sum(cell.startswith(' "') for row in rows for cell in row)
        return as_typed + quotes_left + len(rows) - agreement(rows) + (done < readings[0][1])

    rows, done, _ = min(readings, key=faults) if len(readings) > 1 else readings[0]
    return rows, lines[done:]


def _read(
    lines: list[str], delimiter: str, final: bool, spaced: bool = False
) -> tuple[list[Row], int, int]:
    """The rows, the number of lines that they took, and how many rows broke the standard."""
    csv.field_size_limit(sys.maxsize)
    rows: list[Row] = []
    done = as_typed = 0
    while (base := done) < len(lines):
        rest = islice(lines, base, None)
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=spaced, strict=True)
        try:
            for row in reader:
                end = base + reader.line_num
                if end - done > 1 and _are_rows(lines, done, end, delimiter, len(row)):
                    raise csv.Error
                rows.append(row)
                done = end
        except csv.Error as error:
            if "unexpected end" in str(error) and not final:
                break
            line = lines[done].rstrip("\r\n")
            stray = delimiter == "\t" or line.count('"') % 2
            rows += [line.split(delimiter)] if stray else csv.reader([line], delimiter=delimiter)
            done, as_typed = done + 1, as_typed + 1
    return rows, done, as_typed


def _are_rows(lines: list[str], start: int, end: int, delimiter: str, width: int) -> bool:
    """Whether two stray quotes have made one cell of what are rows like those around them."""
    for line in lines[start:end]:
        if width < 2 or (line.count(delimiter) != width - 1 and line.strip()):
            return False
    inside = [line for line in lines[start:end] if line.strip()]
    # A writer that quotes properly doubles the quotes within a cell.
    if len(inside) < 2 or any('""' in line for line in inside):
        return False
    if delimiter == "\t":
        return all(all(map(str.strip, x.split("\t"))) for x in inside)

    # A row starts or ends with a number, or with a label that its neighbours have too.
    edges = [edge for line in inside for edge in _edges(line, delimiter)]
    if 2 * len(edges) <= len(inside):
        return False
    near = lines[max(0, start - 20) : start] + lines[end : end + 20]
    around = {edge for line in near for edge in _edges(line, delimiter)}
    alike = Counter(at for at, cell in edges if (at, cell) in around and (cell or len(inside) > 2))
    return 2 * max(alike.values(), default=0) > len(inside)


def _edges(line: str, delimiter: str) -> list[tuple[int, str]]:
    """The first cell and the last, where they are short. Numbers are all alike, as nothing."""
    cells = line[:_EDGE].partition(delimiter), line[-_EDGE:].rpartition(delimiter)[::-1]
    short = ((at, cell.strip().strip('"')) for at, (cell, found, _) in enumerate(cells) if found)
    return [(at, "" if cell.isdigit() else cell) for at, cell in short if cell]
