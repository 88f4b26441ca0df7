"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, TYPE_CHECKING

from tagtide.corpus.fields import as_text, listed
from tagtide.corpus.formats.tables import Header, Row, Table, find_header, guess_header, no_header
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.rows import Rows
from tagtide.corpus.streams import at_most
from tagtide.corpus.summary import Summary
from tagtide.errors import CorpusError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

# A sheet is held in memory whole, empty cells and all.
MAX_WORKBOOK_BYTES = 400 * 1024 * 1024
MAX_CELLS = 20_000_000
#: Excel's limit for a cell. A longer text goes on in the columns that `continuation` names.
CELL_CHARACTERS = 32_767
_BATCH_ROWS = 500
_CONTINUATION = re.compile(r"(.*) \(continued \d+\)", re.DOTALL)
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^<>]*+(?<!/)>')
_SAVE_AS_CSV = "save it as CSV, which has no such limit"


def continuation(column: str, part: int) -> str:
    return f"{column} (continued {part})" if part else column


def read_workbook(
    blocks: Iterable[bytes], name: str, options: ReadOptions, summary: Summary
) -> Iterator[Rows]:
    from python_calamine import CalamineError

    try:
        sheets = _open_sheets(at_most(blocks, MAX_WORKBOOK_BYTES), name, options.sheet)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise CorpusError(
            f"{name} is not a workbook that can be read ({error}); "
            "if it is an archive, unpack it; if it has a password, save it without"
        ) from None
    sheet, header = _choose(sheets, name, options)
    if len(sheets) > 1:
        summary.note(f"Of {name}, the sheet {sheet.name!r} was read; --sheet changes that")
    table = Table(name, header, options, summary)
    rows = islice(_rows(sheet), header.start, None)
    typed = islice(sheet.iter_rows(), header.start, None)
    start = header.start + 1
    while group := list(islice(rows, _BATCH_ROWS)):
        _rejoin(group, header.columns)
        batch = table.batch(group, range(start, start + len(group)), " ", "row")
        # The user's own cells keep their numbers and dates.
        cells = list(islice(typed, len(group)))
        batch.rows = [cells[number - start] for number in batch.numbers]
        yield batch
        start += len(group)


def _open_sheets(data: bytes | None, name: str, wanted: str | None) -> list["CalamineSheet"]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    _check_size(data, name)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data or b""))
    if wanted and wanted not in book.sheet_names:
        raise CorpusError(f"{name} has no sheet {wanted!r} (found: {listed(book.sheet_names)})")
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    names = [wanted] if wanted else visible
    sheets = (book.get_sheet_by_name(each, load_merged_cells=True) for each in names)
    return [sheet for sheet in sheets if sheet.start]


def _check_size(data: bytes | None, name: str) -> None:
    if data is not None and not data.startswith(b"PK"):
        return  # the old .xls form is not compressed, and holds few cells
    parts = zipfile.ZipFile(io.BytesIO(data)) if data else None
    if parts is None or sum(part.file_size for part in parts.infolist()) > MAX_WORKBOOK_BYTES:
        limit = f"the limit of {MAX_WORKBOOK_BYTES >> 20} MiB for a workbook"
        raise CorpusError(f"{name} unpacks to over {limit}; {_SAVE_AS_CSV}")
    sheets = [part for part in parts.namelist() if "worksheets/" in part]
    if sum(_cells_spanned(parts.open(part)) for part in sheets) > MAX_CELLS:
        raise CorpusError(
            f"{name} spans over the limit of {MAX_CELLS:,} cells; "
            f"clear any stray cell far from the table, or {_SAVE_AS_CSV}"
        )


def _cells_spanned(sheet: IO[bytes]) -> int:
    columns: set[bytes] = set()
    rows = 0
    tail = b""
    while block := sheet.read(1 << 20):
        if cells := _FILLED_CELL.findall(tail + block):
            columns.update(column for column, _ in cells)
            rows = max(rows, int(cells[-1][1]))
        tail = block[-200:]
    return rows * max(map(_column_number, columns), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))


def _choose(
    sheets: list["CalamineSheet"], name: str, options: ReadOptions
) -> tuple["CalamineSheet", Header]:
    """The one sheet that holds news, beside any that hold notes or totals."""
    if not sheets:
        raise CorpusError(f"{name} is empty")
    samples = [list(islice(_rows(sheet), _BATCH_ROWS)) for sheet in sheets]
    for find in (find_header, guess_header):
        headers = zip(sheets, (find(rows, options) for rows in samples), strict=True)
        found = [(sheet, header) for sheet, header in headers if header]
        if len(found) > 1:
            names = listed(sheet.name for sheet, _ in found)
            raise CorpusError(f"{name} has news on several sheets ({names}); pick one with --sheet")
        if found:
            return found[0]
    raise no_header(name, max(samples, key=len), options)


def _rows(sheet: "CalamineSheet") -> Iterator[Row]:
    """Rows as text. A cell merged downwards, as a label often is, counts for each of its rows."""
    left = sheet.start[1] if sheet.start else 0
    merges = {
        (top, column - left): bottom
        for (top, column), (bottom, _) in sheet.merged_cell_ranges or ()
        if bottom > top
    }
    spreading: dict[int, tuple[int, str]] = {}
    for number, cells in enumerate(sheet.iter_rows()):
        row = [cell if type(cell) is str else as_text(cell) for cell in cells]
        for at in range(len(row)) if merges else ():
            if (number, at) in merges:
                spreading[at] = merges[number, at], row[at]
            elif at in spreading and number <= spreading[at][0]:
                row[at] = spreading[at][1]
        yield row


def _rejoin(rows: list[Row], columns: Row) -> None:
    for at, column in enumerate(columns):
        part = _CONTINUATION.fullmatch(column)
        if part and part[1] in columns:
            whole = columns.index(part[1])
            for row in rows:
                row[whole], row[at] = row[whole] + row[at], ""
