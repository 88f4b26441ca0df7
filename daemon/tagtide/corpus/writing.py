"""Writing JSON Lines, and CSV, TSV and xlsx that open in Excel as they were written."""

import csv
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from typing import IO, Any

import msgspec

from tagtide.chain.document import EXAMPLE, Document
from tagtide.corpus.cells import CELL_CHARACTERS, as_text, continuation, guard
from tagtide.corpus.streams import COMPRESSED, suffix_of
from tagtide.errors import CorpusError
from tagtide.files import replacing

Cells = Mapping[str, object]

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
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
        # The header cannot be written until every row has been seen, so they wait on disk.
        with tempfile.TemporaryFile() as spool:
            longest: dict[str, int] = {}
            count = 0
            for row in rows:
                cells = {name: _stored(value) for name, value in row.items()}
                longest |= {n: max(longest.get(n, 0), len(str(cell))) for n, cell in cells.items()}
                pickle.dump(cells, spool)
                count += 1
            longest |= {name: longest.pop(name, 0) for name in last}
            spool.seek(0)
            table = (list(map(pickle.load(spool).get, longest)) for _ in range(count))
            if suffix != ".xlsx":
                _write_delimited(
                    draft, chain([list(longest)], table), "\t" if suffix == ".tsv" else ","
                )
            else:
                _write_workbook(draft, longest, table, count, str(path))
            return count


def _open_text(path: Path, encoding: str) -> Any:
    return COMPRESSED.get(path.suffix.lower(), open)(path, "wt", encoding=encoding, newline="")


def _write_json(file: IO[str], rows: Iterable[Cells], as_array: bool) -> int:
    count = 0
    file.write("[\n" * as_array)
    for count, row in enumerate(rows, 1):
        file.write("," * (as_array and count > 1) + json_text([row]))
    file.write("]\n" * as_array)
    return count


def _stored(value: object) -> object:
    """Numbers that Excel can hold and dates stay what they are. All else is text."""
    is_number = isinstance(value, int | float) and abs(value) < _EXACT_NUMBERS
    return value if is_number or isinstance(value, date) else as_text(value)


def _write_delimited(path: Path, rows: Iterable[list[Any]], delimiter: str) -> None:
    # Without the byte-order mark, Excel reads UTF-8 in the computer's own code page.
    with _open_text(path, "utf-8-sig") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        writer.writerows([guard(as_text(cell)) for cell in row] for row in rows)


def _write_workbook(
    path: Path, longest: dict[str, int], rows: Iterable[list[Any]], count: int, name: str
) -> None:
    import xlsxwriter

    parts = [range(0, length or 1, CELL_CHARACTERS) for length in longest.values()]
    header = [
        continuation(c, n) for c, p in zip(longest, parts, strict=True) for n in range(len(p))
    ]
    if count >= _SHEET_ROWS or len(header) > _SHEET_COLUMNS:
        raise CorpusError(
            f"cannot write {name}: a sheet's limit is {_SHEET_ROWS:,} rows and "
            f"{_SHEET_COLUMNS:,} columns; write .csv instead"
        )
    cut: Iterable[list[Any]] = (
        [
            cell[at : at + CELL_CHARACTERS] if isinstance(cell, str) else None if at else cell
            for cell, starts in zip(row, parts, strict=True)
            for at in starts
        ]
        for row in rows
    )
    options = dict.fromkeys(("constant_memory", "use_zip64", "remove_timezone"), True)
    with xlsxwriter.Workbook(path, options) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{t}"}) for t in ("", " hh:mm:ss"))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, max(len(header) - 1, 0), 20)
        for number, row in enumerate(chain([header], cut)):
            for at, cell in enumerate(row):
                if not isinstance(cell, str):
                    style = moment if isinstance(cell, datetime) else day
                    sheet.write(number, at, cell, style if isinstance(cell, date) else None)
                elif cell.startswith("<r>") and cell.endswith("</r>"):
                    # xlsxwriter would take this for its own markup, and copy it into the XML.
                    sheet.write_rich_string(number, at, cell[0], cell[1], cell[2:])
                elif cell:
                    sheet.write_string(number, at, cell, None if number else bold)
