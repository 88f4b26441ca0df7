"""A file or a pipe, plain or compressed, as blocks of bytes and then of whole lines."""

import bz2
import gzip
import lzma
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import BufferedReader, StringIO
from pathlib import Path
from typing import cast

from tagtide.chain.document import MAX_DOCUMENT_BYTES
from tagtide.errors import CorpusError

STANDARD_INPUT = "-"
COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2")
_DATA_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".xlsx", ".txt", *COMPRESSED_SUFFIXES)
BLOCK_BYTES = 256 * 1024
DOCUMENT_LIMIT = f"the limit of {MAX_DOCUMENT_BYTES >> 20} MiB for a document"
# JSON's escapes can triple the size of a document that is within the limit.
MAX_RECORD = 3 * MAX_DOCUMENT_BYTES
# Reading past a line as long as this would keep the user waiting for nothing.
_ENDLESS_LINE = 16 * MAX_DOCUMENT_BYTES


def name_of(path: Path) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def suffix_of(path: Path) -> str:
    """What the name says is inside, under any compression."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in COMPRESSED_SUFFIXES else suffix


def is_named_like_corpus(name: str) -> bool:
    return name.lower().endswith(_DATA_SUFFIXES)


def read_blocks(path: Path, live: bool = False) -> Iterator[bytes]:
    """When `live`, whatever a pipe has is handed over without waiting for more."""
    try:
        with ExitStack() as stack:
            piped = str(path) == STANDARD_INPUT
            raw = sys.stdin.buffer if piped else stack.enter_context(path.open("rb"))
            stream = _decompressed(cast(BufferedReader, raw))
            read = stream.read1 if live and not raw.seekable() else stream.read
            while block := read(BLOCK_BYTES):
                yield block
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise CorpusError(f"{name_of(path)} is cut short or damaged: {error}") from None
    except OSError as error:
        raise CorpusError(f"cannot read {name_of(path)}: {error.strerror or error}") from None


def _decompressed(
    raw: BufferedReader,
) -> BufferedReader | gzip.GzipFile | lzma.LZMAFile | bz2.BZ2File:
    start = raw.peek(10)
    if start.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=raw)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.LZMAFile(raw)
    if start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        return bz2.BZ2File(raw)
    return raw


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
            raise CorpusError(f"{name} has a line that runs far over {DOCUMENT_LIMIT}")
    if length:
        yield "".join(held)


def split_lines(text: str) -> list[str]:
    """The lines with their ends. `str.splitlines` would also cut at separators inside a text."""
    return StringIO(text, newline="").readlines()
