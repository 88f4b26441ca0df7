"""JSON Lines and JSON arrays, read a piece at a time."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from tagtide.chain.document import TOO_LARGE
from tagtide.corpus.formats.records import Unreadable
from tagtide.corpus.streams import DOCUMENT_LIMIT, MAX_RECORD, split_lines
from tagtide.errors import CorpusError

Group = tuple[list[Any], Sequence[int]]

_TOO_DEEP = "nested past the limit of about 1,000 levels"
_FAULTS = (ValueError, RecursionError)
_decode = msgspec.json.Decoder().decode
# Python's own parser takes what Python's own writer gives: NaN, and half of a cut emoji.
_LENIENT = json.JSONDecoder(strict=False)
# Blanks, commas, comment lines, and the fence around a block that was pasted from a chat.
_FILLER = re.compile(r"(?:[\s,\x00\x1a]++|(?://|#|```)[^\n]*+(?:\n|\Z))*+")
_LAST_COMMA = re.compile(r",(?=\s*\},?\Z)|,\Z")
_BETWEEN_OBJECTS = re.compile(r"(?s:.*)\}(?=\s*,\s*\{)")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def json_lines(blocks: Iterable[str]) -> Iterator[Group]:
    """Records with their line numbers. A broken line spoils no other."""
    start = 1
    for block in blocks:
        lines = block.removesuffix("\n").split("\n") if "\n" in block else split_lines(block)
        numbers: Sequence[int] = range(start, start + len(lines))
        start += len(lines)
        try:
            records = list(map(_decode, lines)) if len(block) <= MAX_RECORD else None
        except _FAULTS:
            records = None
        if records is None:
            numbers = [n for n, line in zip(numbers, lines, strict=True) if _has_value(line)]
            records = [_parse_line(line) for line in lines if _has_value(line)]
        yield records, numbers


def _has_value(line: str) -> bool:
    return skip_filler(line, 0) < len(line)


def _parse_line(line: str) -> object:
    if len(line) > MAX_RECORD:
        return Unreadable(TOO_LARGE)
    try:
        return _mended(_LENIENT.decode(_LAST_COMMA.sub("", line.strip())))
    except RecursionError:
        return Unreadable(_TOO_DEEP)
    except ValueError:
        return Unreadable("not valid JSON")


def _mended(value: Any) -> Any:
    """`value` without halves of characters, which nothing downstream could encode."""
    if isinstance(value, str):
        return _HALF_CHARACTER.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_mended(key): _mended(item) for key, item in value.items()}
    return list(map(_mended, value)) if isinstance(value, list) else value


def json_values(chunks: Iterable[str], name: str) -> Iterator[Group]:
    """The items of a top-level array, or top-level objects that are spread over lines."""
    scanner = _Scanner(name)
    for chunk in chunks:
        yield scanner.feed(chunk)
    yield scanner.finish()


class _Scanner:
    def __init__(self, name: str) -> None:
        self.name = name
        self.held = ""
        self.count = 0
        self.in_array = False
        self.retry_at = 0

    def feed(self, chunk: str) -> Group:
        self.held += chunk
        if len(self.held) < self.retry_at:
            return [], ()
        records = self._take_at_once() or self._take_singly(final=False)
        if len(self.held) > MAX_RECORD:
            self._take_singly(final=True)
        # Trying a large record again at every chunk would take quadratic time.
        self.retry_at = min(2 * len(self.held), MAX_RECORD) if len(self.held) > len(chunk) else 0
        return self._numbered(records)

    def finish(self) -> Group:
        records = self._take_singly(final=True)
        if self.in_array:
            raise CorpusError(f"{self.name} is cut short: its array has no closing ]")
        return self._numbered(records)

    def _numbered(self, records: list[Any]) -> Group:
        self.count += len(records)
        return records, range(self.count - len(records) + 1, self.count + 1)

    def _take_at_once(self) -> list[Any]:
        """All the whole items, if the last `},{` lies between two, as it nearly always does."""
        cut = _BETWEEN_OBJECTS.match(self.held) if self.in_array else None
        if cut is None:
            return []
        try:
            records: list[Any] = _decode(f"[{cut[0].lstrip().removeprefix(',')}]")
        except _FAULTS:
            return []
        self.held = self.held[cut.end() :]
        return records

    def _take_singly(self, final: bool) -> list[Any]:
        records: list[Any] = []
        text, at = self.held, 0
        while (at := skip_filler(text, at)) < len(text):
            if text[at] == ("]" if self.in_array else "["):
                self.in_array = not self.in_array
                at += 1
                continue
            try:
                value, end = _LENIENT.raw_decode(text, at)
                records.append(_mended(value) if "\\u" in text[at:end] else value)
            except _FAULTS as error:
                if final or isinstance(error, RecursionError):
                    raise self._refusal(error, len(records), len(text) - at) from None
                break
            at = end
        self.held = text[at:]
        return records

    def _refusal(self, error: Exception, taken: int, left: int) -> CorpusError:
        where = f"{self.name}, record {self.count + taken + 1}"
        if isinstance(error, RecursionError):
            return CorpusError(f"{where} is {_TOO_DEEP}")
        fault = f"not valid JSON ({getattr(error, 'msg', error)})".replace(" starting at", "")
        if left > MAX_RECORD:
            return CorpusError(f"{where} is over {DOCUMENT_LIMIT}, or {fault}")
        return CorpusError(f"{where} is {fault}")


def skip_filler(text: str, at: int) -> int:
    found = _FILLER.match(text, at)
    return found.end() if found else at
