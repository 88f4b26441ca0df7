"""A document on each line: bare, or with fastText's `__label__` words."""

import re
from collections.abc import Iterable, Iterator
from itertools import repeat

from tagtide.corpus.rows import SEVERAL_LABELS, Rows, documents_of
from tagtide.corpus.streams import split_lines
from tagtide.corpus.summary import Summary

LABEL_MARK = "__label__"
_LABEL = re.compile(rf"{LABEL_MARK}([^\s,]*),?")
_LABEL_THEN_TEXT = re.compile(rf"{_LABEL.pattern}[^\S\n]*+(.*)")


def read_lines(
    blocks: Iterable[str], name: str, labelled: bool, summary: Summary
) -> Iterator[Rows]:
    """A blank line between bare texts is a document too, so that answers line up with lines."""
    start = 1
    for block in blocks:
        lines = list(map(str.strip, split_lines(block)))
        numbers = range(start, start + len(lines))
        start += len(lines)
        problems: dict[int, str] = {}
        if labelled:
            kept = [number for number, line in zip(numbers, lines, strict=True) if line]
            fields = _split_labels(list(filter(None, lines)), summary)
        else:
            kept, fields = list(numbers), {"text": lines}
        yield Rows(documents_of(fields, problems), list(fields), (), problems, name, "line", kept)


def _split_labels(lines: list[str], summary: Summary) -> dict[str, list[str]]:
    block = "\n".join(lines)
    label_first = all(map(str.startswith, lines, repeat(LABEL_MARK)))
    if label_first and block.count(LABEL_MARK) == len(lines):
        usual = _LABEL_THEN_TEXT.findall(block)
        return {"label": [label for label, _ in usual], "text": [text for _, text in usual]}
    labels, texts = [], []
    for line in lines:
        parts = _LABEL.split(line)  # text, label, text, ...
        if len(parts) > 3:
            summary.note(SEVERAL_LABELS)
        labels.append(parts[1] if len(parts) > 1 else "")
        texts.append("".join(parts[::2]).strip())
    return {"label": labels, "text": texts}
