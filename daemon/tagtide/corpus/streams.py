"""A file or a pipe, plain or compressed, as blocks of bytes and then of whole lines."""

import bz2
import gzip
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from io import BufferedReader, StringIO
from pathlib import Path
from typing import Any

from tagtide.chain.document import MAX_DOCUMENT_BYTES, TOO_LARGE
from tagtide.errors import CorpusError

COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
CORPUS_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".xls", ".parquet")
BLOCK_BYTES = 256 * 1024
# JSON's escapes can triple the size of a document that is within the limit.
MAX_RECORD = 3 * MAX_DOCUMENT_BYTES
# Reading past a line as long as this would keep the user waiting for nothing.
_ENDLESS_LINE = 16 * MAX_DOCUMENT_BYTES
_MAGIC = {".gz": rb"\x1f\x8b", ".xz": rb"\xfd7zXZ", ".bz2": rb"BZh.1AY&SY"}


def name_of(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def suffix_of(name: Path | str) -> str:
    """What the name says is inside, under any compression."""
    path = Path(str(name).lower())
    return Path(path.stem).suffix if path.suffix in COMPRESSED else path.suffix


def is_named_like_corpus(name: str) -> bool:
    return name.lower().endswith((*CORPUS_SUFFIXES, *COMPRESSED, ".txt", ".zip"))


@contextmanager
def opened(path: Path | zipfile.Path, name: str) -> Iterator[BufferedReader]:
    """The file, unpacked. Whatever goes wrong in reading it is a `CorpusError`."""
    try:
        raw: Any
        with nullcontext(sys.stdin.buffer) if path == Path("-") else path.open("rb") as raw:
            packed = [suffix for suffix in _MAGIC if re.match(_MAGIC[suffix], raw.peek(10))]
            yield COMPRESSED[packed[0]](raw) if packed else raw
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise CorpusError(f"{name} is cut short or damaged: {error}") from None
    except (OSError, NotImplementedError) as error:  # the second for a rare kind of zip
        raise CorpusError(f"cannot read {name}: {getattr(error, 'strerror', 0) or error}") from None


def blocks_of(stream: BufferedReader, live: bool = False) -> Iterator[bytes]:
    """When `live`, whatever a pipe has is handed over without waiting for more."""
    return iter(lambda: (stream.read1 if live else stream.read)(BLOCK_BYTES), b"")


def at_most(blocks: Iterable[bytes], limit: int) -> bytes | None:
    """All the bytes, or None as soon as they pass `limit`."""
    data = bytearray()
    for block in blocks:
        data += block
        if len(data) > limit:
            return None
    return bytes(data)


def whole_lines(chunks: Iterable[str], name: str) -> Iterator[str]:
    """The same text, cut at line ends. An overlong line keeps only enough to show that it is."""
    held: list[str] = []
    length = 0
    for chunk in chunks:
        end = chunk.rfind("\n") + 1 or chunk.rfind("\r", 0, -1) + 1
        if end:
            yield "".join([*held, chunk[:end]])
            held, length = [], 0
        if length <= MAX_RECORD:
            held.append(chunk[end:])
        length += len(chunk) - end
        if length > _ENDLESS_LINE:
            raise CorpusError(f"{name} has a line that runs far {TOO_LARGE}")
    if length:
        yield "".join(held)


def split_lines(text: str) -> list[str]:
    """The lines with their ends. `str.splitlines` would also cut at separators inside a text."""
    return StringIO(text, newline="").readlines()
