"""JSON Lines and JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec

from tagtide.chain.document import TOO_LARGE
from tagtide.corpus.formats.records import Unreadable, in_groups
from tagtide.corpus.rows import File
from tagtide.corpus.streams import MAX_RECORD, split_lines
from tagtide.errors import CorpusError

TOO_DEEP = "nested past the limit of about 1,000 levels"
# Blanks, commas, comment lines, and the fence around a block that was pasted from a chat.
FILLER = re.compile(r"\A(?:[\s,\x00\x1a]++|(?://|#|```)[^\n]*+(?:\n|\Z))*+")
_LAST_COMMA = re.compile(r",(?=\s*+[\]}],?\Z)|,\Z")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_NOT_A_NUMBER = re.compile(r'"(?<!\\"): ?NaN(?=\s*[,}])')
_decode = msgspec.json.Decoder().decode


def _parse(text: str) -> Any:
    with suppress(ValueError):
        return _decode(text)
    # Python's own parser takes what Python's own writer gives: NaN, and half of a cut emoji.
    text = _LAST_COMMA.sub("", FILLER.sub("", text).rstrip().removesuffix("```").rstrip())
    value = json.dumps(json.loads(text, strict=False), ensure_ascii=False)
    return json.loads(_HALF_CHARACTER.sub("\ufffd", value))


def json_lines(blocks: Iterable[str]) -> Iterator[list[Any]]:
    """A value for each line. A broken line spoils no other."""
    for block in blocks:
        lines = block.removesuffix("\n").split("\n") if "\n" in block else split_lines(block)
        try:
            records = list(map(_decode if len(block) <= MAX_RECORD else _parse_line, lines))
        except (ValueError, RecursionError):
            records = list(map(_parse_line, lines))
        yield records


def _parse_line(line: str) -> object:
    if len(line) > MAX_RECORD:
        return Unreadable(TOO_LARGE)
    try:
        return _parse(line) if FILLER.sub("", line) else Unreadable("")
    except (ValueError, RecursionError) as error:
        return Unreadable(TOO_DEEP if isinstance(error, RecursionError) else "not valid JSON")


def json_values(chunks: Iterator[str], file: File) -> Iterator[list[Any]]:
    """The items of an array, or objects that are spread over lines."""
    held, length = [], 0
    for chunk in chunks:
        held.append(chunk)
        length += len(chunk)
        if length > MAX_RECORD or (file.live and FILLER.sub("", chunk)):
            return _streamed(chain(held, chunks), file.name)
    try:
        value = _parse("".join(held))
    except ValueError:  # several values in a row, or a fault whose place is still to be found
        return _streamed(held, file.name)
    return in_groups(value if isinstance(value, list) else [value])


def _streamed(chunks: Iterable[str], name: str) -> Iterator[list[Any]]:
    import ijson

    chunks = iter(chunks)
    first = next(filter(None, (FILLER.sub("", chunk) for chunk in chunks)), "")
    found = ijson.sendable_list()
    parser = ijson.items_coro(found, "item" if first[:1] == "[" else "", multiple_values=True)
    done = waited = 0
    rest = ""
    try:
        for chunk in chain([first], chunks):
            # A NaN must not be cut in two, so what follows the last object waits for more.
            text, end, rest = (rest + chunk).rpartition("}")
            if text or end:
                parser.send(_NOT_A_NUMBER.sub('": null', text + end).encode())
            waited = 0 if found else waited + len(chunk)
            if waited > MAX_RECORD:
                raise CorpusError(f"{name}, record {done + 1} is {TOO_LARGE}")
            yield found.copy()
            done += len(found)
            found.clear()
        parser.send(f"{rest.strip().removesuffix('```')} ".encode())
        parser.close()
    except (ijson.JSONError, ValueError) as error:
        fault = "cut short" if "EOF" in str(error) else str(error).partition("\n")[0]
        where = f"{name}, record {done + len(found) + 1}"
        raise CorpusError(f"{where} is not valid JSON ({fault})") from None
    yield found
