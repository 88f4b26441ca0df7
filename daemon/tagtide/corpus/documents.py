"""From columns of values, whatever the format that held them, to documents."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from typing import Any

from tagtide.chain.document import (
    AUDIT,
    CORRECTION,
    EXAMPLE,
    MAX_DOCUMENT_BYTES,
    TOO_LARGE,
    Document,
    check_size,
)
from tagtide.corpus.fields import as_text
from tagtide.corpus.labels import label_key, names_in, tidy, unprinted
from tagtide.corpus.options import ReadOptions, plugins
from tagtide.corpus.rows import Rows
from tagtide.errors import DocumentError

Column = Callable[[str], list[Any]]

# A user's own columns may have these names too, so only values that an export writes count.
_HISTORY = ("given", "audit", "given_at", "source")
_ENTRY_ID = re.compile(r"[1-9]\d{0,19}-(0|[1-9]\d{0,19})")
_UNIX_TIME = re.compile(r"[0-9]{1,10}(\.[0-9]+)?")


def fill(batch: Rows, found: Mapping[str, list[str]], column: Column, options: ReadOptions) -> Rows:
    """Give `batch` its documents. Each field takes the first of its `found` columns that has it."""
    fields = {name: _first_filled(list(map(column, keys))) for name, keys in found.items()}
    labels = fields.pop("label", None)
    texts = {name: _texts(name, values, batch) for name, values in fields.items()}
    parts = {name: texts.get(name, repeat("")) for name in ("text", "title", "html", "id")}
    parts["label"] = repeat("")
    if not texts:
        parts["text"] = [""] * len(batch.rows)
    if labels and "labels" in batch.columns and "label" not in options.fields:
        labels = list(map(_fuller, labels, column("labels")))
    if labels:
        parts["label"], several = _topics(labels, batch, options)
    more: list[Any] = [several if labels else repeat(())]
    spare = set(batch.columns).difference(*found.values(), ["labels"])
    if spare:
        more += _history(*(column(name) if name in spare else [] for name in _HISTORY))
        more.append(_others(spare, column))
    batch.documents = list(map(Document, *parts.values(), *more))
    if 4 * sum(max(map(len, each), default=0) for each in texts.values()) > MAX_DOCUMENT_BYTES:
        for row, values in enumerate(zip(*texts.values(), strict=True)):
            try:
                check_size(*values)
            except DocumentError:
                batch.problems[row] = TOO_LARGE
    return batch


def _first_filled(columns: list[list[Any]]) -> list[Any]:
    values = columns.pop()
    for better in reversed(columns):
        values = [b if a in (None, "") else a for a, b in zip(better, values, strict=True)]
    return values


def _texts(name: str, values: list[Any], batch: Rows) -> list[str]:
    if set(map(type, values)) == {str}:
        return values
    if name == "id":
        return list(map(as_text, values))
    # Scrapers keep paragraphs as a list.
    lists = (value if isinstance(value, list) else [value] for value in values)
    return ["\n".join(_plain(name, parts, row, batch)) for row, parts in enumerate(lists)]


def _plain(name: str, parts: list[Any], row: int, batch: Rows) -> list[str]:
    if any(isinstance(part, list | dict | bytes) for part in parts):
        batch.problems[row] = f"its {name} is not text"
        return []
    return list(map(as_text, parts))


def _fuller(label: object, labels: object) -> object:
    """`labels`, unless `label` says something else: then someone has changed it."""
    names = names_in(unprinted(labels) if isinstance(labels, str) else labels)
    return labels if label in (None, "") or label in names else label


def _topics(
    labels: list[Any], batch: Rows, options: ReadOptions
) -> tuple[list[str], list[tuple[str, ...]]]:
    """Each row's `Document.label` and `Document.labels`."""

    def topics_of(label: object, row: int) -> tuple[str, ...]:
        label = unprinted(label) if isinstance(label, str) else label
        if isinstance(label, str) and options.label_separator:
            label = label.split(options.label_separator)
        names = _plain("label", names_in(label), row, batch)
        topics = tuple(filter(None, (tidy(name, options.path_separator) for name in names)))
        if isinstance(label, str) and options.label_separator is None:
            batch.unparted.update(topics)
        return topics

    # Labels repeat, so each is worked out once.
    keys: Sequence[str] = labels if set(map(type, labels)) == {str} else list(map(repr, labels))
    first, several = {}, {}
    for key, row in dict(zip(keys, range(len(keys)), strict=True)).items():
        topics, fault = topics_of(labels[row], row), batch.problems.get(row, "")
        first[key], several[key] = next(iter(topics), ""), topics if len(topics) > 1 else ()
        if "label" in fault:
            batch.problems |= {at: fault for at, other in enumerate(keys) if other == key}
    return list(map(first.__getitem__, keys)), list(map(several.__getitem__, keys))


def _history(given: list[Any], audit: list[Any], times: list[Any], sources: list[Any]) -> list[Any]:
    """How, when and on which stream entry each label was given."""
    ways = [way if way in (CORRECTION, AUDIT) else EXAMPLE for way in given or audit]
    for row, flag in enumerate(audit):
        if as_text(flag).strip().lower() in ("true", "1"):
            ways[row] = AUDIT
    return [
        ways or repeat(EXAMPLE),
        [float(t) if _UNIX_TIME.fullmatch(t) else 0.0 for t in map(as_text, times)] or repeat(0.0),
        [s if _ENTRY_ID.fullmatch(s) else "" for s in map(as_text, sources)] or repeat(""),
    ]


def _others(spare: set[str], column: Column) -> Any:
    columns = {label_key(name): name for name in sorted(spare, reverse=True)}
    kept = [name for name in dict.fromkeys(plugins().fields) if label_key(name) in columns]
    values = zip(*(map(as_text, column(columns[label_key(n)])) for n in kept), strict=True)
    pairs = (zip(kept, row, strict=True) for row in values)
    return [tuple(pair for pair in row if pair[1]) for row in pairs] or repeat(())


def rows_of(fields: Mapping[str, list[Any]], batch: Rows, options: ReadOptions) -> Rows:
    """For the formats that have no columns of their own."""
    return fill(batch, {name: [name] for name in fields}, fields.__getitem__, options)
