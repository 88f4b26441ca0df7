"""A document on each line: bare, or with fastText's `__label__` words."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress, repeat
from typing import Any

from tagtide.corpus.documents import rows_of
from tagtide.corpus.rows import File, Rows
from tagtide.corpus.streams import split_lines

LABEL_MARK = "__label__"
_WORD = rf"{LABEL_MARK}([^\s,]*),?"
_WORDS = rf"{LABEL_MARK}([^\t\n]{{0,60}}?(?=\t| {LABEL_MARK})|\S*)"


def read_lines(blocks: Iterable[str], labelled: bool, file: File) -> Iterator[Rows]:
    """A blank line between bare texts is a document too, so that answers line up with lines."""
    start, pattern = 1, ""
    for block in blocks:
        lines = list(map(str.strip, split_lines(block)))
        numbers = range(start, start + len(lines))
        start += len(lines)
        fields: dict[str, list[Any]] = {"text": lines}
        if labelled:
            filled = list(filter(None, lines))
            pattern = pattern or _label_pattern(filled)
            fields = _split_labels(filled, pattern)
        kept = list(compress(numbers, lines)) if labelled else numbers
        yield rows_of(fields, Rows([], list(fields), name=file.name, numbers=kept), file.options)


def _label_pattern(lines: list[str]) -> str:
    """A label is one word, unless a tab ends the labels of every line, and they then repeat."""
    if not all(line.startswith(LABEL_MARK) and "\t" in line[:200] for line in lines):
        return _WORD
    labels = re.findall(_WORDS, "\n".join(lines))
    return _WORDS if len(set(labels)) <= 0.75 * len(labels) else _WORD


def _split_labels(lines: list[str], pattern: str) -> dict[str, list[Any]]:
    block = "\n".join(lines)
    if all(map(str.startswith, lines, repeat(LABEL_MARK))) and block.count(LABEL_MARK) == len(
        lines
    ):
        usual = re.findall(rf"{pattern}[^\S\n]*+(.*)", block)
        return {"label": [label for label, _ in usual], "text": [text for _, text in usual]}
    parts = [re.split(pattern, line) for line in lines]  # text, label, text, ...
    return {"label": [p[1::2] for p in parts], "text": ["".join(p[::2]).strip() for p in parts]}
