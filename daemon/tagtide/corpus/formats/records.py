"""Documents from records: JSON objects, a format's rows, or whatever a Python caller hands over."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from msgspec.structs import asdict

from tagtide.chain.document import Document
from tagtide.corpus.documents import fill
from tagtide.corpus.fields import find_columns, require_columns
from tagtide.corpus.formats.shapes import at_path, from_task, unpacked
from tagtide.corpus.rows import File, Rows
from tagtide.errors import CorpusError


class Unreadable(NamedTuple):
    """Stands where a record could not be parsed, or, with no reason, for a blank line."""

    reason: str


def in_groups(items: Iterable[Any], size: int = 500) -> Iterator[list[Any]]:
    items = iter(items)
    return iter(lambda: list(islice(items, size)), [])


def read_records(groups: Iterable[list[Any]], file: File, unit: str) -> Iterator[Rows]:
    """A batch for each group. Keys may differ from one record to the next."""
    end, checked = 0, False
    for group in groups:
        end += len(group)
        batch = _batch(group, range(end - len(group) + 1, end + 1), file, unit)
        # A lone record in a pipe says too little about the corpus to condemn it.
        if not checked and batch.columns and len(batch.rows) - len(batch.problems) > file.live:
            require_columns(file.name, list(batch.columns), file.options)
            checked = True
        yield batch
    if not checked and end == 1 and batch.columns:
        require_columns(file.name, list(batch.columns), file.options)


def _batch(records: list[Any], numbers: Sequence[int], file: File, unit: str) -> Rows:
    if records and isinstance(records[0], Document):
        return Rows(records, Document.__struct_fields__, (), {}, file.name, unit, numbers)
    problems: dict[int, str] = {}
    if set(map(type, records)) != {dict}:
        kept = [at for at, record in enumerate(records) if record != Unreadable("")]
        numbers = [numbers[at] for at in kept]
        records = [_as_object(records[at], row, problems, file) for row, at in enumerate(kept)]
    if records and "annotations" in records[0]:
        records = [from_task(record, file.summary) for record in records]
    for path in (path for path in file.options.fields.values() if "." in path):
        values = ((r, at_path(r, path)) for r in records)
        records = [r if value in (None, []) else {path: value, **r} for r, value in values]
    keys = list(map(str, dict.fromkeys(chain.from_iterable(records))))
    found = find_columns(keys, file.options)
    if len(records) == 1 and "annotations" not in keys and (inner := unpacked(records[0], found)):
        return _batch(inner, [numbers[0]] * len(inner), file, unit)
    batch = Rows([], keys, records, problems, file.name, unit, numbers)
    return fill(batch, found, lambda key: [each.get(key, "") for each in records], file.options)


def _as_object(record: object, row: int, problems: dict[int, str], file: File) -> Mapping[str, Any]:
    if isinstance(record, Mapping):
        return record
    if isinstance(record, str):
        return {file.options.fields.get("text", "text"): record}
    problems[row] = record.reason if isinstance(record, Unreadable) else "not a JSON object"
    return {}


def read_items(items: Iterator[object], file: File) -> Iterator[Rows]:
    """Documents, dicts, (text, label) pairs or strings."""
    groups = (g if all(map(_is_sound, g)) else list(map(_as_record, g)) for g in in_groups(items))
    return read_records(groups, file, "item")


def _is_sound(item: object) -> bool:
    """Nothing stops a caller from putting a number or None in a `Document`."""
    return isinstance(item, Document) and (
        type(item.text) is type(item.title) is type(item.html) is type(item.label) is str
    )


def _as_record(item: Any) -> object:
    match item.tolist() if hasattr(item, "tolist") else item:  # a row of a numpy array
        case str() | Mapping():
            return item
        case Document():
            return asdict(item) | dict(item.others)
        case [text, label]:
            return {"text": text, "label": label}
        case None | float():  # a gap in a data frame's column
            return ""
    raise CorpusError(
        f"the corpus holds a {type(item).__name__}; "
        "give Documents, dicts, (text, label) pairs or strings"
    )
