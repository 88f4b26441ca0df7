"""Writing JSON Lines, and CSV, TSV and xlsx that open in Excel as they were written."""

import bz2
import csv
import gzip
import lzma
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import IO, Any

import msgspec

from tagtide.chain.document import EXAMPLE, Document
from tagtide.corpus.fields import as_text
from tagtide.corpus.formats.workbooks import CELL_CHARACTERS, continuation
from tagtide.corpus.formulas import guard
from tagtide.corpus.streams import suffix_of
from tagtide.errors import CorpusError
from tagtide.files import replacing

Cells = Mapping[str, object]

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
_PLAIN_NAME = re.compile(r"[\w.-]*|\(none\)")
_USUAL = ("given", EXAMPLE)
_EXACT_NUMBERS = 10**15
# JSON lets these through, but a terminal obeys them, or a reader takes them for a line's end.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def json_text(values: Iterable[object]) -> str:
    """A line of JSON for each value."""
    text = msgspec.json.Encoder().encode_lines(values).decode()
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def is_table(path: Path) -> bool:
    return suffix_of(path) in _TABLE_SUFFIXES


def check_writable(path: Path) -> None:
    """Refuse now what would fail after the long work."""
    folder = path.resolve().parent
    if path.is_dir():
        raise CorpusError(f"cannot write {path}: it is a folder; name a file")
    if not folder.is_dir():
        raise CorpusError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() and not path.is_file() else folder, os.W_OK):
        raise CorpusError(f"cannot write {path}: permission denied")


def write_corpus(path: str | os.PathLike[str], documents: Iterable[Document]) -> int:
    """Write `documents` in the form that the name asks for, and count them."""
    return write_rows(Path(path), map(_cells, documents))


def _cells(document: Document) -> Cells:
    order = ("id", "label", "labels", "title", "text", "html", "given", "given_at", "source")
    cells = {name: getattr(document, name) for name in order} | dict(document.others)
    # In a list, a name is one topic whatever it holds.
    if document.labels or not _PLAIN_NAME.fullmatch(document.label):
        cells["labels"] = list(document.topics)
    return {name: value for name, value in cells.items() if value and (name, value) != _USUAL}


def write_rows(path: Path, rows: Iterable[Cells], last: Sequence[str] = ()) -> int:
    """Write the file whole or not at all. A table's `last` columns go to its right."""
    if str(path) == "-":
        return _write_json(sys.stdout, rows, as_array=False)
    check_writable(path)
    suffix = suffix_of(path)
    known = suffix in ("", *_TABLE_SUFFIXES, *_JSON_SUFFIXES)
    if not known or (suffix == ".xlsx" and path.suffix.lower() != suffix):
        raise CorpusError(f"cannot write {path}: end its name with .jsonl, .csv, .tsv or .xlsx")
    with replacing(path) as draft:
        if not is_table(path):
            with _open_text(draft, "utf-8") as file:
                return _write_json(file, rows, as_array=suffix == ".json")
        with _spooled(rows, last) as spool:
            if suffix == ".xlsx":
                _write_workbook(draft, spool, str(path))
            else:
                _write_delimited(draft, spool, "\t" if suffix == ".tsv" else ",")
            return spool.count


def _open_text(path: Path, encoding: str) -> IO[str]:
    opener: Callable[..., IO[str]] = _OPENERS.get(path.suffix.lower(), open)
    return opener(path, "wt", encoding=encoding, newline="")


def _write_json(file: IO[str], rows: Iterable[Cells], as_array: bool) -> int:
    count = 0
    file.write("[\n" * as_array)
    for count, row in enumerate(rows, 1):
        file.write("," * (as_array and count > 1) + json_text([row]))
    file.write("]\n" * as_array)
    return count


