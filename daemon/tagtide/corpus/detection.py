"""Which form a file is in. Its contents decide; its name only settles doubts."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedReader, BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, Any

from tagtide.corpus.decoding import Decoder
from tagtide.corpus.fields import listed
from tagtide.corpus.formats import folders, json_files, workbooks
from tagtide.corpus.formats.columnar import columnar_records
from tagtide.corpus.formats.records import in_groups, read_records
from tagtide.corpus.formats.sheets import MAX_BYTES
from tagtide.corpus.formats.texts import read_text
from tagtide.corpus.label_checks import SPLITS
from tagtide.corpus.options import FORMATS, plugins
from tagtide.corpus.rows import File, Rows
from tagtide.corpus.streams import CORPUS_SUFFIXES, at_most, blocks_of, opened, suffix_of
from tagtide.errors import CorpusError

_COLUMNAR_STARTS = (b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")
_UTF16_STARTS = (b"\xff\xfe", b"\xfe\xff")
# A headline may open with a bracket too, as in "[图]".
_JSON_START = re.compile(r'\{\s*("|\}|$)|\[\s*([\[\]{"]|$)')
_SPREAD_JSON = re.compile(
    r"\[(?![^\[{\n]*\]\s*\[)|\{\s*\n|\{[^\n]*[\[{,][ \t\r]*\n\s+[^\s{]|\{[^\n]*\[[ \t\r]*\n"
)
_TABLE_START = re.compile(r"(?is)(<meta[^>]*>\s*|<style.*?</style>\s*)*+<table\b")
_FORMS = (
    "JSON Lines, JSON, CSV, TSV, a workbook, Parquet, fastText lines, a folder or a zip of them"
)


def read_path(path: Path | zipfile.Path, file: File) -> Iterator[Rows]:
    if isinstance(path, Path) and path.is_dir() and path != Path("-"):
        yield from folders.read_folder(folders.in_folder(path), file)
        return
    try:
        with opened(path, file.name) as stream:
            yield from _read_stream(stream, file, isinstance(path, zipfile.Path))
    except RecursionError:
        raise CorpusError(f"{file.name} is {json_files.TOO_DEEP}") from None


def _read_stream(stream: BufferedReader, file: File, in_zip: bool) -> Iterator[Rows]:
    form, suffix = file.options.format, suffix_of(file.name)
    if (form or suffix[1:]) not in (*FORMATS, "ndjson", "xls", "zip", "txt", ""):
        for plugin in plugins().formats:
            if plugin.name == (form or suffix[1:]):
                return read_records(in_groups(_by_plugin(plugin, stream, file)), file, "record")
    blocks = blocks_of(stream, file.live)
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    if form == "parquet" or first.startswith(_COLUMNAR_STARTS):
        records = columnar_records(_seekable(stream, blocks, file), first, file.name)
        return read_records(records, file, "row")
    if first.startswith(b"PK\x03\x04") and (not in_zip or suffix != ".zip"):
        return _read_zip(_seekable(stream, blocks, file), file, in_zip)
    if first.startswith(b"\xd0\xcf\x11\xe0"):
        return workbooks.read_workbook(at_most(blocks, MAX_BYTES), file)
    is_utf16 = first.startswith(_UTF16_STARTS)
    start = first[:4096].decode("utf-16" if is_utf16 else "utf-8-sig", "ignore")
    form = form or _plain_form(json_files.FILLER.sub("", start), suffix)
    if form == "xml" or folders.BINARY_START.match(first):
        raise CorpusError(f"{file.name} is {'XML, ' * (form == 'xml')}not a corpus; give {_FORMS}")
    if form == "html":
        return iter([folders.read_document(blocks, {"id": file.name}, file)])
    # JSON is UTF-8 by its standard, unless a byte-order mark says otherwise.
    usual = "utf-8" if form in ("json", "jsonl") and not is_utf16 else None
    decoder = Decoder(file.name, file.options.encoding or usual, file.summary)
    if form == "xlsx":
        page = at_most(blocks, MAX_BYTES // 4)
        if page is None or not start.lstrip().startswith("<"):
            return workbooks.read_workbook(page, file)
        html = "".join(decoder.chunks([page]))
        return map(decoder.flag_garbled, workbooks.read_page_tables(html, file))
    return map(decoder.flag_garbled, read_text(decoder.chunks(blocks), form, file))


def _by_plugin(plugin: Any, stream: IO[bytes], file: File) -> Iterator[object]:
    try:
        yield from plugin.value(stream)
    except Exception as error:
        raise CorpusError(f"{file.name} cannot be read as {plugin.name}: {error}") from error


def _plain_form(start: str, suffix: str) -> str | None:
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(start):
        return "json" if _SPREAD_JSON.match(start) else "jsonl"
    is_page, named_page = folders.PAGE_START.match(start), suffix in folders.PAGE_SUFFIXES
    if start.startswith("<?xml") and not (is_page or named_page):
        return "xml"
    is_table = _TABLE_START.match(start) and (not named_page or '"dataframe"' in start)
    if is_table or (suffix.startswith(".xls") and start.startswith("<")):
        return "xlsx"
    if is_page or named_page:
        return "html"
    return "csv" if suffix in CORPUS_SUFFIXES else None


def _seekable(stream: BufferedReader, blocks: Iterator[bytes], file: File) -> IO[bytes]:
    if isinstance(stream, BufferedReader) and stream.seekable():
        stream.seek(0)
        return stream
    if (data := at_most(blocks, MAX_BYTES)) is None:
        limit = f"the limit of {MAX_BYTES >> 20} MiB for this form in a pipe or an archive"
        raise CorpusError(f"{file.name} is over {limit}; give it as a plain file")
    return BytesIO(data)


def _read_zip(stream: IO[bytes], file: File, in_zip: bool) -> Iterator[Rows]:
    """A workbook, a labelling tool's export, or a folder that was packed."""
    archive = zipfile.ZipFile(stream)
    if (
        in_zip
        or suffix_of(file.name) == ".xlsx"
        or {"[Content_Types].xml", "mimetype"} & {*archive.namelist()}
    ):
        stream.seek(0)
        fits = sum(part.file_size for part in archive.infolist()) <= MAX_BYTES
        return workbooks.read_workbook(stream.read() if fits else None, file)
    entries = folders.in_archive(archive)
    tables = {"/".join(n): path for n, path in entries if suffix_of(n[-1]) in CORPUS_SUFFIXES}
    if not tables and len(entries) > 1:
        return folders.read_folder(entries, file)
    tables = tables or {"/".join(names): path for names, path in entries}
    if len(tables) > 1:
        if any(Path(name).stem.lower() in SPLITS for name in tables):
            fault = f"holds several parts of a corpus ({listed(tables)}); unpack it, and name one"
            raise CorpusError(f"{file.name} {fault}")
        file.summary.note(f"Of {file.name}, these were read: {listed(tables)}")
    parts = (read_path(p, replace(file, name=f"{file.name}/{name}")) for name, p in tables.items())
    return chain.from_iterable(parts)
