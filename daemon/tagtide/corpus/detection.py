"""Which form a file is in. Its contents decide; its name only settles doubts."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from tagtide.corpus.decoding import Decoder, flag_garbled
from tagtide.corpus.formats import delimited, folders, lines
from tagtide.corpus.formats.json_files import json_lines, json_values, skip_filler
from tagtide.corpus.formats.records import Records
from tagtide.corpus.formats.tables import no_header
from tagtide.corpus.formats.workbooks import read_workbook
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.rows import Rows
from tagtide.corpus.streams import name_of, read_blocks, suffix_of, whole_lines
from tagtide.corpus.summary import Summary
from tagtide.errors import CorpusError

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UTF16_STARTS = (b"\xff\xfe", b"\xfe\xff")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# A headline may open with a bracket too, as in "[图]".
_JSON_START = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*([\[\]{"]|$))')
_SPREAD_JSON = re.compile(r"\s*(\[|\{\s*\n|\{[^\n]*[\[{,][ \t\r]*\n\s+[^\s{]|\{[^\n]*\[[ \t\r]*\n)")
_SNIFF = 4096


def read_path(path: Path, options: ReadOptions, summary: Summary, live: bool) -> Iterator[Rows]:
    if path.is_dir() and path != Path("-"):
        return folders.read_folder(path, options, summary)
    name, suffix = name_of(path), suffix_of(path)
    blocks = read_blocks(path, live)
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    if options.format == "xlsx" or first.startswith(_WORKBOOK_STARTS):
        return read_workbook(blocks, name, options, summary)
    if folders.BINARY_START.match(first):
        raise CorpusError(
            f"{name} is not a corpus: give JSON Lines, JSON, CSV, TSV, xlsx, fastText lines "
            "or a folder. If it is an archive, unpack it first"
        )
    start = first[:_SNIFF].decode(
        "utf-16" if first.startswith(_UTF16_STARTS) else "utf-8-sig", "ignore"
    )
    form = options.format or _plain_form(start, suffix)
    if form == "html":
        return iter([folders.read_document(blocks, path, name, {"id": name}, options, summary)])
    # JSON is UTF-8 by its standard, unless a byte-order mark says otherwise.
    is_utf8 = form in ("json", "jsonl") and not first.startswith(_UTF16_STARTS)
    decoder = Decoder(name, options.encoding or ("utf-8" if is_utf8 else None), summary)
    batches = _read_text(decoder.chunks(blocks), name, form, options, summary)
    return (flag_garbled(batch, decoder) for batch in batches)


def _plain_form(start: str, suffix: str) -> str | None:
    start = start[skip_filler(start, 0) :]
    if suffix in _JSON_SUFFIXES or _JSON_START.match(start):
        return "json" if _SPREAD_JSON.match(start) else "jsonl"
    if suffix in folders.PAGE_SUFFIXES or folders.PAGE_START.match(start):
        return "html"
    return suffix[1:] if suffix in (".csv", ".tsv") else None


def _read_text(
    chunks: Iterator[str], name: str, form: str | None, options: ReadOptions, summary: Summary
) -> Iterator[Rows]:
    if form == "json":
        return Records(name, "record", options, summary).batches(json_values(chunks, name))
    blocks = whole_lines(chunks, name)
    if form == "jsonl":
        return Records(name, "line", options, summary).batches(json_lines(blocks))
    first = ""
    for block in blocks:
        first += block
        if not first.isspace():
            break
    if not first.strip():
        return iter(())
    blocks = chain([first], blocks)
    if form in ("fasttext", "lines"):
        return lines.read_lines(blocks, name, form == "fasttext", options)
    samples = delimited.sample(first)
    layout = delimited.named_layout(samples, options)
    if not layout and lines.LABEL_MARK in first:
        return lines.read_lines(blocks, name, True, options)
    if layout := layout or delimited.guessed_layout(samples, "\t,;" if form else "\t", options):
        return delimited.read_delimited(blocks, name, layout, options, summary)
    if form or options.fields or _is_tabbed(first):
        raise no_header(name, delimited.likeliest_rows(samples), options)
    return lines.read_lines(blocks, name, False, options)


def _is_tabbed(block: str) -> bool:
    """Whether every line has columns, which would be a mistake to read as one text."""
    return all("\t" in line for line in map(str.strip, block.split("\n", 100)[:100]) if line)
