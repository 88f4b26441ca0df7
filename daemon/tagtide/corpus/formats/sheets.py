"""A program that turns a workbook into rows, from standard input to standard output.

It runs apart, with its memory capped, because the library aborts when memory runs out, and a small
file can ask for any amount: by one cell in a far corner, or by one long text in every cell.
"""

import io
import pickle
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

MAX_BYTES, MAX_CELLS = 400 << 20, 20_000_000
_MEMORY = 1536 << 20


def _sheets(data: bytes, wanted: str) -> tuple[list[str], dict[str, list[bytes]]]:
    """Every sheet's name, and the `wanted` or visible sheets as pickled groups of rows."""
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets: dict[str, list[bytes]] = {}
    size = cells = 0
    for each in book.sheets_metadata:
        if each.name == wanted or (not wanted and each.visible == SheetVisibleEnum.Visible):
            try:
                sheet = book.get_sheet_by_name(each.name, load_merged_cells=True)
                merges = sheet.merged_cell_ranges
            except MergedCellsNotSupported:  # in OpenDocument
                sheet, merges = book.get_sheet_by_name(each.name), []
            cells += sheet.height * sheet.width
            rows = _spread(sheet.iter_rows(), merges, sheet.start[1]) if sheet.start else iter(())
            while group := list(islice(rows, 500)):
                sheets.setdefault(each.name, []).append(pickle.dumps(group))
                if (size := size + len(sheets[each.name][-1])) > MAX_BYTES or cells > MAX_CELLS:
                    raise MemoryError
    return book.sheet_names, sheets


def _spread(rows: Iterator[list[Any]], merges: list[Any], left: int) -> Iterator[list[Any]]:
    """A cell merged downwards, as a label often is, counts for each of its rows."""
    bottoms = {(top, column - left): bottom for (top, column), (bottom, _) in merges}
    above: dict[int, tuple[int, Any]] = {}
    for number, row in enumerate(rows):
        for at in range(len(row)) if merges else ():
            if (number, at) in bottoms:
                above[at] = bottoms[number, at], row[at]
            elif at in above and number <= above[at][0]:
                row[at] = above[at][1]
        yield row


if __name__ == "__main__":
    for limit, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, _MEMORY)):
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(limit, (most, most))
    pickle.dump(_sheets(sys.stdin.buffer.read(), sys.argv[1]), sys.stdout.buffer)
