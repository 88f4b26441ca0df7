"""Workbooks, and the web pages that reporting tools pass off as workbooks."""

import pickle
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from tagtide.corpus.fields import listed
from tagtide.corpus.formats import sheets
from tagtide.corpus.formats.tables import Row, find_header, no_header, read_table
from tagtide.corpus.rows import File, Rows
from tagtide.errors import CorpusError, DocumentError
from tagtide.text.pages import table_cells

_OUT_OF_MEMORY = re.compile(rb"\A\Z|memory allocation|MemoryError|limit exceeded")


def read_workbook(data: bytes | None, file: File) -> Iterator[Rows]:
    """`data` is None for a file that is already known to be too large."""
    wanted = file.options.sheet or ""
    command = [sys.executable, "-P", sheets.__file__, wanted]
    done = None if data is None else subprocess.run(command, input=data, capture_output=True)
    if done and done.returncode and not _OUT_OF_MEMORY.search(done.stderr):
        fault = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].split(": ", 1)[-1]
        raise CorpusError(
            f"{file.name} is not a workbook that can be read ({fault}); "
            "if it has a password, save it without"
        )
    if not done or done.returncode:
        raise CorpusError(
            f"{file.name} is over the limit of {sheets.MAX_BYTES >> 20} MiB for a workbook, or the "
            f"limit of {sheets.MAX_CELLS:,} cells; clear any stray cell far from the table, or "
            "save it as CSV"
        )
    names, groups = pickle.loads(done.stdout)
    if wanted and wanted not in names:
        raise CorpusError(f"{file.name} has no sheet {wanted!r} (found: {listed(names)})")
    return _read_best({name: map(pickle.loads, each) for name, each in groups.items()}, file)


def read_page_tables(html: str, file: File) -> Iterator[Rows]:
    try:
        tables = {str(n): iter([rows]) for n, rows in enumerate(table_cells(html), 1)}
    except DocumentError as error:
        raise CorpusError(f"{file.name} is a web page, and {error}; save it as CSV") from None
    wanted = file.options.sheet
    return _read_best({wanted: tables[wanted]} if wanted in tables else tables, file)


def _read_best(tables: Mapping[Any, Iterator[list[Row]]], file: File) -> Iterator[Rows]:
    """The one sheet that holds news, beside any that hold notes or totals."""
    if not tables:
        raise CorpusError(f"{file.name} holds no table")
    tops = {name: next(groups) for name, groups in tables.items()}
    headers = {name: h for name, top in tops.items() if (h := find_header(top, file.options))}
    headers = {name: header for name, header in headers.items() if header.fit} or headers
    if not headers:
        raise no_header(max(tops.values(), key=len), file)
    if len(headers) > 1:
        fault = f"has news on several sheets ({listed(headers)}); pick one with --sheet"
        raise CorpusError(f"{file.name} {fault}")
    name, header = headers.popitem()
    if len(tables) > 1:
        file.summary.note(f"Of {file.name}, the sheet {name!r} was read; --sheet changes that")
    return read_table(chain([tops[name]], tables[name]), header, file)
