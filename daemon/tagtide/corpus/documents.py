"""From columns of values, whatever the format that held them, to documents."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import repeat, zip_longest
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
from tagtide.corpus.cells import as_text, is_flat
from tagtide.corpus.labels import label_key, names_in, topics_in, unprinted
from tagtide.corpus.options import ReadOptions, plugins
from tagtide.corpus.rows import Rows
from tagtide.errors import DocumentError

Column = Callable[[str], list[Any]]

# A user's own columns may have these names too, so only values that an export writes count.
_HISTORY = ("given", "audit", "given_at", "source")
_WAYS = (CORRECTION, AUDIT)
_ENTRY_ID = re.compile(r"[1-9]\d{0,19}-(0|[1-9]\d{0,19})")
_topics_in_cell = lru_cache(maxsize=4096)(topics_in)
_DEFAULTS = Document.__struct_defaults__
_UNIX_TIME = re.compile(r"[0-9]{1,10}(\.[0-9]+)?")


def fill(batch: Rows, found: Mapping[str, list[str]], column: Column, options: ReadOptions) -> Rows:
    """Give `batch` its documents. Each field takes the first of its `found` columns that has it."""
    fields = {name: _first_filled(list(map(column, keys))) for name, keys in found.items()}
    labels = fields.pop("label", [])
    if labels and "labels" in batch.columns and "label" not in options.fields:
        labels = list(map(_fuller, labels, column("labels")))
    texts = {name: _texts(name, values, batch) for name, values in fields.items()}
    texts = texts or {"text": [""] * len(batch.rows)}
    spare = set(batch.columns).difference(*found.values(), ["labels"])
    parts: list[list[Any]] = [texts.get(name, []) for name in ("text", "title", "html", "id")]
    parts += _topics(labels, batch, options)
    parts += [*_history(spare, column), _others(spare, column)] if spare else []
    filled = (part or repeat(usual) for part, usual in zip(parts, _DEFAULTS, strict=False))
    batch.documents = list(map(Document, *filled)) if any(texts.values()) else []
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
    lists = [value if isinstance(value, list) else [value] for value in values]  # of paragraphs
    odd = {row: f"its {name} is not text" for row, parts in enumerate(lists) if not is_flat(parts)}
    batch.problems |= odd
    return ["" if row in odd else "\n".join(map(as_text, parts)) for row, parts in enumerate(lists)]


def _fuller(label: object, labels: object) -> object:
    """`labels`, unless `label` says something else: then someone has changed it."""
    names = names_in(unprinted(labels))
    return labels if label is labels or label in (None, "") or label in names else label


def _topics(labels: list[Any], batch: Rows, options: ReadOptions) -> list[list[Any]]:
    """Each row's `Document.label` and `Document.labels`."""
    marks = options.label_separator, options.path_separator
    kinds = set(map(type, labels))
    cells = set(labels) if kinds == {str} else {x for x in labels if isinstance(x, str)}
    known = {cell: _topics_in_cell(cell, *marks) for cell in cells}
    if options.label_separator is None:
        batch.unparted = {t[0] for cell, t in known.items() if t and unprinted(cell) is cell}
    if kinds == {str} and all(topics == (cell,) for cell, topics in known.items()):
        return [labels, []]
    found = [(_topics_in_cell if type(x) in (str, int) else topics_in)(x, *marks) for x in labels]
    batch.problems |= {row: "its label is not text" for row, t in enumerate(found) if t is None}
    return [[t[0] if t else "" for t in found], [t if t and len(t) > 1 else () for t in found]]


def _history(spare: set[str], column: Column) -> list[list[Any]]:
    """How, when and on which stream entry each label was given."""
    given, audits, times, sources = (
        list(map(as_text, column(name))) if name in spare else [] for name in _HISTORY
    )
    # With nothing else of an export's beside it, 2026-12 is more likely a month than an ID.
    sources = sources if given or audits or times else [s * (len(s) > 11) for s in sources]
    return [
        [
            AUDIT if audit.lower() in ("true", "1") else way if way in _WAYS else EXAMPLE
            for way, audit in zip_longest(given, audits, fillvalue="")
        ],
        [float(time) if _UNIX_TIME.fullmatch(time) else 0.0 for time in times],
        [source if _ENTRY_ID.fullmatch(source) else "" for source in sources],
    ]


def _others(spare: set[str], column: Column) -> list[Any]:
    columns = {label_key(name): name for name in sorted(spare, reverse=True)}
    kept = [name for name in dict.fromkeys(plugins().fields) if label_key(name) in columns]
    rows = zip(*(map(as_text, column(columns[label_key(name)])) for name in kept), strict=True)
    return [tuple(pair for pair in zip(kept, row, strict=True) if pair[1]) for row in rows]


def rows_of(fields: Mapping[str, list[Any]], batch: Rows, options: ReadOptions) -> Rows:
    """For the formats that have no columns of their own."""
    return fill(batch, {name: [name] for name in fields}, fields.__getitem__, options)
