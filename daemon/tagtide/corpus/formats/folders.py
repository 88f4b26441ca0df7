"""A file for each document, and a sub-folder for each label."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tagtide.chain.document import MAX_DOCUMENT_BYTES, TOO_LARGE, Document
from tagtide.corpus.decoding import Decoder, flag_garbled, is_undecoded
from tagtide.corpus.documents import rows_of
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.rows import Rows
from tagtide.corpus.streams import at_most, read_blocks, suffix_of
from tagtide.corpus.summary import Summary
from tagtide.errors import CorpusError

PAGE_SUFFIXES = (".html", ".htm", ".shtml", ".xhtml")
PAGE_START = re.compile(r"\s*<(!doctype html|html|head)\b", re.IGNORECASE)
#: Archives and Office files, PDF, PNG, JPEG, GIF, WebP, and tar.
BINARY_START = re.compile(
    rb"PK\x03\x04|\xd0\xcf\x11\xe0|%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|Rar!|7z\xbc\xaf"
    rb"|PAR1|\x28\xb5\x2f\xfd|SQLite format|.{257}ustar(\x00|  )",
    re.DOTALL,
)
_CORPUS_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".xlsx")
# What operating systems and editors leave behind.
_LITTER = re.compile(r"\..*|~\$.*|.*~|(eh)?thumbs\.db|desktop\.ini|__macosx|icon\r", re.IGNORECASE)


def read_folder(folder: Path, options: ReadOptions, summary: Summary) -> Iterator[Rows]:
    for path in _files(folder, frozenset()):
        if suffix_of(path) in _CORPUS_SUFFIXES:
            reason = "a corpus file, not one document; name it on the command line"
            yield Rows([Document()], (), problems={0: reason}, name=str(path))
            continue
        names = list(map(_readable, path.relative_to(folder).parts))
        known = {"id": "/".join(names)} | ({"label": names[0]} if len(names) > 1 else {})
        yield read_document(read_blocks(path), path, str(path), known, options, summary)


def _readable(name: str) -> str:
    """Unpacking an archive that was made on Chinese Windows leaves names in its encoding."""
    return Decoder("", None, Summary()).decode(os.fsencode(name)) if is_undecoded(name) else name


def _files(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:  # a link that leads back
        return
    try:
        paths = sorted(path for path in folder.iterdir() if not _LITTER.fullmatch(path.name))
    except OSError as error:
        raise CorpusError(f"cannot read {folder}: {error.strerror}") from None
    for path in paths:
        if path.is_dir():
            yield from _files(path, above | {real})
        elif path.is_file() or not path.exists():  # a broken link is reported, a pipe would block
            yield path


def read_document(
    blocks: Iterator[bytes],
    path: Path,
    name: str,
    known: dict[str, str],
    options: ReadOptions,
    summary: Summary,
) -> Rows:
    """One file as one document, with the fields that are `known` from where it lies."""
    decoder = Decoder(name, options.encoding, summary)
    problems: dict[int, str] = {}
    text = ""
    try:
        data = at_most(blocks, MAX_DOCUMENT_BYTES)
    except CorpusError as error:
        problems[0] = f"unreadable: {str(error).rpartition(': ')[2]}"
    else:
        if data is None or BINARY_START.match(data):
            problems[0] = TOO_LARGE if data is None else "not a text file"
        else:
            text = decoder.decode(data)
    is_page = options.format == "html" or suffix_of(path) in PAGE_SUFFIXES or PAGE_START.match(text)
    values = {**known, "html" if is_page else "text": text}
    batch = Rows([], list(known if is_page else values), (), problems, name)
    rows_of({field: [value] for field, value in values.items()}, batch, options)
    batch.unparted.clear()  # a folder is one topic, whatever its name
    return flag_garbled(batch, decoder)
