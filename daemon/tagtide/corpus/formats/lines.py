"""A document on each line: bare, or with fastText's `__label__` words."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

from tagtide.corpus.documents import rows_of
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.rows import Rows
from tagtide.corpus.streams import split_lines

LABEL_MARK = "__label__"
# A label is one word, unless a tab says where it ends.
_LABEL = re.compile(rf"{LABEL_MARK}([^\s,]*+(?:(?: (?!{LABEL_MARK})[^\s,]++){{1,5}}+(?= *\t))?),?")
_LABEL_THEN_TEXT = re.compile(rf"^{_LABEL.pattern}[^\S\n]*+(.*)", re.MULTILINE)


def read_lines(
    blocks: Iterable[str], name: str, labelled: bool, options: ReadOptions
) -> Iterator[Rows]:
    """A blank line between bare texts is a document too, so that answers line up with lines."""
    start = 1
    for block in blocks:
        lines = list(map(str.strip, split_lines(block)))
        numbers = range(start, start + len(lines))
        start += len(lines)
        fields = _split_labels(list(filter(None, lines))) if labelled else {"text": lines}
        kept = list(compress(numbers, lines)) if labelled else numbers
        yield rows_of(fields, Rows([], list(fields), name=name, numbers=kept), options)


def _split_labels(lines: list[str]) -> dict[str, list[Any]]:
    block = "\n".join(lines)
    usual = _LABEL_THEN_TEXT.findall(block)
    if len(usual) == len(lines) == block.count(LABEL_MARK):
        return {"label": [label for label, _ in usual], "text": [text for _, text in usual]}
    parts = list(map(_LABEL.split, lines))  # text, label, text, ...
    return {"label": [p[1::2] for p in parts], "text": ["".join(p[::2]).strip() for p in parts]}