class _Spool:
    """Rows set aside on disk, because the header cannot be written until all have been seen."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.count = 0
        #: Each column, and the length of its longest text.
        self.columns: dict[str, int] = {}

    def add(self, row: Cells) -> None:
        cells = {name: _stored(value) for name, value in row.items()}
        for name, cell in cells.items():
            length = len(cell) if isinstance(cell, str) else 0
            self.columns[name] = max(self.columns.get(name, 0), length)
        self.file.write(msgspec.json.encode(cells) + b"\n")
        self.count += 1

    def rows(self) -> Iterator[list[Any]]:
        self.file.seek(0)
        for cells in map(msgspec.json.decode, self.file):
            values = (cells.get(name) for name in self.columns)
            yield [datetime.fromisoformat(v[0]) if isinstance(v, list) else v for v in values]


def _stored(value: object) -> object:
    """Numbers that Excel can hold and dates stay what they are. All else is text."""
    if isinstance(value, int | float) and abs(value) < _EXACT_NUMBERS:
        return value
    return [value.isoformat()] if isinstance(value, date) else as_text(value)


@contextmanager
def _spooled(rows: Iterable[Cells], last: Sequence[str]) -> Iterator[_Spool]:
    with tempfile.TemporaryFile() as file:
        spool = _Spool(file)
        for row in rows:
            spool.add(row)
        for name in last:
            spool.columns[name] = spool.columns.pop(name, 0)
        yield spool


def _write_delimited(path: Path, spool: _Spool, delimiter: str) -> None:
    # Without the byte-order mark, Excel reads UTF-8 in the computer's own code page.
    with _open_text(path, "utf-8-sig") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        writer.writerow(map(guard, spool.columns))
        writer.writerows([guard(as_text(cell)) for cell in row] for row in spool.rows())


def _write_workbook(path: Path, spool: _Spool, name: str) -> None:
    import xlsxwriter

    parts = [max(1, -(-longest // CELL_CHARACTERS)) for longest in spool.columns.values()]
    if spool.count >= _SHEET_ROWS or sum(parts) > _SHEET_COLUMNS:
        raise CorpusError(
            f"cannot write {name}: a sheet's limit is {_SHEET_ROWS:,} rows and "
            f"{_SHEET_COLUMNS:,} columns; write .csv instead"
        )
    with xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = _Sheet(book)
        columns = zip(spool.columns, parts, strict=True)
        sheet.add([continuation(column, n) for column, count in columns for n in range(count)])
        for row in spool.rows():
            sheet.add([piece for pair in zip(row, parts, strict=True) for piece in _cut(*pair)])


def _cut(cell: object, parts: int) -> list[object]:
    if not isinstance(cell, str):
        return [cell] + [None] * (parts - 1)
    return [cell[n * CELL_CHARACTERS : (n + 1) * CELL_CHARACTERS] for n in range(parts)]


class _Sheet:
    def __init__(self, book: Any) -> None:
        self.sheet = book.add_worksheet()
        self.sheet.freeze_panes(1, 0)
        self.bold = book.add_format({"bold": True})
        self.day = book.add_format({"num_format": "yyyy-mm-dd"})
        self.moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self.row = 0

    def add(self, cells: Sequence[object]) -> None:
        if self.row == 0:
            self.sheet.set_column(0, max(len(cells) - 1, 0), 20)
        for column, cell in enumerate(cells):
            if isinstance(cell, datetime):
                style = self.moment if cell.hour or cell.minute or cell.second else self.day
                self.sheet.write_datetime(self.row, column, cell, style)
            elif isinstance(cell, int | float):
                self.sheet.write(self.row, column, cell)
            elif isinstance(cell, str) and cell:
                self._add_text(column, cell)
        self.row += 1

    def _add_text(self, column: int, text: str) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):
            # xlsxwriter would take this for markup of its own, and copy it into the XML as it is.
            self.sheet.write_rich_string(self.row, column, text[0], text[1], text[2:])
        else:
            self.sheet.write_string(self.row, column, text, None if self.row else self.bold)
